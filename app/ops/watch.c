/* It looks, and is not told: a system's notifications miss network disks, and run out on large
 * trees. The pauses grow with the tree, so that looking takes a fixed share of a core. */
#include "ops/watch.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/worker.h"
#include "memory/hosting.h"
#include "ops/call.h"
#include "text/walk.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#ifdef __APPLE__
#define st_ctim st_ctimespec
#endif

enum { LEAST_PAUSE_MS = 1000, PAUSE_PER_LOOK = 50, TICK_MS = 100 };

typedef struct {
    const engram_call *call;
    engram_add_options options;
    json_t *roots; /* resolved */
    json_t *seen;  /* each file's path, and a signature that changes when it does */
    double pause_ms;
    bool has_failures;

    /* The model reads meanwhile, and has the handle for as long. */
    pthread_t reader;
    bool is_reading, has_unread;
    atomic_bool has_read;
    engram_tally read;
    engram_status outcome;
    engram_error failure;
} watch;

/* The time of the last change to the inode, which no program can set back. */
static engram_status sign(const char *path, void *seen, engram_error *err)
{
    struct stat info;
    if (stat(path, &info) != 0) return ENGRAM_OK;
    json_t *signature =
        json_sprintf("%llu %lld %lld.%ld", (unsigned long long)info.st_ino, (long long)info.st_size,
                     (long long)info.st_ctim.tv_sec, (long)info.st_ctim.tv_nsec);
    return json_object_set_new_nocheck(seen, path, signature) == 0 ? ENGRAM_OK
                                                                   : engram_fail_nomem(err);
}

/* The store may be inside a watched folder, and changes with every change. */
static void overlook_store(const watch *w, json_t *seen)
{
    const char *path = NULL;
    void *next = NULL;
    json_t *signature = NULL;
    json_object_foreach_safe(seen, next, path, signature)
    {
        if (engram_is_in_store(w->call->memory, path)) json_object_del(seen, path);
    }
}

static engram_status look(watch *w, json_t **out, engram_error *err)
{
    double start = engram_now_ms();
    json_t *seen = *out = json_object();
    engram_status st = seen ? ENGRAM_OK : engram_fail_nomem(err);
    for (size_t i = 0; st == ENGRAM_OK && i < json_array_size(w->roots); i++) {
        const char *root = json_string_value(json_array_get(w->roots, i));
        struct stat info;
        bool is_folder = stat(root, &info) == 0 && S_ISDIR(info.st_mode);
        st = is_folder ? engram_walk(root, NULL, sign, seen, err) : sign(root, seen, err);
    }
    overlook_store(w, seen);
    w->pause_ms = fmax(LEAST_PAUSE_MS, PAUSE_PER_LOOK * (engram_now_ms() - start));
    return st;
}

static engram_status resolve_roots(watch *w, engram_error *err)
{
    const json_t *given = json_object_get(w->call->args, "paths");
    engram_status st = ENGRAM_OK;
    for (size_t i = 0; st == ENGRAM_OK && i < json_array_size(given); i++) {
        const char *name = json_string_value(json_array_get(given, i));
        struct stat info;
        char *path = NULL;
        st = stat(name, &info) == 0 ? engram_path_resolve(name, S_ISDIR(info.st_mode), &path, err)
                                    : engram_fail_errno(err, name);
        if (st == ENGRAM_OK && json_array_append_new(w->roots, json_string_nocheck(path)) != 0)
            st = engram_fail_nomem(err);
        free(path);
    }
    return st;
}

/* ---- Reading ---- */

static void *read_store(void *user)
{
    watch *w = user;
    w->outcome = engram_read(w->call->memory, &w->read, &w->failure);
    w->has_read = true;
    return NULL;
}

static engram_status start_reading(watch *w, engram_error *err)
{
    if (!w->has_unread || !engram_call_reads(w->call)) return ENGRAM_OK;
    w->has_read = false;
    engram_status st = engram_worker_start(&w->reader, read_store, w, err);
    w->is_reading = st == ENGRAM_OK;
    return st;
}

/* A reading that fails is tried again after the next change. The text is searchable meanwhile. */
static engram_status stop_reading(watch *w, engram_error *err)
{
    if (!w->is_reading) return ENGRAM_OK;
    engram_cancel(w->call->memory);
    pthread_join(w->reader, NULL);
    engram_uncancel(w->call->memory);
    w->is_reading = false;
    if (w->outcome != ENGRAM_OK && w->outcome != ENGRAM_ERR_CANCELLED)
        engram_warn(w->call->observer, "%s; the text is stored, but unread", w->failure.message);
    if (w->outcome != ENGRAM_OK) return ENGRAM_OK;
    engram_tally read = w->read;
    w->has_unread = false;
    w->read = (engram_tally){.size = sizeof w->read};
    return read.n_passages_read > 0 ? engram_emit(w->call, engram_json_tally(&read), err)
                                    : ENGRAM_OK;
}

/* ---- Following changes ---- */

