#include "text/decoder.h"

#include "base/utf8.h"
#include "text/normal.h"
#include "text/space.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    GROWTH = 3, /* the euro sign is one byte in Windows-1252, and three in UTF-8 */
    SLACK = 64  /* for characters that a converter has held back */
};

typedef enum { DAMAGED_UTF8, DAMAGED_WIDE, UNKNOWN_ENCODING, NOT_AS_GIVEN, HAS_NUL } fault;

engram_decoder engram_decoder_of_fd(int fd, const char *name)
{
    return (engram_decoder){.name = name, .fd = fd};
}

engram_decoder engram_decoder_of_bytes(const void *bytes, size_t n)
{
    return (engram_decoder){.memory = {.next = bytes, .left = n}};
}

void engram_decoder_free(engram_decoder *decoder)
{
    if (decoder->has_converter) iconv_close(decoder->converter);
    engram_buffer_free(&decoder->block);
}

static void describe(const engram_decoder *decoder, fault what, engram_error *err)
{
    /* Only documents come by descriptor, and only they can be given an encoding. */
    const char *remedy = decoder->name ? "give its encoding with --encoding"
                                       : "convert it with iconv -f ENCODING -t UTF-8";
    const engram_status st = ENGRAM_ERR_INVALID;
    if (what == DAMAGED_UTF8)
        engram_error_set(
            err, st, "not valid UTF-8; repair this line, or if the file is not UTF-8, %s", remedy);
    else if (what == UNKNOWN_ENCODING)
        engram_error_set(err, st, "neither UTF-8 nor Western text in Windows-1252; %s", remedy);
    else if (what == NOT_AS_GIVEN)
        engram_error_set(err, st, "not valid %s; %s", decoder->given->name, remedy);
    else if (what == DAMAGED_WIDE)
        engram_error_set(err, st, "damaged UTF-16 or UTF-32; save the file again, as UTF-8");
    else
        engram_error_set(err, st, "a NUL character; remove it, for example with tr -d '\\0'");
}

static engram_status refuse(const engram_decoder *decoder, uint64_t line, fault what,
                            engram_error *err)
{
    describe(decoder, what, err);
    if (decoder->name)
        engram_error_prefix(err, "%s:%" PRIu64, decoder->name, line);
    else
        engram_error_prefix(err, "line %" PRIu64, line);
    return ENGRAM_ERR_INVALID;
}

/* The line that is reached after n more bytes, whose line ends may still be of any kind. */
static uint64_t line_after(const engram_decoder *decoder, const char *text, size_t n)
{
    uint64_t line = decoder->n_lines + 1;
    bool after_cr = decoder->after_cr;
    for (size_t i = 0; i < n; i++) {
        line += text[i] == '\r' || (text[i] == '\n' && !after_cr);
        after_cr = text[i] == '\r';
    }
    return line;
}

/* ---- Bytes in ------------------------------------------------------------------------------- */

static ssize_t read_some(engram_decoder *decoder, void *space, size_t n)
{
    if (decoder->name) return read(decoder->fd, space, n);
    if (n > decoder->memory.left) n = decoder->memory.left;
    engram_read_bytes(&decoder->memory, space, n);
    return (ssize_t)n;
}

/* Blocks are always full, so that no verdict depends on how a pipe happened to deliver them. */
static engram_status fill_block(engram_decoder *decoder, engram_error *err)
{
    engram_buffer *block = &decoder->block;
    while (block->size < ENGRAM_DECODER_BLOCK && !decoder->finished) {
        size_t had = block->size;
        void *space = engram_buffer_extend(block, ENGRAM_DECODER_BLOCK - had);
        if (!space) return engram_fail_nomem(err);
        ssize_t n = read_some(decoder, space, ENGRAM_DECODER_BLOCK - had);
        engram_buffer_truncate(block, had + (n > 0 ? (size_t)n : 0));
        if (n < 0 && errno != EINTR) return engram_fail_errno(err, decoder->name);
        decoder->finished = n == 0;
    }
    return ENGRAM_OK;
}

static void consume(engram_buffer *block, size_t n)
{
    memmove(block->data, (char *)block->data + n, block->size - n);
    engram_buffer_truncate(block, block->size - n);
}

