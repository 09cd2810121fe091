#include "text/formats/xml.h"

#include "text/formats/libxml.h"
#include "text/space.h"

#include <limits.h>
#include <string.h>

/* Elements that libxml2 has open, of which a browser may have closed most. Each end tag searches
 * them all. */
enum { MAX_OPEN = 16 * ENGRAM_XML_MAX_DEPTH };

/* HTML may omit the end tags of all but a LIST and a TABLE, which bound the search for one. */
typedef enum { PLAIN, PARAGRAPH, ITEM, TERM, OPTION, LIST, CELL, ROW, TABLE } element_kind;

typedef struct {
    const char *name; /* libxml2's, which outlasts the element; NULL once a browser has closed it */
    uint16_t depth;   /* as a browser would have it */
    uint8_t kind;
} open_element;

typedef struct {
    const engram_xml_handler *handler;
    void *user;
    const engram_observer *observer;
    engram_error *err;
    bool is_html;

    const engram_libxml *lib;
    xmlParserCtxt *context;
    engram_status status;
    size_t n_open;
    open_element open[MAX_OPEN + 1]; /* by n_open */
    size_t passing;                  /* n_open inside the element that is being passed over, or 0 */
    bool has_ended, ran_out;
} parser;

static const char *local_name(const char *name)
{
    const char *colon = strchr(name, ':');
    return colon ? colon + 1 : name;
}

const char *engram_element_get(const engram_element *element, const char *name)
{
    for (const char *const *at = element->attributes; at && at[0]; at += 2)
        if (at[1] && strcmp(local_name(at[0]), name) == 0) return at[1];
    return "";
}

bool engram_element_has(const engram_element *element, const char *name)
{
    for (const char *const *at = element->attributes; at && at[0]; at += 2)
        if (strcmp(local_name(at[0]), name) == 0) return true;
    return false;
}

static void stop(parser *p, engram_status status)
{
    p->status = status;
    p->lib->xmlStopParser(p->context);
}

static element_kind kind_of(const char *name)
{
    static const char *const names[] = {[PARAGRAPH] = " p ",
                                        [ITEM] = " li ",
                                        [TERM] = " dt dd ",
                                        [OPTION] = " option ",
                                        [LIST] = " ul ol menu dir dl select datalist ",
                                        [CELL] = " td th ",
                                        [ROW] = " tr ",
                                        [TABLE] = " table template "};
    for (size_t kind = PARAGRAPH; kind < ENGRAM_COUNT(names); kind++)
        if (engram_is_among(name, names[kind])) return (element_kind)kind;
    return PLAIN;
}

/* The place of the outermost open element that one of this kind ends, or 0. */
static size_t find_ended(const parser *p, element_kind kind)
{
    size_t found = 0;
    if (kind == PLAIN || kind == LIST || kind == TABLE) return 0;
    for (size_t at = p->n_open; at > 0; at--) {
        element_kind other = (element_kind)p->open[at].kind;
        if (other == kind) return at;
        if (kind < CELL ? other > PARAGRAPH : other > kind) break;
        if (other == CELL) found = at; /* which had no <tr> */
    }
    return found;
}

/* Ends the elements from this place inwards, of which the handler hears once. */
static void close_from(parser *p, size_t place)
{
    for (size_t at = p->n_open; at >= place; at--) {
        const char *name = p->open[at].name;
        if (name && !p->passing && p->handler->end) p->handler->end(name, p->user);
        if (p->passing == at) p->passing = 0;
        p->open[at] = (open_element){.depth = p->open[place - 1].depth};
    }
}

/* Returns the element's depth. libxml2 leaves newer empty elements open, and also a paragraph, an
 * item or a cell in which a <font> or the like was never closed. */
static size_t enter(parser *p, const char *name)
{
    element_kind kind = p->is_html ? kind_of(name) : PLAIN;
    size_t ended = find_ended(p, kind);
    if (ended > 0) close_from(p, ended);
    size_t depth = p->open[p->n_open].depth;
    if (!p->is_html || !engram_is_among(name, " wbr source track embed ")) depth++;
    p->open[++p->n_open] = (open_element){name, (uint16_t)depth, (uint8_t)kind};
    return depth;
}

