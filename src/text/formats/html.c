#include "text/formats/html.h"

#include "text/formats/grid.h"
#include "text/formats/reading.h"
#include "text/formats/xml.h"
#include "text/space.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#define UNSEEN " script style template rt rp xml annotation "
#define LISTS " ul ol menu "
#define LINES " div dt dd option caption figcaption summary legend center "
#define PARAGRAPHS                                                                                 \
    " p blockquote table dl hr address article aside section header footer nav main figure form "  \
    "fieldset details "
#define SPACED " button label select textarea text del s strike mtd "

/* An element of MathML whose children are told apart only by their order. */
typedef struct {
    const char *name, *signs[3]; /* before each child; NULL if it is written as it is */
} formula;

typedef struct {
    const formula *form;
    size_t depth, n_children;
    bool in_operand;
    engram_operand operand;
} open_formula;

typedef struct {
    int32_t next, step; /* the step is 0 for bullets */
} open_list;

typedef struct {
    engram_prose *body, *title;
    bool in_title;
    size_t n_pre;  /* open <pre> elements */
    bool in_fence; /* one of them has had text */
    size_t n_lists;
    open_list lists[ENGRAM_XML_MAX_DEPTH + 1]; /* from 1 */
    engram_grid grid;
    size_t depth, n_formulas;
    open_formula formulas[ENGRAM_XML_MAX_DEPTH + 1]; /* from 1 */
} page;

static unsigned heading_level(const char *name)
{
    bool is_heading = name[0] == 'h' && name[1] >= '1' && name[1] <= '6' && name[2] == '\0';
    return is_heading ? (unsigned)(name[1] - '0') : 0;
}

static bool is_cell(const char *name)
{
    return strcmp(name, "td") == 0 || strcmp(name, "th") == 0;
}

static engram_gap gap_around(const page *p, const char *name)
{
    if (engram_is_among(name, LISTS))
        return p->n_lists > 0 ? ENGRAM_GAP_LINE : ENGRAM_GAP_PARAGRAPH;
    if (engram_is_among(name, PARAGRAPHS)) return ENGRAM_GAP_PARAGRAPH;
    if (engram_is_among(name, LINES)) return ENGRAM_GAP_LINE;
    return engram_is_among(name, SPACED) ? ENGRAM_GAP_SPACE : ENGRAM_GAP_NONE;
}

/* Leaves *out alone unless the text is a number, with room left to count on from it. */
static bool take_number(const char *text, int32_t *out)
{
    char *end = NULL;
    long number = strtol(text, &end, 10);
    if (end == text || number < -1000000 || number > 1000000) return false;
    *out = (int32_t)number;
    return true;
}

/* A list that counts down from its own length, which is not known yet, gets bullets. */
static void start_list(page *p, const engram_element *element)
{
    open_list *list = &p->lists[++p->n_lists];
    *list = (open_list){1, strcmp(element->name, "ol") == 0};
    bool has_start = take_number(engram_element_get(element, "start"), &list->next);
    if (engram_element_has(element, "reversed")) list->step *= has_start ? -1 : 0;
}

static void start_item(page *p, const engram_element *element)
{
    open_list *list = &p->lists[p->n_lists];
    take_number(engram_element_get(element, "value"), &list->next);
    if (list->step == 0)
        engram_prose_bullet(p->body);
    else
        engram_prose_number(p->body, list->next);
    list->next += list->step;
}

static void put_picture(page *p, const char *description)
{
    if (*description == '\0') return;
    engram_prose_gap(p->body, ENGRAM_GAP_SPACE);
    engram_prose_words(p->body, description, strlen(description));
    engram_prose_gap(p->body, ENGRAM_GAP_SPACE);
}

static int rise_of(const char *name)
{
    return (strcmp(name, "sup") == 0) - (strcmp(name, "sub") == 0);
}

static void start_in_formula(page *p, const char *name)
{
    static const formula forms[] = {{"mfrac", {"", "/"}},
                                    {"msup", {NULL, "^"}},
                                    {"msub", {NULL, "_"}},
                                    {"msubsup", {NULL, "_", "^"}}};
    open_formula *f = &p->formulas[p->n_formulas];
    if (f->form && f->depth == p->depth && f->n_children < ENGRAM_COUNT(f->form->signs)) {
        const char *sign = f->form->signs[f->n_children++];
        f->in_operand = sign != NULL;
        if (sign && !*sign) engram_prose_keep_apart(p->body);
        if (sign) f->operand = engram_prose_start_operand(p->body, sign);
    }
    p->depth++;
    for (size_t i = 0; i < ENGRAM_COUNT(forms); i++)
        if (strcmp(name, forms[i].name) == 0)
            p->formulas[++p->n_formulas] = (open_formula){&forms[i], p->depth};
}

