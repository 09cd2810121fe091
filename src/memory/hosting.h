/* What a process that lives long, and works for others, needs of a handle beyond engram.h. */
#ifndef ENGRAM_MEMORY_HOSTING_H
#define ENGRAM_MEMORY_HOSTING_H

#include "base/fence.h"

enum { ENGRAM_DEFAULT_MAX_DOCUMENT = 256 << 20 };

/* From now on, files are added only from inside the fence, which is borrowed, and a document's name
 * is a path only if it is absolute: clients know nothing of the working folder. */
void engram_host(engram *memory, const engram_fence *fence);

/* From now on, a search that leaves the signals to Engram goes by words, and loads nothing. */
void engram_forgo_models(engram *memory);

/* Takes back an engram_cancel() that came too late for its call. */
void engram_uncancel(engram *memory);

/* The store's folder, or its URL without secrets. Borrowed from the handle. */
const char *engram_store_name(const engram *memory);

/* Opens a handle on another store, whose events and cancellation are this one's. Close it first. */
engram_status engram_open_beside(engram *memory, const char *store, engram **out,
                                 engram_error *err);

/* ---- Whose fault the last call's failure was ---- */

/* Of an add: only that of some files, so all the others were added. */
bool engram_only_files_failed(const engram *memory);

/* Of ENGRAM_ERR_CORRUPT: the catalogue's, and not the input's. */
bool engram_store_is_damaged(const engram *memory);

/* ---- Models: those that the options or the store choose ---- */

/* Whether a search that leaves the signals to Engram would run one. */
engram_status engram_search_needs_model(engram *memory, bool *out, engram_error *err);

/* Whether those that read and search can be loaded without a download. */
engram_status engram_models_are_here(engram *memory, bool *out, engram_error *err);
engram_status engram_fetch_models(engram *memory, engram_error *err);

bool engram_holds_model(const engram *memory);

/* No conversation may be open. They are loaded again when they are needed. */
void engram_release_models(engram *memory);

/* The same, if another process has given the store other models since these were loaded. */
engram_status engram_release_stale_models(engram *memory, engram_error *err);

/* ---- What clients send ---- */

/* As engram_add_text(), and keeps the bytes with the document. */
engram_status engram_add_attached(engram *memory, const char *id, const char *text,
                                  const engram_buffer *bytes, const engram_add_options *options,
                                  engram_tally *tally, engram_error *err);

/* Appends those bytes. */
engram_status engram_get_attached(engram *memory, const char *id, const char *space,
                                  engram_buffer *out, engram_error *err);

/* As engram_import(), from a regular file that stays open. Its origin is "upload:" and the name. */
engram_status engram_import_upload(engram *memory, int fd, const char *name,
                                   const engram_import_options *options, engram_tally *tally,
                                   engram_error *err);

/* ---- Watching ---- */

/* Whether a path leads to one of the store's own files. */
bool engram_is_in_store(const engram *memory, const char *path);

/* As engram_add_paths(), but those after the first n_named count as having been met in a folder. */
engram_status engram_add_found(engram *memory, const char *const *paths, size_t n_paths,
                               size_t n_named, const engram_add_options *options,
                               engram_tally *tally, engram_error *err);

/* Drops what came from files that have been deleted at or under an absolute, resolved path. */
engram_status engram_drop_deleted(engram *memory, const char *path,
                                  const engram_add_options *options, engram_tally *tally,
                                  engram_error *err);

#endif
