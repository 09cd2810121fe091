/* engram_add_paths(), _stream() and _text(): from what the caller names to inputs. */
#include "base/disk.h"
#include "base/utf8.h"
#include "memory/deleted.h"
#include "memory/hosting.h"
#include "memory/ingest.h"
#include "memory/spool.h"
#include "memory/supersede.h"
#include "store/attachments.h"
#include "text/decode.h"
#include "text/encoding.h"
#include "text/secret.h"
#include "text/walk.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    engram_ingest ingest;
    engram_add_options options;
    engram_buffer id;         /* the caller's, in the form that a row's would have */
    engram_observer relay;    /* counts the events on their way to the caller */
    engram_encoding encoding; /* if the options name one */
    bool is_found;            /* the input in hand was met in a folder, and not named */
    engram_error first_failure;
    bool passed_store;
    const engram_buffer *attachment;
    uint64_t n_files, n_files_done; /* of the folder in hand */

    /* Files with an id that another holds wait for the end, by when that one may have let it go. */
    engram_buffer waiting; /* for each, a byte for is_found, and then its path */
    bool last_try;
} adder;

static void count_event(const engram_event *event, void *user)
{
    adder *a = user;
    engram *memory = a->ingest.memory;
    if (event->kind == ENGRAM_EVENT_SKIPPED) memory->tally.n_skipped++;
    if (event->kind == ENGRAM_EVENT_FAILED && memory->tally.n_failed++ == 0 &&
        !a->first_failure.code)
        engram_error_set(&a->first_failure, ENGRAM_ERR_IO, "%s", event->text);
    engram_notify(&memory->observer, event->kind, event->subject, event->text);
    if (engram_cancelled(&memory->observer)) a->relay.cancelled = true;
}

static engram_status check_name(const char *what, const char *name, engram_error *err)
{
    if (name && *name != '\0' && engram_utf8_valid(name)) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_INVALID, "%s must be UTF-8, and not empty", what);
}

static engram_status take_id(adder *a, const char *id, engram_error *err)
{
    engram_status st = check_name("a document's id", id, err);
    if (st == ENGRAM_OK) st = engram_text_normalise(id, strlen(id), &a->id, err);
    a->ingest.name = a->id.data;
    return st;
}

static engram_status start(adder *a, engram *memory, const engram_add_options *options,
                           const engram_tally *tally, engram_error *err)
{
    *a = (adder){.ingest = {.memory = memory, .origin.path = ""},
                 .relay = {.on_event = count_event, .user = a}};
    engram_status st = engram_enter(memory, err);
    if (st == ENGRAM_OK) st = engram_tally_check(tally, err);
    if (st == ENGRAM_OK) st = engram_take_options(&a->options, sizeof a->options, options, err);
    if (st == ENGRAM_OK && a->options.encoding)
        st = engram_encoding_find(a->options.encoding, &a->encoding, err);
    a->ingest.space = a->options.space ? a->options.space : "default";
    return st == ENGRAM_OK ? check_name("a space's name", a->ingest.space, err) : st;
}

static engram_status finish(adder *a, engram_status outcome, engram_tally *tally, engram_error *err)
{
    engram *memory = a->ingest.memory;
    const engram_tally *t = &memory->tally;
    engram_status st = engram_ingest_finish(&a->ingest, outcome, err);
    memory->only_files_failed = st == ENGRAM_OK && t->n_failed > 0;
    if (memory->only_files_failed)
        st = engram_fail(err, a->first_failure.code, "%s", a->first_failure.message);
    if (st == ENGRAM_OK && t->n_added + t->n_updated + t->n_unchanged + t->n_removed == 0)
        st = engram_fail(err, ENGRAM_ERR_NOT_FOUND, "there was no text to add");
    engram_buffer_free(&a->id);
    return engram_leave(memory, st, tally);
}

