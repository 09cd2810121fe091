/* A Word document's text, with its tracked changes accepted. */
#include "text/formats/archive.h"
#include "text/formats/grid.h"
#include "text/space.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <utf8proc.h>

/* Deleted or moved text, earlier formatting, tab stops, pronunciation, and the second copy of a
 * text box that is kept for older versions of Word. */
#define UNSEEN " del moveFrom pPrChange rPrChange tcPrChange tabs rt Fallback "

enum { ITEM = -1 };   /* a paragraph's role is this, 0 for none, or a heading's level */
enum { RAISED = -2 }; /* the role of a style for superscripts */

typedef struct {
    engram_prose prose;
    json_t *roles; /* of the styles that give one, by id */
    engram_buffer style;
    bool failed, in_text, in_symbol_font, has_chunk;
    int role;
    long n_unchosen; /* entries of a drop-down list that are yet to come before the chosen one */
    engram_grid grid;
    size_t n_operands, n_brackets;
    engram_operand operands[ENGRAM_XML_MAX_DEPTH];
    char closers[ENGRAM_XML_MAX_DEPTH][8]; /* of an equation's open brackets */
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

static int height_of(const engram_element *alignment)
{
    const char *value = engram_element_get(alignment, "val");
    return (strcmp(value, "superscript") == 0) - (strcmp(value, "subscript") == 0);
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
    if (d->role == 0 && is(element, "vertAlign") && height_of(element) > 0) d->role = RAISED;
    return true;
}

static void end_in_styles(const char *name, void *user)
{
    document *d = user;
    if (strcmp(name, "style") != 0 || d->role == 0) return;
    const char *id = engram_buffer_text(&d->style);
    d->failed |= json_object_set_new_nocheck(d->roles, id, json_integer(d->role)) != 0;
}

static void put_character(document *d, unsigned long code)
{
    bool is_valid = code >= ' ' && code <= 0x10FFFF && utf8proc_codepoint_valid((int32_t)code);
    uint8_t bytes[4];
    size_t n = (size_t)utf8proc_encode_char(is_valid ? (int32_t)code : 0xFFFD, bytes);
    engram_prose_words(&d->prose, (const char *)bytes, n);
}

/* The Symbol font has Greek letters and signs at the codes of other characters, and Word may add
 * 0xF000 to those. */
static void put_symbol(document *d, unsigned long code)
{
    static const wchar_t low[] = L" !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟ"
                                 L"ΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼";
    static const wchar_t high[] = L"€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ"
                                  L"℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑";
    if (code >= 0xF000) code -= 0xF000;
    wchar_t c = 0;
    if (code - 0x20 < ENGRAM_COUNT(low) - 1) c = low[code - 0x20];
    if (code - 0xA0 < ENGRAM_COUNT(high) - 1) c = high[code - 0xA0];
    put_character(d, (unsigned long)c);
}

static void start_in_run(document *d, const engram_element *element)
{
    if (is(element, "r")) {
        d->prose.height = 0;
        d->in_symbol_font = false;
    } else if (is(element, "vertAlign")) {
        d->prose.height = height_of(element);
    } else if (is(element, "rStyle")) {
        const json_t *role = json_object_get(d->roles, engram_element_get(element, "val"));
        d->prose.height = json_integer_value(role) == RAISED;
    } else if (is(element, "rFonts")) {
        d->in_symbol_font = strcasecmp(engram_element_get(element, "ascii"), "Symbol") == 0;
    } else if (is(element, "sym")) {
        bool is_known = strcasecmp(engram_element_get(element, "font"), "Symbol") == 0;
        put_symbol(d, is_known ? strtoul(engram_element_get(element, "char"), NULL, 16) : 0);
    } else if (is(element, "symEx")) { /* an emoji */
        put_character(d, strtoul(engram_element_get(element, "char"), NULL, 16));
    }
}

/* Of a form's drop-down list, only the number of the choice is saved. */
static void start_in_form(document *d, const engram_element *element)
{
    if (is(element, "ddList")) {
        d->n_unchosen = 0;
    } else if (is(element, "result")) {
        d->n_unchosen = strtol(engram_element_get(element, "val"), NULL, 10);
    } else if (is(element, "listEntry") && d->n_unchosen >= 0 && d->n_unchosen-- == 0) {
        const char *choice = engram_element_get(element, "val");
        engram_prose_words(&d->prose, choice, strlen(choice));
    }
}

static void start_in_table(document *d, const engram_element *element)
{
    if (is(element, "tbl")) {
        engram_grid_start_table(&d->grid);
        engram_prose_gap(&d->prose, ENGRAM_GAP_PARAGRAPH);
    } else if (is(element, "tc")) {
        engram_grid_start_cell(&d->grid, &d->prose);
    } else if (is(element, "gridSpan")) { /* a cell that is merged downwards is in every row */
        engram_grid_stretch(&d->grid, engram_element_get(element, "val"), "1");
    }
}

static void end_in_table(document *d, const char *name)
{
    if (strcmp(name, "tbl") == 0) {
        engram_grid_end_table(&d->grid);
        engram_prose_gap(&d->prose, ENGRAM_GAP_PARAGRAPH);
    } else if (strcmp(name, "tc") == 0) {
        engram_grid_end_cell(&d->grid, &d->prose);
    } else if (strcmp(name, "tr") == 0) {
        engram_grid_end_row(&d->grid, &d->prose);
    }
}

/* The sign before a part of an equation, or NULL if the element is no such part. */
static const char *sign_of(const char *name)
{
    static const char *const signs[][2] = {
        {"num", ""}, {"den", "/"}, {"sup", "^"}, {"sub", "_"}, {"rad", "√"}};
    for (size_t i = 0; i < ENGRAM_COUNT(signs); i++)
        if (strcmp(name, signs[i][0]) == 0) return signs[i][1];
    return NULL;
}

static void start_in_equation(document *d, const engram_element *element)
{
    engram_buffer *text = &d->prose.text;
    const char *sign = sign_of(element->name), *value = engram_element_get(element, "val");
    if (sign || engram_is_among(element->name, " oMath d ")) d->prose.height = 0;
    if (is(element, "f")) engram_prose_keep_apart(&d->prose);
    if (sign) {
        d->operands[d->n_operands++] = engram_prose_start_operand(&d->prose, sign);
    } else if (is(element, "d")) { /* round brackets, unless its properties name others */
        engram_prose_verbatim(&d->prose, "(", 1);
        snprintf(d->closers[d->n_brackets++], sizeof *d->closers, ")");
    } else if (d->n_brackets > 0 && strlen(value) < sizeof *d->closers) {
        if (is(element, "endChr"))
            snprintf(d->closers[d->n_brackets - 1], sizeof *d->closers, "%s", value);
        if (is(element, "begChr") && text->size > 0 &&
            engram_buffer_text(text)[text->size - 1] == '(') {
            engram_buffer_truncate(text, text->size - 1);
            engram_buffer_puts(text, value);
        }
    }
}

static void end_in_equation(document *d, const char *name)
{
    if (sign_of(name)) {
        engram_prose_end_operand(&d->prose, d->operands[--d->n_operands]);
    } else if (strcmp(name, "d") == 0) {
        const char *closer = d->closers[--d->n_brackets];
        engram_prose_verbatim(&d->prose, closer, strlen(closer));
    } else if (strcmp(name, "deg") == 0 && d->n_operands > 0) { /* a cube root is √(3; x) */
        if (d->prose.text.size > d->operands[d->n_operands - 1].bracket + 1)
            engram_prose_words(&d->prose, "; ", 2);
    } else if (strcmp(name, "e") == 0) {
        engram_prose_keep_apart(&d->prose);
    }
}

static bool start(const engram_element *element, void *user)
{
    document *d = user;
    if (engram_is_among(element->name, UNSEEN)) return false;
    d->in_text = is(element, "t");
    d->has_chunk |= is(element, "altChunk");
    start_in_run(d, element);
    start_in_equation(d, element);
    start_in_form(d, element);
    start_in_table(d, element);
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
    } else {
        d->role = apply(element, d->role);
    }
    return true;
}