static void on_start(void *user, const xmlChar *name, const xmlChar **attributes)
{
    parser *p = user;
    if (p->status != ENGRAM_OK) return;
    engram_element element = {local_name((const char *)name), (const char *const *)attributes};
    if (p->n_open == MAX_OPEN || enter(p, element.name) > ENGRAM_XML_MAX_DEPTH)
        stop(p, engram_fail(p->err, ENGRAM_ERR_LIMIT, "nested deeper than the limit of %d levels",
                            ENGRAM_XML_MAX_DEPTH));
    else if (engram_cancelled(p->observer))
        stop(p, engram_poll(p->observer, p->err));
    else if (!p->passing && p->handler->start && !p->handler->start(&element, p->user))
        p->passing = p->n_open;
}

static void on_end(void *user, const xmlChar *name)
{
    (void)name;
    parser *p = user;
    if (p->status != ENGRAM_OK || p->n_open == 0) return;
    close_from(p, p->n_open);
    p->has_ended = --p->n_open == 0;
}

static void on_text(void *user, const xmlChar *text, int n)
{
    parser *p = user;
    if (p->status == ENGRAM_OK && !p->passing && p->handler->text)
        p->handler->text((const char *)text, (size_t)n, p->user);
}

static void on_entity(void *user, const xmlChar *name, int type, const xmlChar *public_id,
                      const xmlChar *system_id,
                      xmlChar *content) /* NOLINT(readability-non-const-parameter): libxml2's */
{
    (void)name, (void)type, (void)public_id, (void)system_id, (void)content;
    parser *p = user;
    stop(p, engram_fail(p->err, ENGRAM_ERR_INVALID, "it declares XML entities, which are refused"));
}

/* Short of memory, libxml2 drops what it cannot hold, and may carry on. */
static void on_error(void *user, const char *format, ...)
{
    (void)format;
    parser *p = user;
    const xmlError *last = p->lib->xmlCtxtGetLastError(p->context);
    p->ran_out |= last && last->code == XML_ERR_NO_MEMORY;
}

static engram_status parse(parser *p, const char *text, size_t n)
{
    if (n > INT_MAX)
        return engram_fail(p->err, ENGRAM_ERR_LIMIT, "larger than the limit of 2 GiB for markup");
    engram_status st = engram_libxml_load(&p->lib, p->err);
    if (st != ENGRAM_OK) return st;
    p->context = p->is_html ? p->lib->htmlNewParserCtxt() : p->lib->xmlNewParserCtxt();
    if (!p->context) return engram_fail_nomem(p->err);

    /* With no other callbacks, libxml2 has no way to look up an entity, load a DTD or print. */
    *p->context->sax = (xmlSAXHandler){.startElement = on_start,
                                       .endElement = on_end,
                                       .characters = on_text,
                                       .ignorableWhitespace = on_text,
                                       .cdataBlock = on_text,
                                       .entityDecl = on_entity,
                                       .error = on_error,
                                       .initialized = 1};
    p->context->userData = p;
    /* HUGE lifts libxml2's own limits, which an image in an attribute may pass. */
    int options = XML_PARSE_NONET | XML_PARSE_HUGE | XML_PARSE_IGNORE_ENC;
    p->lib->xmlFreeDoc(
        p->is_html ? p->lib->htmlCtxtReadMemory(p->context, text, (int)n, NULL, "UTF-8",
                                                options | HTML_PARSE_RECOVER)
                   : p->lib->xmlCtxtReadMemory(p->context, text, (int)n, NULL, NULL, options));
    p->lib->xmlFreeParserCtxt(p->context);
    if (p->ran_out) return engram_fail_nomem(p->err);
    return p->status;
}

engram_status engram_xml_parse(const char *text, size_t n, const engram_xml_handler *handler,
                               void *user, const engram_observer *observer, engram_error *err)
{
    parser p = {handler, user, observer, err};
    engram_status st = parse(&p, text, n);
    /* The callbacks cease at the first fault. */
    if (st != ENGRAM_OK || p.has_ended) return st;
    return engram_fail(err, ENGRAM_ERR_INVALID, "damaged: not well-formed XML");
}

engram_status engram_html_parse(const char *text, size_t n, const engram_xml_handler *handler,
                                void *user, const engram_observer *observer, engram_error *err)
{
    return parse(&(parser){handler, user, observer, err, .is_html = true}, text, n);
}