/* Turns what befell one input into an event. Only the store's troubles stop the others. */
static engram_status report(adder *a, const char *subject, engram_status outcome,
                            const engram_error *cause, engram_error *err)
{
    if (outcome == ENGRAM_OK) return ENGRAM_OK;
    if (a->ingest.store_failed || outcome == ENGRAM_ERR_CANCELLED || outcome == ENGRAM_ERR_NOMEM)
        return engram_fail(err, outcome, "%s", cause->message);
    bool skipped = outcome == ENGRAM_ERR_UNSUPPORTED;
    if (!skipped && !a->first_failure.code) a->first_failure = *cause;
    engram_notify(&a->relay, skipped ? ENGRAM_EVENT_SKIPPED : ENGRAM_EVENT_FAILED, subject,
                  cause->message);
    return engram_poll(&a->ingest.memory->observer, err);
}

/* A server's client may be a model, acting on what it has read. */
static bool skips_secrets(const adder *a)
{
    return a->is_found || a->ingest.memory->fence;
}

static bool links_to_secret(const char *path)
{
    struct stat info;
    char real[PATH_MAX];
    return lstat(path, &info) == 0 && S_ISLNK(info.st_mode) && realpath(path, real) &&
           engram_is_named_like_secret(real);
}

/* `path` is NULL for a stream. */
static engram_status add_input(adder *a, int fd, const char *path, engram_error *err)
{
    engram_ingest *in = &a->ingest;
    engram_error cause = {0};
    in->collided = false;
    engram_source source = {
        .fd = fd,
        .name = in->name,
        .max_document_bytes = in->memory->max_document_bytes,
        .observer = &in->memory->observer,
        .is_stream = !path,
        .skips_secrets = skips_secrets(a),
        .encoding = a->options.encoding ? &a->encoding : NULL,
        .insists = !a->is_found, /* a folder may hold files in UTF-8 as well */
    };
    const char *label = engram_source_label(&source);
    engram_status st = path ? engram_source_read(&source, engram_ingest_document, in, &cause)
                            : engram_ingest_stream(in, &source, &cause);
    /* A file that has been emptied is skipped, and what it held goes. */
    bool emptied = st == ENGRAM_ERR_UNSUPPORTED && strcmp(cause.message, ENGRAM_SOURCE_EMPTY) == 0;
    if (emptied) engram_notify(&a->relay, ENGRAM_EVENT_SKIPPED, label, cause.message);
    st = engram_ingest_end_input(in, emptied ? ENGRAM_OK : st, &cause);
    if (in->collided && path && !a->last_try) {
        engram_buffer_put(&a->waiting, &(uint8_t){a->is_found}, 1);
        engram_buffer_put(&a->waiting, path, strlen(path) + 1);
        return engram_buffer_status(&a->waiting, err);
    }
    return report(a, label, st, &cause, err);
}

/* Besides being pointless, opening and closing the catalogue would drop SQLite's locks on it. */
bool engram_is_in_store(const engram *memory, const char *path)
{
    char real[PATH_MAX];
    size_t n = strlen(memory->folder);
    return realpath(path, real) && strncmp(real, memory->folder, n) == 0 &&
           engram_store_owns(real + n);
}

static engram_status open_file(const engram *memory, const char *path, int *fd, engram_error *err)
{
    const int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK;
    engram_status st = engram_fence_open(memory->fence, path, flags, fd, err);
    if (st == ENGRAM_ERR_FORBIDDEN)
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                           "a link that leads out of the allowed folders");
    return st;
}

static engram_status add_file(const char *path, void *user, engram_error *err)
{
    adder *a = user;
    engram *memory = a->ingest.memory;
    if (engram_is_in_store(memory, path)) {
        if (!a->passed_store)
            engram_notify(&a->relay, ENGRAM_EVENT_SKIPPED, memory->folder, "the store itself");
        a->passed_store = true;
        return ENGRAM_OK;
    }

    engram_error cause;
    int fd = -1;
    engram_status st = open_file(memory, path, &fd, &cause);
    if (st == ENGRAM_OK && skips_secrets(a) && links_to_secret(path))
        st = engram_fail(&cause, ENGRAM_ERR_UNSUPPORTED, ENGRAM_SECRET_REASON);
    if (st != ENGRAM_OK) {
        st = report(a, path, st, &cause, err);
    } else {
        a->ingest.name = path;
        a->ingest.origin = (engram_origin){path, engram_disk_of(path)};
        st = add_input(a, fd, path, err);
    }
    if (fd >= 0) close(fd);
    return st;
}

