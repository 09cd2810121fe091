/* What is named to import or inspect: a file, a folder, or a URL, which is downloaded. */
#ifndef ENGRAM_MEMORY_PARCEL_H
#define ENGRAM_MEMORY_PARCEL_H

#include "base/file.h"
#include "base/observer.h"

typedef struct {
    engram_buffer name;   /* for messages: as it was given, but without a URL's secrets */
    engram_buffer origin; /* the absolute path, or the same as `name` for a URL, or upload:NAME */
    bool is_local, is_folder;
    int fd;               /* of the file, unless `bytes` stand in for one */
    const uint8_t *bytes; /* the whole file, mapped */
    size_t size;
} engram_parcel;

/* Refuses more than `limit` bytes, or if that is 0, the default. Close *out, even on failure. */
engram_status engram_parcel_open(const char *name, uint64_t limit, const engram_observer *observer,
                                 engram_parcel *out, engram_error *err);

/* The same for an open file that a server was sent. The descriptor stays the caller's. */
engram_status engram_parcel_of_upload(int fd, const char *name, engram_parcel *out,
                                      engram_error *err);

void engram_parcel_close(engram_parcel *parcel);

/* Appends the origin that a name stands for. It need not exist. */
engram_status engram_origin_of(const char *name, engram_buffer *out, engram_error *err);

/* Whether it stands for the same one in any working folder. */
bool engram_is_absolute_origin(const char *name);

#endif
