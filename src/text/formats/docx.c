/* A Word document's text, with its tracked changes accepted. */
#include "text/formats/archive.h"
#include "text/formats/prose.h"

#include <jansson.h>
#include <string.h>
#include <strings.h>

/* Deleted or moved text, earlier formatting, tab stops, pronunciation, and the second copy of a
 * text box that is kept for older versions of Word. */
#define UNSEEN " del moveFrom pPrChange tabs rt Fallback "

enum { ITEM = -1 }; /* a paragraph's role is this, 0 for none, or a heading's level */

typedef struct {
    engram_prose prose;
    json_t *roles; /* of the styles that give one, by id */
    engram_buffer style;
    bool failed, in_text;
    int role;
} document;

static bool is(const engram_element *element, const char *name)
{
    return strcmp(element->name, name) == 0;
}

static int digit(const char *text)
{
    return text[0] >= '0' && text[0] <= '9' && text[1] == '\0' ? text[0] - '0' : -1;
}

/* Styles' ids are in the author's language, but their names are always in English. */
static int role_of_name(const char *name)
{
    if (strcasecmp(name, "title") == 0) return 1;
    if (strncasecmp(name, "heading", 7) != 0) return 0;
    int level = digit(name + 7 + (name[7] == ' '));
    return level > 0 ? level : 0;
}

/* What a property of a paragraph or of a style makes of its role so far. */
static int apply(const engram_element *property, int role)
{
    int value = digit(engram_element_get(property, "val"));
    if (is(property, "outlineLvl")) return value >= 0 && value < 9 ? value + 1 : role;
    if (is(property, "numId") && role <= 0) return value == 0 ? 0 : ITEM;
    return role;
}

static bool start_in_styles(const engram_element *element, void *user)
{
    document *d = user;
    if (is(element, "style")) {
        engram_buffer_truncate(&d->style, 0);
        engram_buffer_puts(&d->style, engram_element_get(element, "styleId"));
        d->role = 0;
    }
    d->role = is(element, "name") ? role_of_name(engram_element_get(element, "val"))
                                  : apply(element, d->role);
    return true;
}

static void end_in_styles(const char *name, void *user)
{
    document *d = user;
    if (strcmp(name, "style") != 0 || d->role == 0) return;
    const char *id = engram_buffer_text(&d->style);
    d->failed |= json_object_set_new_nocheck(d->roles, id, json_integer(d->role)) != 0;
}

static bool start(const engram_element *element, void *user)
{
    document *d = user;
    if (engram_name_is_among(element->name, UNSEEN)) return false;
    d->in_text = is(element, "t");
    if (is(element, "p")) {
        d->role = 0;
        engram_prose_gap(&d->prose, ENGRAM_GAP_LINE); /* a text box is inside another paragraph */
    } else if (is(element, "pStyle")) {
        const char *id = engram_element_get(element, "val");
        const json_t *role = json_object_get(d->roles, id);
        d->role = role ? (int)json_integer_value(role) : role_of_name(id);
    } else if (is(element, "tab") || is(element, "ptab")) {
        engram_prose_gap(&d->prose, ENGRAM_GAP_SPACE);
    } else if (is(element, "br") || is(element, "cr")) {
        engram_prose_line_break(&d->prose);
    } else if (is(element, "noBreakHyphen")) {
        engram_prose_verbatim(&d->prose, "-", 1);
    } else if (is(element, "tc")) {
        engram_prose_start_cell(&d->prose);
    } else if (is(element, "tbl")) {
        engram_prose_gap(&d->prose, ENGRAM_GAP_PARAGRAPH);
    } else {
        d->role = apply(element, d->role);
    }
    return true;
}

static void mark_paragraph(document *d)
{
    if (d->role == ITEM)
        engram_prose_item(&d->prose, 0);
    else if (d->role > 0)
        engram_prose_heading(&d->prose, (unsigned)d->role);
    else
        engram_prose_gap(&d->prose, ENGRAM_GAP_PARAGRAPH);
}

static void end(const char *name, void *user)
{
    document *d = user;
    d->in_text = false;
    if (strcmp(name, "pPr") == 0)
        mark_paragraph(d);
    else if (strcmp(name, "p") == 0)
        engram_prose_end_block(&d->prose, d->role == ITEM ? ENGRAM_GAP_LINE : ENGRAM_GAP_PARAGRAPH);
    else if (strcmp(name, "tc") == 0)
        engram_prose_end_cell(&d->prose);
    else if (strcmp(name, "tr") == 0)
        engram_prose_end_row(&d->prose);
    else if (strcmp(name, "tbl") == 0)
        engram_prose_gap(&d->prose, ENGRAM_GAP_PARAGRAPH);
}

static void put_text(const char *text, size_t n, void *user)
{
    document *d = user;
    if (d->in_text) engram_prose_words(&d->prose, text, n);
}

static engram_status parse_all(engram_archive *archive, const char *pattern,
                               const engram_xml_handler *handler, document *d, engram_error *err)
{
    engram_status st = ENGRAM_OK;
    const char *name = NULL;
    for (uint64_t at = 0; st == ENGRAM_OK && (name = engram_archive_find(archive, pattern, &at));) {
        st = engram_archive_parse(archive, name, handler, d, err);
        engram_prose_end_block(&d->prose, ENGRAM_GAP_PARAGRAPH);
    }
    return st;
}

engram_status engram_read_docx(engram_archive *archive, engram_error *err)
{
    static const engram_xml_handler of_styles = {start_in_styles, end_in_styles, NULL};
    static const engram_xml_handler of_text = {start, end, put_text};
    static const char *const parts[] = {ENGRAM_DOCX_BODY,    "word/footnotes.xml",
                                        "word/endnotes.xml", "word/comments.xml",
                                        "word/header*.xml",  "word/footer*.xml"};
    uint64_t size = 0;
    const char *name = NULL;
    for (size_t i = 0; i < ENGRAM_COUNT(parts); i++)
        for (uint64_t at = 0; (name = engram_archive_find(archive, parts[i], &at));)
            engram_archive_measure(archive, name, &size);

    document d = {.roles = json_object()};
    engram_status st = d.roles ? engram_archive_afford(archive, size, err) : engram_fail_nomem(err);
    if (st == ENGRAM_OK) st = parse_all(archive, "word/styles*.xml", &of_styles, &d, err);
    for (size_t i = 0; st == ENGRAM_OK && i < ENGRAM_COUNT(parts); i++)
        st = parse_all(archive, parts[i], &of_text, &d, err);
    engram_prose_finish(&d.prose);
    if (st == ENGRAM_OK && (d.failed || d.style.failed)) st = engram_fail_nomem(err);
    if (st == ENGRAM_OK)
        st = engram_reading_finish(archive->reading, &d.prose.text, NULL, "{}", err);
    engram_buffer_free(&d.prose.text);
    engram_buffer_free(&d.style);
    json_decref(d.roles);
    return st;
}