static engram_status examine(const char *given, char **path, bool *is_folder, engram_error *err)
{
    struct stat info;
    if (stat(given, &info) != 0) return engram_fail_errno(err, given);
    *is_folder = S_ISDIR(info.st_mode);
    if (S_ISFIFO(info.st_mode))
        return engram_fail(err, ENGRAM_ERR_INVALID, "%s: " ENGRAM_PIPE_CAUSE, given);
    if (!*is_folder && !S_ISREG(info.st_mode))
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "not a regular file");
    /* A link to a file keeps its own name, as it does when it is met in a folder. */
    engram_status st = engram_path_resolve(given, *is_folder, path, err);
    if (st == ENGRAM_OK && !engram_utf8_valid(*path))
        return engram_fail(err, ENGRAM_ERR_INVALID, "%s: the name is not UTF-8", given);
    return st;
}

static engram_status count_file(const char *path, void *user, engram_error *err)
{
    (void)path;
    adder *a = user;
    a->n_files++;
    return engram_poll(&a->ingest.memory->observer, err);
}

static engram_status add_next_file(const char *path, void *user, engram_error *err)
{
    adder *a = user;
    if (a->n_files_done < a->n_files)
        engram_progress(&a->ingest.memory->observer, "adding", "files", a->n_files_done++,
                        a->n_files);
    return add_file(path, a, err);
}

static engram_status add_folder(adder *a, const char *path, engram_error *err)
{
    const engram_observer *observer = &a->ingest.memory->observer;
    a->n_files = a->n_files_done = 0;
    engram_status st = observer->on_event ? engram_walk(path, NULL, count_file, a, err) : ENGRAM_OK;
    if (st == ENGRAM_OK) st = engram_ingest_find_disks(&a->ingest, path, err);
    a->is_found = true;
    if (st == ENGRAM_OK) st = engram_walk(path, &a->relay, add_next_file, a, err);
    if (st == ENGRAM_OK) st = engram_ingest_drop_deleted(&a->ingest, path, err);
    if (st == ENGRAM_OK && a->n_files > 0)
        engram_progress(observer, "adding", "files", a->n_files, a->n_files);
    return st;
}

static engram_status add_path(adder *a, const char *given, engram_error *err)
{
    char *path = NULL;
    bool is_folder = false;
    engram_error cause;
    engram_status st = engram_fence_check(a->ingest.memory->fence, given, &cause);
    if (st == ENGRAM_OK) st = examine(given, &path, &is_folder, &cause);
    if (st != ENGRAM_OK) {
        st = report(a, given, st, &cause, err);
    } else if (is_folder) {
        st = add_folder(a, path, err);
    } else {
        st = add_file(path, a, err);
    }
    free(path);
    return st;
}

engram_status engram_add_found(engram *memory, const char *const *paths, size_t n_paths,
                               size_t n_named, const engram_add_options *options,
                               engram_tally *tally, engram_error *err)
{
    adder a;
    engram_status st = start(&a, memory, options, tally, err);
    for (size_t i = 0; st == ENGRAM_OK && i < n_paths; i++) {
        a.is_found = i >= n_named;
        st = add_path(&a, paths[i], err);
    }

    a.last_try = true;
    const char *waiting = engram_buffer_text(&a.waiting);
    for (size_t at = 0; st == ENGRAM_OK && at < a.waiting.size; at += strlen(waiting + at) + 1) {
        a.is_found = waiting[at++];
        st = add_file(waiting + at, &a, err);
    }
    engram_buffer_free(&a.waiting);
    return finish(&a, st, tally, err);
}

engram_status engram_add_paths(engram *memory, const char *const *paths, size_t n_paths,
                               const engram_add_options *options, engram_tally *tally,
                               engram_error *err)
{
    return engram_add_found(memory, paths, n_paths, n_paths, options, tally, err);
}

