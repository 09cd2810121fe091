/* An evaluation as one page of HTML, which has no script and asks for no other file. */
#ifndef ENGRAM_EVAL_REPORT_H
#define ENGRAM_EVAL_REPORT_H

#include "base/buffer.h"
#include "eval/summary.h"

/* Appends the page. Check out->failed. */
void engram_report_put(engram_buffer *out, const engram_evaluation *evaluation);

#endif
