#include "text/formats/kind.h"

#include "base/error.h"

#include <string.h>
#include <strings.h>

enum { PDF_LEEWAY = 1024 }; /* viewers allow this much before a PDF's signature */

engram_file_kind engram_kind_of_name(const char *name)
{
    static const struct {
        const char *extension;
        engram_file_kind kind;
    } known[] = {{".jsonl", ENGRAM_KIND_JSON_LINES}, {".ndjson", ENGRAM_KIND_JSON_LINES},
                 {".json", ENGRAM_KIND_JSON},        {".csv", ENGRAM_KIND_TABLE},
                 {".tsv", ENGRAM_KIND_TABLE},        {".html", ENGRAM_KIND_HTML},
                 {".htm", ENGRAM_KIND_HTML},         {".xhtml", ENGRAM_KIND_HTML},
                 {".pdf", ENGRAM_KIND_PDF},          {".docx", ENGRAM_KIND_ZIP},
                 {".epub", ENGRAM_KIND_ZIP}};
    const char *dot = name ? strrchr(name, '.') : NULL;
    if (!dot || strchr(dot, '/')) return ENGRAM_KIND_UNKNOWN;
    for (size_t i = 0; i < ENGRAM_COUNT(known); i++)
        if (strcasecmp(dot, known[i].extension) == 0) return known[i].kind;
    return ENGRAM_KIND_PLAIN;
}

engram_file_kind engram_kind_of_input(const char *name, const char *head, size_t n)
{
    engram_file_kind named = engram_kind_of_name(name);
    size_t reach = strlen("%PDF-") + (named == ENGRAM_KIND_PDF ? PDF_LEEWAY : 0);
    if (memmem(head, n < reach ? n : reach, "%PDF-", 5)) return ENGRAM_KIND_PDF;
    if (n >= 4 && memcmp(head, "PK\3\4", 4) == 0) return ENGRAM_KIND_ZIP;
    if (named == ENGRAM_KIND_ZIP && n >= 4 && memcmp(head, "\xD0\xCF\x11\xE0", 4) == 0)
        return ENGRAM_KIND_LOCKED;
    /* A failed download leaves an error page under the name of the file. */
    return named == ENGRAM_KIND_PDF || named == ENGRAM_KIND_ZIP ? ENGRAM_KIND_UNKNOWN : named;
}
