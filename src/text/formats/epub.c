/* An e-book's chapters, in reading order. The container names the package, whose spine lists the
 * chapters by their ids in its manifest. */
#include "text/formats/archive.h"
#include "text/formats/html.h"

#include <ctype.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#define ENCRYPTION "META-INF/encryption.xml"

typedef struct {
    engram_buffer package; /* its member's name */
    json_t *manifest;      /* the member that each id stands for; "" for a picture */
    json_t *spine;         /* ids */
    json_t *encrypted;     /* members, as keys. Fonts often are, in books that are free of DRM */
    engram_prose title, body;
    bool in_title, failed;
} book;

/* Appends one part of a URL's path, and returns what follows it. */
static const char *put_unescaped(engram_buffer *out, const char *url)
{
    static const char ampersand[] = "&#38;"; /* as libxml2 leaves it in an attribute */
    while (*url != '\0' && *url != '/' && *url != '#') {
        char c = *url++;
        if (c == '%' && isxdigit((uint8_t)url[0]) && isxdigit((uint8_t)url[1])) {
            c = (char)strtol((char[]){url[0], url[1], '\0'}, NULL, 16);
            url += 2;
        } else if (strncmp(url - 1, ampersand, strlen(ampersand)) == 0) {
            url += strlen(ampersand) - 1;
        }
        engram_buffer_put(out, &c, 1);
    }
    return url;
}

static void drop_last_part(engram_buffer *path)
{
    const char *text = engram_buffer_text(path);
    size_t n = path->size;
    while (n > 0 && text[n - 1] != '/') n--;
    engram_buffer_truncate(path, n);
}

/* The member that a URL in the member `base` refers to, as a new JSON string. */
static json_t *resolve(const char *base, const char *url)
{
    engram_buffer path = {0};
    engram_buffer_puts(&path, *url == '/' ? "" : base);
    drop_last_part(&path);
    for (; *url != '\0' && *url != '#'; url += *url == '/') {
        size_t n = strcspn(url, "/");
        if (n > 2 || strspn(url, ".") < n) {
            url = put_unescaped(&path, url);
            if (*url == '/') engram_buffer_puts(&path, "/");
            continue;
        }
        if (n == 2 && path.size > 0) engram_buffer_truncate(&path, path.size - 1);
        drop_last_part(&path);
        url += n;
    }
    json_t *name = path.failed ? NULL : json_string_nocheck(engram_buffer_text(&path));
    engram_buffer_free(&path);
    return name;
}

static bool is_picture(const engram_element *item)
{
    const char *type = engram_element_get(item, "media-type");
    return strncmp(type, "image/", 6) == 0 && !strstr(type, "svg");
}

/* The three files that describe a book have no element's name in common. */
static bool start(const engram_element *element, void *user)
{
    book *b = user;
    const char *name = element->name, *package = engram_buffer_text(&b->package);
    b->in_title = strcmp(name, "title") == 0 && b->title.text.size == 0;
    if (strcmp(name, "rootfile") == 0 && *package == '\0') {
        const char *path = engram_element_get(element, "full-path");
        json_t *member = resolve("", strlen(path) < FILENAME_MAX ? path : "");
        if (member) engram_buffer_puts(&b->package, json_string_value(member));
        b->failed |= !member || b->package.failed;
        json_decref(member);
    } else if (strcmp(name, "item") == 0) {
        json_t *member = is_picture(element)
                             ? json_string("")
                             : resolve(package, engram_element_get(element, "href"));
        b->failed |= json_object_set_new_nocheck(b->manifest, engram_element_get(element, "id"),
                                                 member) != 0;
    } else if (strcmp(name, "itemref") == 0) {
        json_t *id = json_string_nocheck(engram_element_get(element, "idref"));
        b->failed |= json_array_append_new(b->spine, id) != 0;
    } else if (strcmp(name, "CipherReference") == 0) {
        json_t *member = resolve("", engram_element_get(element, "URI"));
        b->failed |=
            json_object_set_new_nocheck(b->encrypted, json_string_value(member), json_true()) != 0;
        json_decref(member);
    }
    return true;
}

