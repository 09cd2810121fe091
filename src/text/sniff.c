#include "text/sniff.h"

#include "text/space.h"

#include <utf8proc.h>

enum {
    SAMPLE = 8192,
    FOREIGN_RUN = 4 /* Western words seldom have this many accented letters in a row */
};

const engram_encoding engram_utf8 = {"UTF-8", "\xEF\xBB\xBF", 3, 1, false};
const engram_encoding engram_windows_1252 = {"WINDOWS-1252", "", 0, 1, false};
static const engram_encoding utf16le = {"UTF-16LE", "\xFF\xFE", 2, 2, false};
static const engram_encoding utf16be = {"UTF-16BE", "\xFE\xFF", 2, 2, true};
static const engram_encoding utf32le = {"UTF-32LE", "\xFF\xFE\0\0", 4, 4, false};
static const engram_encoding utf32be = {"UTF-32BE", "\0\0\xFE\xFF", 4, 4, true};

/* ---- Binary, or which Unicode? -------------------------------------------------------------- */

typedef struct {
    size_t n_units, n_nul, n_control, n_ascii, n_space;
} census;

/* Logs hold bells, backspaces and escapes, and old text ends with Ctrl-Z, so those do not count. */
static bool is_binary_control(uint32_t unit)
{
    return unit < '\a' || (unit > '\r' && unit < 0x1A);
}

static census take_census(const uint8_t *bytes, size_t n, const engram_encoding *as)
{
    census count = {.n_units = n / as->unit};
    for (size_t i = 0; i < count.n_units; i++, bytes += as->unit) {
        uint32_t unit = 0;
        for (size_t k = 0; k < as->unit; k++)
            unit = unit << 8 | bytes[as->big_endian ? k : as->unit - 1 - k];
        count.n_nul += unit == 0;
        count.n_control += is_binary_control(unit);
        count.n_ascii += unit < 0x80;
        count.n_space += unit == ' ' || unit == '\n';
    }
    return count;
}

/* One random byte in 13 is a control. */
static bool is_binary(census count)
{
    return count.n_nul > 0 || count.n_control > 1 + count.n_units / 32;
}

/* Mostly ASCII, or spaced like words in another alphabet. */
static bool is_unmarked_utf16(census count)
{
    return count.n_control == 0 &&
           (count.n_ascii > count.n_units / 2 || count.n_space > 1 + count.n_units / 16);
}

static bool starts_with(const uint8_t *bytes, size_t n, const char *start, size_t size)
{
    return n >= size && memcmp(bytes, start, size) == 0;
}

engram_sniffed engram_sniff(const uint8_t *bytes, size_t n)
{
    /* UTF-32LE's mark starts with UTF-16LE's, so it is tried first. */
    static const engram_encoding *const marked[] = {&engram_utf8, &utf32le, &utf32be,
                                                    &utf16le,     &utf16be, NULL};
    if (n > SAMPLE) n = SAMPLE;
    for (size_t i = 0; marked[i]; i++) {
        const engram_encoding *as = marked[i];
        if (starts_with(bytes, n, as->bom, as->bom_size))
            return (engram_sniffed){is_binary(take_census(bytes, n, as)), as, as->bom_size};
    }
    /* A PDF can pass for text for many KB. */
    if (starts_with(bytes, n, "%PDF-", 5) || starts_with(bytes, n, "PK\3\4", 4))
        return (engram_sniffed){.binary = true};

    if (!is_binary(take_census(bytes, n, &engram_utf8))) return (engram_sniffed){0};
    if (is_unmarked_utf16(take_census(bytes, n, &utf16le)))
        return (engram_sniffed){.encoding = &utf16le};
    if (is_unmarked_utf16(take_census(bytes, n, &utf16be)))
        return (engram_sniffed){.encoding = &utf16be};
    return (engram_sniffed){.binary = true};
}

/* ---- Windows-1252, or something that would be misread as it? -------------------------------- */

static bool is_ascii_letter(uint8_t byte)
{
    return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
}

/* Quotes, dashes, the ellipsis, the bullet, trade marks and the no-break space. */
static bool is_punctuation(uint8_t byte)
{
    return byte >= 0x80 && strchr("\x84\x85\x91\x92\x93\x94\x95\x96\x97\x99\xA0\xAB\xAE\xBB", byte);
}

/* Signs that Western text does not put before a letter, but other encodings use for letters. */
static bool is_rare_sign(uint8_t byte)
{
    return byte >= 0x80 &&
           strchr(
               "\x82\x83\x86\x87\x88\x89\x98\xA2\xA4\xA5\xA6\xA8\xAC\xAF\xB3\xB6\xB8\xB9\xBC\xBE",
               byte);
}

static bool is_lower_case(uint8_t byte)
{
    return byte >= 'a' && byte <= 'z';
}

/* Excel also saves for DOS and the old Mac OS, whose accented letters are at 0x80 to 0x9F. Read as
 * Windows-1252, they put a capital or a sign inside a word, as in "RenŽ" and "K”ln". */
static bool is_misplaced(uint8_t before, uint8_t byte, uint8_t next)
{
    if (!is_ascii_letter(before)) return false;
    if (strchr("\x8A\x8C\x8E\x9F", byte)) return is_lower_case(before) || is_lower_case(next);
    if (strchr("\x84\x93\x94", byte)) return is_lower_case(next);
    return strchr("\x82\x83\x87\x88", byte) != NULL;
}

/* Whether the bytes start with UTF-8. An accented letter that ends a word before punctuation, as in
 * „groß“ or « café », is valid UTF-8 by accident. */
static bool starts_with_utf8(const uint8_t *bytes, size_t n)
{
    if (starts_with(bytes, n, "\xE2\x80", 2)) return true; /* a quote or dash, even if cut short */
    utf8proc_int32_t code = 0;
    utf8proc_ssize_t length = utf8proc_iterate(bytes, (utf8proc_ssize_t)n, &code);
    if (length < 2) return false;
    if (code <= 0xFF) return true; /* far likelier than a word that ends in Â or Ã */

    for (utf8proc_ssize_t i = 1; i < length; i++)
        if (!is_punctuation(bytes[i])) return true;
    bool apostrophe = bytes[length - 1] == 0x92;
    return (size_t)length < n && is_ascii_letter(bytes[length]) && !apostrophe;
}

void engram_evidence_add(engram_sniffing *evidence, const uint8_t *bytes, size_t n)
{
    size_t run = 0;
    for (size_t i = 0; i < n; i++) {
        if (bytes[i] < 0x80 || is_punctuation(bytes[i])) run = 0;
        if (bytes[i] < 0x80) continue;
        evidence->has_utf8 |= starts_with_utf8(bytes + i, n - i);
        uint8_t next = i + 1 < n ? bytes[i + 1] : ' ';
        evidence->n_low += bytes[i] < 0xA0;
        evidence->n_misplaced += i > 0 && is_misplaced(bytes[i - 1], bytes[i], next);
        if (is_punctuation(bytes[i]) || bytes[i] == next) continue; /* a ruled line, say */

        evidence->n_high++;
        if (++run >= FOREIGN_RUN)
            evidence->n_strange += run == FOREIGN_RUN ? FOREIGN_RUN : 1;
        else if (is_rare_sign(bytes[i]) && (next >= 0x80 || is_ascii_letter(next)))
            evidence->n_strange++;
    }
}

bool engram_evidence_is_western(const engram_sniffing *evidence)
{
    return !evidence->has_utf8 && evidence->n_strange <= 1 + evidence->n_high / 8 &&
           evidence->n_misplaced <= 1 + evidence->n_low / 8;
}