engram_status engram_drop_deleted(engram *memory, const char *path,
                                  const engram_add_options *options, engram_tally *tally,
                                  engram_error *err)
{
    adder a;
    engram_status st = start(&a, memory, options, tally, err);
    if (st == ENGRAM_OK) st = engram_ingest_drop_deleted(&a.ingest, path, err);
    return engram_leave(memory, engram_ingest_finish(&a.ingest, st, err), tally);
}

engram_status engram_add_stream(engram *memory, int fd, const char *id,
                                const engram_add_options *options, engram_tally *tally,
                                engram_error *err)
{
    adder a;
    engram_status st = start(&a, memory, options, tally, err);
    if (st == ENGRAM_OK && id) st = take_id(&a, id, err);
    if (st == ENGRAM_OK) st = add_input(&a, fd, NULL, err);
    return finish(&a, st, tally, err);
}

static engram_status attach(const engram_stored_document *document, void *user, engram_error *err)
{
    const adder *a = user;
    return engram_store_put_attachment(a->ingest.memory->store, document->id, a->attachment, err);
}

/* What goes with the text is stored with it, or not at all. */
static engram_status put_text(adder *a, const engram_source_document *document, engram_error *err)
{
    engram_ingest *in = &a->ingest;
    engram_status st = engram_ingest_document(document, in, err);
    if (st == ENGRAM_OK && a->attachment)
        st = engram_store_each_named(in->memory->store, in->name, in->space, attach, a, err);
    if (st == ENGRAM_OK && a->options.supersedes)
        st = engram_supersede(in->memory, in->space, a->options.supersedes, in->name, err);
    st = engram_ingest_end_input(in, st, err);
    if (!in->collided || !in->memory->fence) return st;
    if (err) err->code = ENGRAM_ERR_CONFLICT; /* a server's client is told apart from bad input */
    return ENGRAM_ERR_CONFLICT;
}

static engram_status add_text(adder *a, const char *id, const char *text, engram_error *err)
{
    uint64_t limit = a->ingest.memory->max_document_bytes;
    const char *given_title = a->options.title ? a->options.title : "";
    size_t n = text ? strlen(text) : 0;
    if (n > limit)
        return engram_fail(err, ENGRAM_ERR_LIMIT, "%s: larger than the limit of %llu bytes", id,
                           (unsigned long long)limit);
    if (n == 0 || text[strspn(text, " \t\r\n")] == '\0')
        return engram_fail(err, ENGRAM_ERR_INVALID, "%s: the text is empty", id);
    if (a->options.expires < 0)
        return engram_fail(err, ENGRAM_ERR_INVALID, "%s: it cannot expire before 1970", id);

    engram_buffer clean = {0}, title = {0}, metadata = {0};
    engram_status st = engram_text_normalise(text, n, &clean, err);
    if (st == ENGRAM_OK) st = engram_text_normalise(given_title, strlen(given_title), &title, err);
    if (st == ENGRAM_OK) st = engram_metadata_normalise(a->options.metadata, &metadata, err);
    if (st == ENGRAM_OK && a->options.expires != 0)
        st = engram_metadata_expire(&metadata, a->options.expires, err);
    if (st == ENGRAM_OK) {
        engram_source_document document = {NULL, engram_buffer_text(&title), metadata.data,
                                           clean.data, clean.size};
        st = put_text(a, &document, err);
    }
    engram_buffer_free(&clean);
    engram_buffer_free(&title);
    engram_buffer_free(&metadata);
    return st;
}

engram_status engram_add_attached(engram *memory, const char *id, const char *text,
                                  const engram_buffer *bytes, const engram_add_options *options,
                                  engram_tally *tally, engram_error *err)
{
    adder a;
    engram_status st = start(&a, memory, options, tally, err);
    a.attachment = bytes;
    if (st == ENGRAM_OK) st = take_id(&a, id, err);
    if (st == ENGRAM_OK) st = add_text(&a, id, text, err);
    return finish(&a, st, tally, err);
}

engram_status engram_add_text(engram *memory, const char *id, const char *text,
                              const engram_add_options *options, engram_tally *tally,
                              engram_error *err)
{
    return engram_add_attached(memory, id, text, NULL, options, tally, err);
}