static void end_in_formula(page *p)
{
    if (p->n_formulas > 0 && p->formulas[p->n_formulas].depth == p->depth) p->n_formulas--;
    p->depth--;
    open_formula *f = &p->formulas[p->n_formulas];
    if (!f->in_operand || f->depth != p->depth) return;
    engram_prose_end_operand(p->body, f->operand);
    f->in_operand = false;
}

static bool start(const engram_element *element, void *user)
{
    page *p = user;
    const char *name = element->name;
    if (engram_is_among(name, UNSEEN)) return false;
    if (strcmp(name, "title") == 0) { /* a later one, or one in the body, is a drawing's */
        p->in_title = p->title && p->title->text.size == 0 && p->body->text.size == 0;
        return p->in_title;
    }
    start_in_formula(p, name);
    p->body->height += rise_of(name);
    engram_prose_gap(p->body, gap_around(p, name));
    if (heading_level(name) > 0) {
        engram_prose_heading(p->body, heading_level(name));
    } else if (engram_is_among(name, LISTS)) {
        start_list(p, element);
    } else if (strcmp(name, "li") == 0) {
        start_item(p, element);
    } else if (strcmp(name, "table") == 0) {
        engram_grid_start_table(&p->grid);
    } else if (engram_is_among(name, " thead tbody tfoot ")) {
        engram_grid_start_group(&p->grid);
    } else if (is_cell(name)) {
        engram_grid_start_cell(&p->grid, p->body);
        engram_grid_stretch(&p->grid, engram_element_get(element, "colspan"),
                            engram_element_get(element, "rowspan"));
    } else if (strcmp(name, "br") == 0) {
        engram_prose_line_break(p->body);
    } else if (strcmp(name, "img") == 0) {
        put_picture(p, engram_element_get(element, "alt"));
    }
    p->n_pre += strcmp(name, "pre") == 0;
    return true;
}

static void close_fence(page *p)
{
    engram_buffer *text = &p->body->text;
    engram_buffer_truncate(text, engram_space_trim(engram_buffer_text(text), text->size));
    engram_buffer_puts(text, "\n```");
    engram_prose_end_block(p->body, ENGRAM_GAP_PARAGRAPH);
    p->in_fence = false;
}

static void end(const char *name, void *user)
{
    page *p = user;
    if (strcmp(name, "title") == 0)
        p->in_title = false;
    else
        end_in_formula(p);
    p->body->height -= rise_of(name);
    if (p->n_lists > 0 && engram_is_among(name, LISTS)) p->n_lists--;
    if (strcmp(name, "table") == 0) engram_grid_end_table(&p->grid);
    if (p->n_pre > 0 && strcmp(name, "pre") == 0 && --p->n_pre == 0 && p->in_fence) close_fence(p);

    if (heading_level(name) > 0)
        engram_prose_end_block(p->body, ENGRAM_GAP_PARAGRAPH);
    else if (strcmp(name, "li") == 0)
        engram_prose_end_block(p->body, ENGRAM_GAP_LINE);
    else if (is_cell(name))
        engram_grid_end_cell(&p->grid, p->body);
    else if (strcmp(name, "tr") == 0)
        engram_grid_end_row(&p->grid, p->body);
    else
        engram_prose_gap(p->body, gap_around(p, name));
}

/* The fence keeps a comment in code from being taken for a heading. */
static void put_code(page *p, const char *text, size_t n)
{
    for (; !p->in_fence && n > 0 && *text == '\n'; n--) text++;
    if (!p->in_fence && n > 0) {
        engram_prose_end_block(p->body, ENGRAM_GAP_PARAGRAPH);
        engram_prose_verbatim(p->body, "```\n", 4);
        p->in_fence = true;
    }
    engram_prose_verbatim(p->body, text, n);
}

/* Browsers read &#128; to &#159; as Windows-1252, and old pages rely on it for their quotes. */
static const char *mend_control(const char *text, size_t n)
{
    static const char *const signs[] = {"€", "",  "‚", "ƒ", "„", "…", "†", "‡", "ˆ", "‰", "Š",
                                        "‹", "Œ", "",  "Ž", "",  "",  "‘", "’", "“", "”", "•",
                                        "–", "—", "˜", "™", "š", "›", "œ", "",  "ž", "Ÿ"};
    size_t index = n == 2 && text[0] == '\xC2' ? (uint8_t)text[1] - 0x80U : SIZE_MAX;
    return index < ENGRAM_COUNT(signs) ? signs[index] : NULL;
}

