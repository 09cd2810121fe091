/* From bytes in some encoding to UTF-8 with LF line ends, a block at a time.
 *
 * Composition is left to the caller, since JSON must be parsed first: NFC would join the n of "\n"
 * to a tilde after it. */
#ifndef ENGRAM_TEXT_DECODER_H
#define ENGRAM_TEXT_DECODER_H

#include "base/buffer.h"
#include "base/reader.h"
#include "text/sniff.h"

#include <iconv.h>

enum { ENGRAM_DECODER_BLOCK = 1 << 16 };

typedef struct {
    bool finished; /* for the caller to read */

    /* For the caller to set, before the first text. This encoding, which is borrowed, reads what is
     * not Unicode; or if the caller insists, all that is not UTF-16 and has no byte order mark. */
    const engram_encoding *given;
    bool insists;
    bool expects_text; /* so a NUL after the first line is a fault, and no sign of binary data */

    const char *name; /* of the descriptor; NULL when the input is `memory` */
    int fd;
    engram_reader memory;
    engram_buffer block; /* bytes read and not yet decoded */

    bool sniffed, has_converter, after_cr;
    const engram_encoding *encoding; /* NULL while all has been ASCII */
    iconv_t converter;
    engram_sniffing evidence;
    uint64_t n_lines;      /* finished so far */
    uint64_t suspect_line; /* the first that is not UTF-8 */
} engram_decoder;

/* Both borrow their arguments. Release the decoder with engram_decoder_free(). */
engram_decoder engram_decoder_of_fd(int fd, const char *name);
engram_decoder engram_decoder_of_bytes(const void *bytes, size_t n);
void engram_decoder_free(engram_decoder *decoder);

/* Reads the first block, so that the caller may look at `block` before anything is decoded. */
engram_status engram_decoder_peek(engram_decoder *decoder, engram_error *err);

/* Appends the next block's whole characters. Fails as engram_text_decode() does, and with "binary"
 * on the first call only. */
engram_status engram_decoder_next(engram_decoder *decoder, engram_buffer *out, engram_error *err);

/* The code units left in a regular file, after the first block at least; 0 for other input. */
uint64_t engram_decoder_units_left(const engram_decoder *decoder);

/* Decodes the rest of the input onto `out`, and composes all from offset `from` on. Stops early,
 * and without an error, once out holds more than `limit` bytes. */
engram_status engram_decoder_drain(engram_decoder *decoder, size_t from, uint64_t limit,
                                   engram_buffer *out, engram_error *err);

#endif
