#include "text/fold.h"

#include <utf8proc.h>

typedef struct {
    int32_t first, last;
} range;

static const range hangul[] = {{0xAC00, 0xD7A3}};

static const range han[] = {
    {0x3005, 0x3007}, {0x3400, 0x4DBF}, {0x4E00, 0x9FFF}, {0xF900, 0xFAFF}, {0x20000, 0x3FFFF},
};

static const range sounds[] = {
    {0x0E00, 0x0EFF}, /* Thai, Lao */
    {0x1000, 0x109F}, /* Myanmar */
    {0x1780, 0x17FF}, /* Khmer */
    {0x3040, 0x30FF}, /* kana */
    {0x31F0, 0x31FF}, /* small katakana */
    {0xFF66, 0xFF9D}, /* half-width katakana */
};

/* Marks that writers often leave out. Others, such as the vowels of Indic scripts, are spelling. */
static const range accents[] = {
    {0x0300, 0x036F},   /* Latin, Greek, Cyrillic */
    {0x0591, 0x05C7},   /* Hebrew points */
    {0x0640, 0x0640},   /* Arabic stretching, */
    {0x064B, 0x065F},   /* vowels, */
    {0x0670, 0x0670},   /* and the small alef */
    {0xFE00, 0xFE0F},   /* variation selectors, */
    {0xE0100, 0xE01EF}, /* and those for Han */
};

static bool is_in(int32_t code, const range *ranges, size_t n)
{
    for (size_t i = 0; i < n; i++)
        if (code >= ranges[i].first && code <= ranges[i].last) return true;
    return false;
}

#define IS_IN(code, ranges) is_in(code, ranges, ENGRAM_COUNT(ranges))

static engram_char_kind kind_of(int32_t code)
{
    enum { ZERO_WIDTH_SPACE = 0x200B, NON_JOINER = 0x200C, HALF_WIDTH_VOICING = 0xFF9E };
    if (code == NON_JOINER) return ENGRAM_CHAR_UNDERSCORE;
    if (code == HALF_WIDTH_VOICING || code == HALF_WIDTH_VOICING + 1) return ENGRAM_CHAR_MARK;
    switch (utf8proc_category(code)) {
    case UTF8PROC_CATEGORY_LL: return ENGRAM_CHAR_LOWER;
    case UTF8PROC_CATEGORY_LU:
    case UTF8PROC_CATEGORY_LT: return ENGRAM_CHAR_UPPER;
    case UTF8PROC_CATEGORY_LO:
    case UTF8PROC_CATEGORY_LM:
    case UTF8PROC_CATEGORY_NL:
        if (IS_IN(code, han) || IS_IN(code, hangul)) return ENGRAM_CHAR_SENSE;
        return IS_IN(code, sounds) ? ENGRAM_CHAR_SOUND : ENGRAM_CHAR_CASELESS;
    case UTF8PROC_CATEGORY_ND:
    case UTF8PROC_CATEGORY_NO:
    case UTF8PROC_CATEGORY_CO: return ENGRAM_CHAR_CASELESS;
    case UTF8PROC_CATEGORY_MN:
    case UTF8PROC_CATEGORY_MC: return ENGRAM_CHAR_MARK;
    case UTF8PROC_CATEGORY_CF: /* soft hyphens and joiners lie within words */
        return code == ZERO_WIDTH_SPACE ? ENGRAM_CHAR_BREAK : ENGRAM_CHAR_MARK;
    default: return code == '_' ? ENGRAM_CHAR_UNDERSCORE : ENGRAM_CHAR_BREAK;
    }
}

engram_char engram_char_at(const char *at, const char *end)
{
    if (at == end) return (engram_char){0, ENGRAM_CHAR_BREAK, end};
    utf8proc_int32_t code = (unsigned char)*at;
    utf8proc_ssize_t n =
        code < 0x80 ? 1 : utf8proc_iterate((const utf8proc_uint8_t *)at, end - at, &code);
    if (n < 0) return (engram_char){0, ENGRAM_CHAR_BREAK, at + 1};
    return (engram_char){code, kind_of(code), at + n};
}

/* Letters that Unicode does not take apart, but that people type as plain ones. */
static const char *plain_spelling(int32_t code)
{
    switch (code) {
    case 0x00E6: return "ae";
    case 0x00F8: return "o";
    case 0x0111: return "d";
    case 0x0131: return "i";
    case 0x0142: return "l";
    case 0x0153: return "oe";
    default: return NULL;
    }
}

static void put_part(int32_t code, engram_buffer *out)
{
    enum { FRACTION_SLASH = 0x2044 }; /* without which ½ would be 12 */
    engram_char_kind kind = code == FRACTION_SLASH ? ENGRAM_CHAR_CASELESS : kind_of(code);
    if (kind == ENGRAM_CHAR_BREAK || kind == ENGRAM_CHAR_UNDERSCORE || IS_IN(code, accents) ||
        utf8proc_category(code) == UTF8PROC_CATEGORY_CF)
        return;
    utf8proc_uint8_t bytes[4];
    if (plain_spelling(code))
        engram_buffer_puts(out, plain_spelling(code));
    else
        engram_buffer_put(out, bytes, (size_t)utf8proc_encode_char(code, bytes));
}

void engram_char_fold(int32_t code, engram_buffer *out)
{
    enum { MAX_PARTS = 32 }; /* Unicode allows 18 */
    if (code < 0x80 && code != '_') {
        char lower = (char)(code >= 'A' && code <= 'Z' ? code + ('a' - 'A') : code);
        engram_buffer_put(out, &lower, 1);
        return;
    }
    utf8proc_int32_t parts[MAX_PARTS] = {code};
    utf8proc_ssize_t n = 1;
    if (!IS_IN(code, hangul))
        n = utf8proc_decompose_char(code, parts, MAX_PARTS,
                                    UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD, NULL);
    for (utf8proc_ssize_t i = 0; i < n && i < MAX_PARTS; i++) put_part(parts[i], out);
}
