#include "eval/corpus.h"

#include "base/digest.h"
#include "base/json.h"
#include "text/source.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const char *path;
    const char *sought; /* a key of metadata, until a document is seen to have it */
    const engram_observer *observer;
    json_t *ids;
} survey;

/* A row may be repeated, as it may for `add`, so only different contents are an error. */
static json_int_t stamp_of(const engram_source_document *document)
{
    engram_digest digest = engram_digest_of_document(document);
    json_int_t stamp = 0;
    memcpy(&stamp, digest.bytes, sizeof stamp);
    return stamp;
}

/* Of "a.b", the outer key is enough: this is to catch a misspelling. */
static bool has_key(const char *metadata, const char *key)
{
    json_t *object = engram_json_load_string(metadata, 0);
    bool found = json_object_get(object, key);
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        size_t n = strlen(json_object_iter_key(at));
        found |= strncmp(key, json_object_iter_key(at), n) == 0 && key[n] == '.';
    }
    json_decref(object);
    return found;
}

static engram_status note(const engram_source_document *document, void *user, engram_error *err)
{
    survey *s = user;
    size_t n = strlen(s->path);
    if (strncmp(document->id, s->path, n) == 0 && document->id[n] == '#')
        return engram_fail(err, ENGRAM_ERR_INVALID, "%s:%" PRIu64 ": the row has no \"_id\"",
                           s->path, document->line);
    json_int_t stamp = stamp_of(document);
    const json_t *before = json_object_get(s->ids, document->id);
    if (before && json_integer_value(before) != stamp)
        return engram_fail(err, ENGRAM_ERR_INVALID,
                           "%s:%" PRIu64 ": a different row above has the id \"%s\"", s->path,
                           document->line, document->id);
    if (json_object_set_new(s->ids, document->id, json_integer(stamp)) != 0)
        return engram_fail_nomem(err);
    if (s->sought && has_key(document->metadata, s->sought)) s->sought = NULL;
    return engram_poll(s->observer, err);
}

engram_status engram_corpus_check(const char *path, const char *within, uint64_t max_document_bytes,
                                  const engram_observer *observer, json_t **ids, engram_error *err)
{
    *ids = json_object();
    survey s = {path, within, observer, *ids};
    struct stat info;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) return engram_fail_errno(err, path);
    engram_status st = ENGRAM_OK;
    if (fstat(fd, &info) != 0 || !S_ISREG(info.st_mode))
        st = engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "not a regular file");
    engram_source source = {fd, path, max_document_bytes, observer};
    if (st == ENGRAM_OK) st = engram_source_read(&source, note, &s, err);
    close(fd);
    if (st == ENGRAM_ERR_UNSUPPORTED) engram_error_prefix(err, "%s", path);
    if (st == ENGRAM_OK && s.sought)
        st = engram_fail(err, ENGRAM_ERR_INVALID, "%s: no document has the metadata \"%s\"", path,
                         within);
    return st;
}
