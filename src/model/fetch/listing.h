/* The files of a repository at one commit, as the hub lists them. */
#ifndef ENGRAM_MODEL_FETCH_LISTING_H
#define ENGRAM_MODEL_FETCH_LISTING_H

#include "base/buffer.h"
#include "base/digest.h"

enum { ENGRAM_SHA1_DIGITS = 40 };

typedef struct {
    char *path; /* within the repository; printable, and without "." or ".." parts */
    uint64_t size;
    bool lfs;            /* the checksum is a SHA-256 of the bytes, not git's SHA-1 of the blob */
    engram_hex checksum; /* hexadecimal, or empty if the hub withholds it */
} engram_hub_file;

/* Start from {0}. */
typedef struct {
    engram_hub_file *files;
    size_t n_files;
    engram_buffer storage;
} engram_listing;

/* Adds the files on one page of the hub's answer, leaving out any whose path is not as above.
 * Earlier pointers to files become invalid. */
engram_status engram_listing_add(engram_listing *listing, const char *json, size_t n,
                                 engram_error *err);

/* NULL if there is no such file. */
const engram_hub_file *engram_listing_find(const engram_listing *listing, const char *path);

void engram_listing_free(engram_listing *listing);

/* Whether the text is exactly n hexadecimal digits, in lower case. */
bool engram_is_hex(const char *text, size_t n);

#endif