static void mark_paragraph(document *d)
{
    if (d->role == ITEM)
        engram_prose_bullet(&d->prose);
    else if (d->role > 0)
        engram_prose_heading(&d->prose, (unsigned)d->role);
    else
        engram_prose_gap(&d->prose, ENGRAM_GAP_PARAGRAPH);
}

static void end(const char *name, void *user)
{
    document *d = user;
    d->in_text = false;
    end_in_equation(d, name);
    end_in_table(d, name);
    if (strcmp(name, "pPr") == 0)
        mark_paragraph(d);
    else if (strcmp(name, "p") == 0)
        engram_prose_end_block(&d->prose, d->role == ITEM ? ENGRAM_GAP_LINE : ENGRAM_GAP_PARAGRAPH);
}

static void put_text(const char *text, size_t n, void *user)
{
    document *d = user;
    if (!d->in_text) return;
    if (!d->in_symbol_font) {
        engram_prose_words(&d->prose, text, n);
        return;
    }
    for (const char *stop = text + n; text < stop;) {
        utf8proc_int32_t c = 0;
        utf8proc_ssize_t size = utf8proc_iterate((const uint8_t *)text, stop - text, &c);
        if (size <= 0) return;
        if ((c > ' ' && c <= 0xFF) || (c >= 0xF000 && c <= 0xF0FF))
            put_symbol(d, (unsigned long)c);
        else
            engram_prose_words(&d->prose, text, (size_t)size);
        text += size;
    }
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
    static const char *const parts[] = {
        ENGRAM_DOCX_BODY,    "word/diagrams/data*.xml", "word/footnotes.xml", "word/endnotes.xml",
        "word/comments.xml", "word/header*.xml",        "word/footer*.xml"};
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
    const engram_source *source = archive->reading->source;
    if (st == ENGRAM_OK && d.has_chunk)
        engram_warn(source->observer,
                    "%s: an embedded document (altChunk) is left out; save the file again in Word",
                    engram_source_label(source));
    if (st == ENGRAM_OK)
        st = engram_reading_finish(archive->reading, &d.prose.text, NULL, "{}", err);
    engram_buffer_free(&d.prose.text);
    engram_buffer_free(&d.style);
    json_decref(d.roles);
    return st;
}
