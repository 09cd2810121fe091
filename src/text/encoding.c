#include "text/encoding.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>
#include <strings.h>

/* Python's spellings, and names that stand in practice for Windows' larger sets. */
static const char *unalias(const char *name)
{
    static const char *const aliases[][2] = {
        {"latin-1", "ISO-8859-1"}, {"utf-8-sig", "UTF-8"},     {"utf-16-le", "UTF-16LE"},
        {"utf-16-be", "UTF-16BE"}, {"mac-roman", "MACINTOSH"}, {"macroman", "MACINTOSH"},
        {"shift_jis", "CP932"},    {"shift-jis", "CP932"},     {"gb2312", "GB18030"},
        {"euc-kr", "CP949"},       {"ks_c_5601-1987", "CP949"}};
    for (size_t i = 0; i < ENGRAM_COUNT(aliases); i++)
        if (strcasecmp(name, aliases[i][0]) == 0) return aliases[i][1];
    return name;
}

/* The bytes that a letter takes. The first is no guide, since a byte order mark may precede it. */
static size_t measure_unit(iconv_t converter)
{
    size_t unit = 1;
    for (int i = 0; i < 2; i++) {
        char letter = 'a', bytes[16], *from = &letter, *to = bytes;
        size_t left = 1, room = sizeof bytes;
        if (iconv(converter, &from, &left, &to, &room) == 0) unit = sizeof bytes - room;
    }
    return unit > 0 ? unit : 1;
}

engram_status engram_encoding_find(const char *name, engram_encoding *out, engram_error *err)
{
    *out = (engram_encoding){.name = unalias(name), .bom = "", .unit = 1};
    /* To iconv, "" is the locale's encoding, and "//IGNORE" drops what it cannot read. */
    if (*name != '\0' && !strchr(name, '/')) {
        iconv_t converter = iconv_open(out->name, engram_utf8.name);
        if ((intptr_t)converter != -1) {
            out->unit = measure_unit(converter);
            iconv_close(converter);
            return ENGRAM_OK;
        }
        if (errno != EINVAL) return engram_fail_errno(err, name);
    }
    return engram_fail(err, ENGRAM_ERR_INVALID,
                       "there is no encoding named \"%s\"; `iconv -l` lists them", name);
}