engram_status engram_decoder_peek(engram_decoder *decoder, engram_error *err)
{
    return fill_block(decoder, err);
}

/* Returns whether the input looks binary. UTF-16 may, and is given its chance. */
static bool sniff(engram_decoder *decoder)
{
    engram_sniffed found = engram_sniff(decoder->block.data, decoder->block.size);
    const engram_encoding *given = decoder->given;
    decoder->sniffed = true;
    decoder->encoding = found.encoding;
    if (!found.encoding && given && (found.binary ? given->unit > 1 : decoder->insists))
        decoder->encoding = given;
    consume(&decoder->block, found.bom_size);
    bool has_first_line = !decoder->encoding && strchr(engram_buffer_text(&decoder->block), '\n');
    return found.binary && !(decoder->expects_text && has_first_line);
}

/* ---- UTF-8 out ------------------------------------------------------------------------------ */

static engram_status open_converter(engram_decoder *decoder, engram_error *err)
{
    if (decoder->has_converter) return ENGRAM_OK;
    decoder->converter = iconv_open(engram_utf8.name, decoder->encoding->name);
    decoder->has_converter = (intptr_t)decoder->converter != -1;
    return decoder->has_converter ? ENGRAM_OK : engram_fail_errno(err, decoder->encoding->name);
}

/* Converts the block's first n bytes, except a character that the next block will finish. */
static engram_status convert(engram_decoder *decoder, size_t n, fault what, engram_buffer *out,
                             engram_error *err)
{
    engram_status st = open_converter(decoder, err);
    if (st != ENGRAM_OK) return st;
    size_t start = out->size, left = n;
    char *from = decoder->block.data;
    int cause = E2BIG;
    while (cause == E2BIG) {
        size_t room = left * GROWTH + SLACK;
        char *to = engram_buffer_extend(out, room);
        if (!to) return engram_fail_nomem(err);
        size_t result = iconv(decoder->converter, &from, &left, &to, &room);
        /* Some converters keep a letter back until they see whether an accent follows. */
        if (result != (size_t)-1 && decoder->finished)
            result = iconv(decoder->converter, NULL, NULL, &to, &room);
        cause = result == (size_t)-1 ? errno : 0;
        engram_buffer_truncate(out, out->size - room);
    }
    consume(&decoder->block, n - left);

    const char *text = engram_buffer_text(out) + start;
    size_t n_valid = engram_utf8_span(text, out->size - start); /* iconv goes beyond Unicode */
    bool stuck = cause != 0 && (cause != EINVAL || decoder->finished);
    if (!stuck && n_valid == out->size - start) return ENGRAM_OK;
    return refuse(decoder, line_after(decoder, text, n_valid), what, err);
}

static engram_status decode_given(engram_decoder *decoder, engram_buffer *out, engram_error *err)
{
    return convert(decoder, decoder->block.size, NOT_AS_GIVEN, out, err);
}

static engram_status decode_western(engram_decoder *decoder, size_t n, engram_buffer *out,
                                    engram_error *err)
{
    engram_evidence_add(&decoder->evidence, decoder->block.data, n);
    if (engram_evidence_is_western(&decoder->evidence))
        return convert(decoder, n, UNKNOWN_ENCODING, out, err);
    fault what = decoder->evidence.has_utf8 ? DAMAGED_UTF8 : UNKNOWN_ENCODING;
    return refuse(decoder, decoder->suspect_line, what, err);
}

static bool is_ascii(const char *text, size_t n)
{
    unsigned char bits = 0;
    for (size_t i = 0; i < n; i++) bits |= (unsigned char)text[i];
    return bits < 0x80;
}

/* The first block that is not ASCII chooses between UTF-8 and the other. What went before reads
 * the same in both, so nothing has to be kept in order to be decoded again. */