static void put_text(const char *text, size_t n, void *user)
{
    page *p = user;
    const char *mended = mend_control(text, n);
    if (mended) n = strlen(text = mended);
    if (p->n_pre > 0 && !p->in_title)
        put_code(p, text, n);
    else
        engram_prose_words(p->in_title ? p->title : p->body, text, n);
}

/* Word writes <![if ...]> and <![endif]>, which browsers pass over and older libxml2 takes for
 * text. As processing instructions, they are dropped. */
static void hide_conditions(char *text)
{
    for (; text && (text = strstr(text, "<![")); text++) {
        if (strncmp(text + 3, "if", 2) != 0 && strncmp(text + 3, "endif", 5) != 0) continue;
        text[1] = '?';
        text[2] = '_';
    }
}

engram_status engram_html_render(engram_buffer *html, engram_prose *body, engram_prose *title,
                                 const engram_observer *observer, engram_error *err)
{
    static const engram_xml_handler handler = {start, end, put_text};
    hide_conditions(html->data);
    /* XHTML's prologue may hold declarations, which an HTML parser would take for text. */
    const char *text = engram_buffer_text(html);
    const char *root = strncmp(text, "<?xml", 5) == 0 ? strstr(text, "<html") : NULL;
    size_t from = root ? (size_t)(root - text) : 0;
    page p = {body, title};
    engram_status st =
        engram_html_parse(text + from, html->size - from, &handler, &p, observer, err);
    if (p.in_fence) close_fence(&p);
    body->height = 0;
    engram_prose_end_row(body);
    engram_prose_gap(body, ENGRAM_GAP_PARAGRAPH);
    return st;
}

engram_status engram_read_html(engram_reading *reading, engram_buffer *text, engram_error *err)
{
    engram_prose body = {0}, title = {0};
    engram_status st = engram_html_render(text, &body, &title, reading->source->observer, err);
    engram_prose_finish(&body);
    engram_prose_shorten(&title);
    if (st == ENGRAM_OK) st = engram_reading_finish(reading, &body.text, &title.text, "{}", err);
    engram_buffer_free(&body.text);
    engram_buffer_free(&title.text);
    return st;
}

bool engram_html_detect(const char *text, size_t n)
{
    text += engram_space_span(text, n);
    return strncasecmp(text, "<!doctype html", 14) == 0 || strncasecmp(text, "<html", 5) == 0;
}

/* What follows `key` in the first tag, outside comments, that starts with `opening` and has it. */
static const char *find_in_tag(const char *text, const char *opening, const char *key)
{
    size_t n = strlen(key);
    while (text && (text = strchr(text, '<'))) {
        if (strncmp(text, "<!--", 4) == 0)
            text = strstr(text + 2, "-->");
        else if (strncasecmp(text, opening, strlen(opening)) != 0)
            text++;
        else
            for (; *text != '\0' && *text != '>'; text++)
                if (strncasecmp(text, key, n) == 0) return text + n;
    }
    return NULL;
}

/* Browsers read these as Windows-1252 and Windows-1254, which have quotes and € besides. */
#define WESTERN                                                                                    \
    " ansi_x3.4-1968 ascii us-ascii cp819 ibm819 csisolatin1 iso-8859-1 iso8859-1 iso88591 "       \
    "iso_8859-1 iso_8859-1:1987 iso-ir-100 l1 latin1 latin-1 "
#define TURKISH                                                                                    \
    " csisolatin5 iso-8859-9 iso8859-9 iso88599 iso_8859-9 iso_8859-9:1989 iso-ir-148 l5 latin5 "

bool engram_html_charset(const char *head, char out[ENGRAM_CHARSET_SIZE])
{
    const char *name = find_in_tag(head, "<meta", "charset");
    if (!name) name = find_in_tag(head, "<?xml", "encoding");
    if (!name) return false;
    name += strspn(name, " =\"'");
    snprintf(out, ENGRAM_CHARSET_SIZE, "%.*s", (int)strcspn(name, " \"';/>\r\n"), name);
    for (char *c = out; *c; c++)
        if (*c >= 'A' && *c <= 'Z') *c += 'a' - 'A';
    if (engram_is_among(out, TURKISH)) snprintf(out, ENGRAM_CHARSET_SIZE, "cp1254");
    return strncmp(out, "utf", 3) != 0 && !engram_is_among(out, WESTERN);
}