static void end(const char *name, void *user)
{
    (void)name;
    ((book *)user)->in_title = false;
}

static void put_title(const char *text, size_t n, void *user)
{
    book *b = user;
    if (b->in_title) engram_prose_words(&b->title, text, n);
}

static engram_status describe(engram_archive *archive, book *b, engram_error *err)
{
    static const engram_xml_handler handler = {start, end, put_title};
    engram_status st = engram_archive_parse(archive, ENGRAM_EPUB_CONTAINER, &handler, b, err);
    if (st == ENGRAM_OK && b->package.size == 0 && !b->failed)
        return engram_fail(err, ENGRAM_ERR_INVALID, "damaged: its container names no package");
    if (st == ENGRAM_OK && !b->failed)
        st = engram_archive_parse(archive, b->package.data, &handler, b, err);
    if (st == ENGRAM_OK && engram_archive_measure(archive, ENCRYPTION, &(uint64_t){0}))
        st = engram_archive_parse(archive, ENCRYPTION, &handler, b, err);
    return st == ENGRAM_OK && b->failed ? engram_fail_nomem(err) : st;
}

/* The member at a place in the spine, with its size added to *total; NULL if it is missing. */
static const char *chapter(const engram_archive *archive, const book *b, size_t index,
                           uint64_t *total)
{
    const char *id = json_string_value(json_array_get(b->spine, index));
    const char *name = json_string_value(json_object_get(b->manifest, id));
    return name && (*name == '\0' || engram_archive_measure(archive, name, total)) ? name : NULL;
}

/* Finds what is wrong with the chapters before any is unpacked. */
static engram_status survey(const engram_archive *archive, const book *b, engram_error *err)
{
    uint64_t size = 0;
    size_t n_chapters = json_array_size(b->spine), n_missing = 0;
    for (size_t i = 0; i < n_chapters; i++) {
        const char *name = chapter(archive, b, i, &size);
        n_missing += !name;
        if (name && json_object_get(b->encrypted, name))
            return engram_fail(err, ENGRAM_ERR_INVALID, "an encrypted EPUB, protected by DRM");
    }
    if (n_missing == n_chapters)
        return engram_fail(err, ENGRAM_ERR_INVALID, "damaged: it holds no chapters");
    const engram_source *source = archive->reading->source;
    if (n_missing > 0)
        engram_warn(source->observer, "%s: it lacks %zu of its %zu chapters",
                    engram_source_label(source), n_missing, n_chapters);
    return engram_archive_afford(archive, size, err);
}

static engram_status read_chapters(engram_archive *archive, book *b, engram_error *err)
{
    engram_buffer html = {0};
    engram_status st = ENGRAM_OK;
    for (size_t i = 0; st == ENGRAM_OK && i < json_array_size(b->spine); i++) {
        const char *name = chapter(archive, b, i, &(uint64_t){0});
        if (!name || *name == '\0') continue;
        engram_buffer_truncate(&html, 0);
        st = engram_archive_read(archive, name, &html, err);
        if (st == ENGRAM_OK)
            st = engram_html_render(&html, &b->body, NULL, archive->reading->source->observer, err);
    }
    engram_buffer_free(&html);
    return st;
}

engram_status engram_read_epub(engram_archive *archive, engram_error *err)
{
    book b = {.manifest = json_object(), .spine = json_array(), .encrypted = json_object()};
    engram_status st = describe(archive, &b, err);
    if (st == ENGRAM_OK) st = survey(archive, &b, err);
    if (st == ENGRAM_OK) st = read_chapters(archive, &b, err);
    engram_prose_finish(&b.body);
    engram_prose_shorten(&b.title);
    if (st == ENGRAM_OK)
        st = engram_reading_finish(archive->reading, &b.body.text, &b.title.text, "{}", err);
    engram_buffer_free(&b.package);
    engram_buffer_free(&b.title.text);
    engram_buffer_free(&b.body.text);
    json_decref(b.manifest);
    json_decref(b.spine);
    json_decref(b.encrypted);
    return st;
}