/* A file that cannot be added has been named already, and may be mended yet. */
static engram_status add(watch *w, const json_t *paths, size_t n_named, engram_tally *tally,
                         engram_error *err)
{
    engram_buffer list = {0};
    engram_put_strings(&list, paths);
    engram_status st = engram_buffer_status(&list, err);
    if (st == ENGRAM_OK && list.size > 0)
        st = engram_add_found(w->call->memory, list.data, engram_n_strings(&list), n_named,
                              &w->options, tally, err);
    engram_buffer_free(&list);
    w->has_unread |= tally->n_added + tally->n_updated + tally->n_unchanged > 0;
    w->has_failures |= tally->n_failed > 0;
    return st == ENGRAM_ERR_NOT_FOUND ||
                   (st != ENGRAM_ERR_NOMEM && engram_only_files_failed(w->call->memory))
               ? ENGRAM_OK
               : st;
}

static bool is_root(const watch *w, const char *path)
{
    for (size_t i = 0; i < json_array_size(w->roots); i++)
        if (strcmp(json_string_value(json_array_get(w->roots, i)), path) == 0) return true;
    return false;
}

/* Appends the changed files that the user named, or else those that were met in folders. */
static json_t *list_changed(const watch *w, json_t *seen, bool named, json_t *paths)
{
    json_t *signature = NULL;
    const char *path = NULL;
    json_object_foreach(seen, path, signature)
    {
        if (!json_equal(signature, json_object_get(w->seen, path)) && is_root(w, path) == named)
            paths = engram_json_append(paths, json_string_nocheck(path));
    }
    return paths;
}

/* A file may have failed because another held one of its ids, and has now let that go. */
static engram_status retry(watch *w, engram_tally *tally, engram_error *err)
{
    engram_tally again = {.size = sizeof again};
    w->has_failures = false;
    engram_status st = add(w, w->roots, json_array_size(w->roots), &again, err);
    tally->n_added += again.n_added;
    tally->n_updated += again.n_updated;
    tally->n_failed = again.n_failed;
    return st;
}

/* Adding comes first, so that a renamed file finds its old readings. */
static engram_status follow(watch *w, json_t *seen, engram_error *err)
{
    engram_tally tally = {.size = sizeof tally};
    json_t *changed = list_changed(w, seen, true, json_array());
    size_t n_named = json_array_size(changed);
    changed = list_changed(w, seen, false, changed);
    engram_status st = changed ? stop_reading(w, err) : engram_fail_nomem(err);
    if (st == ENGRAM_OK) st = add(w, changed, n_named, &tally, err);
    for (size_t i = 0; st == ENGRAM_OK && i < json_array_size(w->roots); i++)
        st = engram_drop_deleted(w->call->memory, json_string_value(json_array_get(w->roots, i)),
                                 &w->options, &tally, err);
    if (st == ENGRAM_OK && w->has_failures && tally.n_removed > 0) st = retry(w, &tally, err);
    json_decref(changed);
    if (st == ENGRAM_OK && tally.n_added + tally.n_updated + tally.n_removed + tally.n_failed > 0)
        st = engram_emit(w->call, engram_json_tally(&tally), err);
    return st == ENGRAM_OK ? start_reading(w, err) : st;
}

static engram_status rest(watch *w, engram_error *err)
{
    engram_status st = ENGRAM_OK;
    for (double until = engram_now_ms() + w->pause_ms;
         st == ENGRAM_OK && engram_now_ms() < until;) {
        poll(NULL, 0, TICK_MS);
        if (w->has_read) st = stop_reading(w, err);
        if (st == ENGRAM_OK) st = engram_poll(w->call->observer, err);
    }
    return st;
}

static engram_status go_round(watch *w, engram_error *err)
{
    json_t *seen = NULL;
    engram_status st = rest(w, err);
    if (st == ENGRAM_OK) st = look(w, &seen, err);
    if (st == ENGRAM_OK && !json_equal(seen, w->seen)) st = follow(w, seen, err);
    json_decref(w->seen);
    w->seen = seen;
    return st;
}

engram_status engram_watch(const engram_call *call, engram_error *err)
{
    engram_tally tally = {.size = sizeof tally};
    engram_add_options options = {sizeof options, engram_arg_text(call, "space"),
                                  .encoding = engram_arg_text(call, "encoding")};
    watch w = {call, options, json_array(), .read = tally};
    engram_status st = resolve_roots(&w, err);
    if (st == ENGRAM_OK) st = look(&w, &w.seen, err); /* first, so that no change is missed */
    if (st == ENGRAM_OK) st = add(&w, w.roots, json_array_size(w.roots), &tally, err);
    if (st == ENGRAM_OK) st = engram_emit(call, engram_json_tally(&tally), err);
    if (st == ENGRAM_OK) {
        engram_notify(call->observer, ENGRAM_EVENT_NOTE, NULL,
                      "Watching for changes. Ctrl-C stops.");
        st = start_reading(&w, err);
    }
    while (st == ENGRAM_OK) st = go_round(&w, err);
    stop_reading(&w, NULL);
    json_decref(w.roots);
    json_decref(w.seen);
    return st == ENGRAM_ERR_CANCELLED ? ENGRAM_OK : st;
}