static engram_status choose_encoding(engram_decoder *decoder, size_t n, engram_error *err)
{
    const char *bytes = engram_buffer_text(&decoder->block);
    const engram_encoding *given =
        decoder->given && decoder->given->unit == 1 ? decoder->given : NULL;
    if (!is_ascii(bytes, n)) {
        size_t n_valid = engram_utf8_span(bytes, n);
        const engram_encoding *other = given ? given : &engram_windows_1252;
        decoder->encoding = n_valid == n ? &engram_utf8 : other;
        decoder->suspect_line = line_after(decoder, bytes, n_valid);
        return ENGRAM_OK;
    }
    /* ISO-2022-JP spells Japanese in ASCII, behind this escape. */
    const char *escape = strstr(bytes, "\x1B$B");
    if (escape) decoder->encoding = given;
    if (!escape || given) return ENGRAM_OK;
    return refuse(decoder, line_after(decoder, bytes, (size_t)(escape - bytes)), UNKNOWN_ENCODING,
                  err);
}

static engram_status decode_narrow(engram_decoder *decoder, engram_buffer *out, engram_error *err)
{
    const char *bytes = engram_buffer_text(&decoder->block);
    size_t n =
        decoder->finished ? decoder->block.size : engram_utf8_whole(bytes, decoder->block.size);
    engram_status st = decoder->encoding ? ENGRAM_OK : choose_encoding(decoder, n, err);
    if (st != ENGRAM_OK) return st;
    if (decoder->encoding == &engram_windows_1252) return decode_western(decoder, n, out, err);
    if (decoder->given && decoder->encoding == decoder->given)
        return decode_given(decoder, out, err);

    size_t n_valid = decoder->encoding ? engram_utf8_span(bytes, n) : n;
    if (n_valid < n) return refuse(decoder, line_after(decoder, bytes, n_valid), DAMAGED_UTF8, err);
    engram_buffer_put(out, bytes, n);
    consume(&decoder->block, n);
    return engram_buffer_status(out, err);
}

static engram_status finish_lines(engram_decoder *decoder, engram_buffer *out, size_t from,
                                  engram_error *err)
{
    const char *text = engram_buffer_text(out) + from;
    size_t before_nul = strlen(text);
    if (before_nul < out->size - from)
        return refuse(decoder, line_after(decoder, text, before_nul), HAS_NUL, err);
    engram_unify_line_ends(out, from, &decoder->after_cr);
    decoder->n_lines += engram_count_line_feeds(text, out->size - from);
    return ENGRAM_OK;
}

static engram_status decode_block(engram_decoder *decoder, engram_buffer *out, engram_error *err)
{
    size_t from = out->size;
    engram_status st = ENGRAM_OK;
    if (decoder->given && decoder->encoding == decoder->given)
        st = decode_given(decoder, out, err);
    else if (decoder->encoding && decoder->encoding->unit > 1)
        st = convert(decoder, decoder->block.size, DAMAGED_WIDE, out, err);
    else
        st = decode_narrow(decoder, out, err);
    return st == ENGRAM_OK ? finish_lines(decoder, out, from, err) : st;
}

engram_status engram_decoder_next(engram_decoder *decoder, engram_buffer *out, engram_error *err)
{
    engram_status st = fill_block(decoder, err);
    if (st != ENGRAM_OK) return st;
    if (decoder->sniffed || !sniff(decoder)) return decode_block(decoder, out, err);

    bool may_be_text = decoder->given && decoder->encoding == decoder->given;
    st = may_be_text ? decode_block(decoder, out, err) : ENGRAM_ERR_INVALID;
    if (st != ENGRAM_ERR_INVALID) return st;
    return engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "binary");
}

uint64_t engram_decoder_units_left(const engram_decoder *decoder)
{
    struct stat info;
    if (!decoder->name || fstat(decoder->fd, &info) != 0 || !S_ISREG(info.st_mode)) return 0;
    off_t at = lseek(decoder->fd, 0, SEEK_CUR);
    if (at < 0 || at > info.st_size) return 0;
    return (uint64_t)(info.st_size - at) / (decoder->encoding ? decoder->encoding->unit : 1);
}

engram_status engram_decoder_drain(engram_decoder *decoder, size_t from, uint64_t limit,
                                   engram_buffer *out, engram_error *err)
{
    for (;;) {
        from = engram_compose(out, from, decoder->finished);
        if (out->failed || decoder->finished || from > limit) return engram_buffer_status(out, err);
        engram_status st = engram_decoder_next(decoder, out, err);
        if (st != ENGRAM_OK) return st;
    }
}
