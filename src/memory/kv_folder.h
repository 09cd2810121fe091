/* Reading the folder in which engram-kv keeps everything, usually ~/.engram.
 *
 * Nothing outside it is opened: links are not followed, nor the paths that its files name. */
#ifndef ENGRAM_MEMORY_KV_FOLDER_H
#define ENGRAM_MEMORY_KV_FOLDER_H

#include "memory/formats.h"

typedef struct {
    /* An object for each .eng file, the last path first: what describing it gives, with its
     * "path" in the folder and any "sidecar". */
    json_t *entries;
    size_t n_others; /* files and links that were not read */
} engram_kv_folder;

/* A file that is damaged fails it, and is named. Release out->entries, even on failure. */
engram_status engram_kv_folder_read(const engram_parcel *folder, engram_kv_folder *out,
                                    engram_error *err);

#endif
