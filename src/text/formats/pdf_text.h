/* What pdftotext prints. The PDF decides that, so it may be any bytes. */
#ifndef ENGRAM_TEXT_FORMATS_PDF_TEXT_H
#define ENGRAM_TEXT_FORMATS_PDF_TEXT_H

#include "base/buffer.h"

/* Appends it as UTF-8, with broken words rejoined, and returns the number of pages. pdftotext ends
 * each with a form feed; here each form feed between pages gets a line. `output` is changed. */
size_t engram_pdf_text_join(engram_buffer *output, engram_buffer *out, size_t *n_blank);

/* Whether most of its letters are of a script that is written from right to left. */
bool engram_pdf_text_runs_leftwards(const engram_buffer *text);

#endif
