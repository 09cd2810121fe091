#include "memory/lookup.h"

#include "text/decode.h"
#include "text/source.h"

#include <stdlib.h>
#include <sys/stat.h>

typedef engram_status finder_fn(engram_store *store, const char *name, const char *space,
                                engram_stored_document_fn *visit, void *user, engram_error *err);

typedef struct {
    const char *name;
    engram_stored_document_fn *visit;
    void *user;
    engram_status if_ambiguous;
    bool text_only;      /* imports are passed over */
    engram_buffer space; /* of the first that was found */
} census;

static engram_status note_text(const engram_stored_document *document, void *user,
                               engram_error *err)
{
    (void)err;
    ((census *)user)->text_only |= document->n_passages > 0;
    return ENGRAM_OK;
}

static bool is_meant(const census *c, const engram_stored_document *document)
{
    return !c->text_only || document->n_passages > 0;
}

static engram_status pass_on(const engram_stored_document *document, void *user, engram_error *err)
{
    const census *c = user;
    return is_meant(c, document) ? c->visit(document, c->user, err) : ENGRAM_OK;
}

static engram_status check_space(const engram_stored_document *document, void *user,
                                 engram_error *err)
{
    census *c = user;
    if (!is_meant(c, document)) return ENGRAM_OK;
    if (c->space.size == 0) engram_buffer_puts(&c->space, document->space);
    if (c->space.failed) return engram_fail_nomem(err);
    if (strcmp(c->space.data, document->space) == 0) return ENGRAM_OK;
    return engram_fail(err, c->if_ambiguous, "%s is in the spaces \"%s\" and \"%s\": say which",
                       c->name, (const char *)c->space.data, document->space);
}

/* A name that is no path at all can still be an id, so either may stay NULL. Returns whether the
 * path may stand for all that is under it: a client is not to forget what it could not add again.
 */
static bool resolve(const engram *memory, const char *name, char **link, char **target)
{
    engram_buffer expanded = {0};
    if (memory->fence) engram_put_expanded(&expanded, name);
    const char *path = memory->fence ? engram_buffer_text(&expanded) : name;
    if (!memory->fence || *path == '/') engram_path_resolve(path, false, link, NULL);
    bool is_allowed =
        !memory->fence || (*link && engram_fence_check(memory->fence, path, NULL) == ENGRAM_OK);
    if (is_allowed) engram_path_resolve(path, true, target, NULL);
    engram_buffer_free(&expanded);
    return is_allowed;
}

static const char *advice_on(const char *name, bool to_forget)
{
    if (to_forget) return "; if it was dropped earlier, `engram gc` erases its traces";
    struct stat info;
    if (stat(name, &info) != 0) return "; `engram list` shows the ids";
    return S_ISDIR(info.st_mode) ? "; name a file, and not a folder" : "; add the file first";
}

engram_status engram_look_up(engram *memory, const char *name, const char *space, bool or_under,
                             engram_stored_document_fn *visit, void *user, engram_error *err)
{
    if (!name || *name == '\0')
        return engram_fail(err, ENGRAM_ERR_INVALID, "the document's id is empty");
    char *link = NULL, *target = NULL;
    bool may_be_folder = resolve(memory, name, &link, &target) && or_under;
    /* Ids are stored in NFC, but paths as the file system spells them. */
    engram_buffer id = {0};
    bool is_text = engram_text_normalise(name, strlen(name), &id, NULL) == ENGRAM_OK;
    finder_fn *by_path = may_be_folder ? engram_store_each_under : engram_store_each_named;
    /* The rows of a table that came as a stream have no file to be found by. */
    bool is_table = or_under && *name != '/' && engram_is_table_name(name);
    finder_fn *by_id = is_table ? engram_store_each_row : engram_store_each_named;
    const struct {
        finder_fn *find;
        const char *name;
    } tries[] = {{by_id, name},
                 {by_id, is_text ? id.data : NULL},
                 {by_path, link},
                 {by_path, target},
                 {engram_store_each_named, or_under ? link : NULL}}; /* even outside a fence */

    /* To a server's client, the request was sound, and the store's contents are in the way. */
    census c = {name, visit, user, memory->fence ? ENGRAM_ERR_CONFLICT : ENGRAM_ERR_INVALID};
    engram_status st = ENGRAM_OK;
    for (size_t i = 0; st == ENGRAM_OK && c.space.size == 0 && i < ENGRAM_COUNT(tries); i++) {
        if (!tries[i].name) continue;
        /* An export from another machine often has this store's own ids. */
        if (!or_under) st = tries[i].find(memory->store, tries[i].name, space, note_text, &c, err);
        if (st == ENGRAM_OK)
            st = tries[i].find(memory->store, tries[i].name, space, check_space, &c, err);
        if (st == ENGRAM_OK)
            st = tries[i].find(memory->store, tries[i].name, space, pass_on, &c, err);
    }
    if (st == ENGRAM_OK && c.space.size == 0)
        st = engram_fail(err, ENGRAM_ERR_NOT_FOUND, "%s: no such document in %s%s", name,
                         space ? "that space" : "the store",
                         space || memory->fence ? "" : advice_on(name, or_under));
    engram_buffer_free(&c.space);
    engram_buffer_free(&id);
    free(link);
    free(target);
    return st;
}

typedef struct {
    engram_buffer *text;
    uint64_t last_line;
} gathering;

static engram_status gather(const engram_stored_passage *passage, void *user, engram_error *err)
{
    gathering *g = user;
    g->last_line = passage->last_line;
    engram_buffer_put(g->text, passage->text, passage->size);
    return engram_buffer_status(g->text, err);
}

engram_status engram_document_text(engram_store *store, int64_t document, engram_buffer *text,
                                   uint64_t *last_line, engram_error *err)
{
    gathering g = {text, 0};
    engram_status st = engram_store_each_passage(store, document, gather, &g, err);
    if (last_line) *last_line = g.last_line;
    if (st != ENGRAM_OK || g.last_line > 0) return st;
    return engram_fail(err, ENGRAM_ERR_NOT_FOUND,
                       "that document has no text here: only its fingerprints were imported");
}
