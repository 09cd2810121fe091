/* engram_import() and engram_import_upload(). */
#include "base/utf8.h"
#include "memory/formats.h"
#include "memory/hosting.h"

ENGRAM_ENDS_WITH(engram_import_options, max_bytes);

static engram_status import(engram *memory, const engram_parcel *parcel,
                            const engram_import_options *options, engram_error *err)
{
    const engram_file_format *format = NULL;
    engram_status st = engram_format_of(parcel, &format, err);
    if (st == ENGRAM_OK && options->document && !(format->options & ENGRAM_NEEDS_DOCUMENT))
        st = engram_fail(err, ENGRAM_ERR_INVALID,
                         "it names its own documents, and does not take --document");
    if (st == ENGRAM_OK) st = format->import(memory, parcel, options, err);
    if (st != ENGRAM_OK && st != ENGRAM_ERR_CANCELLED)
        engram_error_prefix(err, "%s", engram_buffer_text(&parcel->name));
    return st;
}

/* From the descriptor, unless that is -1. */
static engram_status import_from(engram *memory, int fd, const char *name,
                                 const engram_import_options *options, engram_tally *tally,
                                 engram_error *err)
{
    engram_import_options o;
    engram_parcel parcel = {.fd = -1};
    engram_status st = engram_enter(memory, err);
    if (st == ENGRAM_OK) st = engram_tally_check(tally, err);
    if (st == ENGRAM_OK) st = engram_take_options(&o, sizeof o, options, err);
    if (st == ENGRAM_OK && o.space && (*o.space == '\0' || !engram_utf8_valid(o.space)))
        st = engram_fail(err, ENGRAM_ERR_INVALID, "a space's name must be UTF-8, and not empty");
    if (st == ENGRAM_OK)
        st = fd >= 0 ? engram_parcel_of_upload(fd, name, &parcel, err)
                     : engram_parcel_open(name, o.max_bytes, &memory->observer, &parcel, err);
    if (st == ENGRAM_OK) st = import(memory, &parcel, &o, err);
    engram_parcel_close(&parcel);
    return engram_leave(memory, st, st == ENGRAM_OK ? tally : NULL);
}

engram_status engram_import(engram *memory, const char *path, const engram_import_options *options,
                            engram_tally *tally, engram_error *err)
{
    return import_from(memory, -1, path, options, tally, err);
}

engram_status engram_import_upload(engram *memory, int fd, const char *name,
                                   const engram_import_options *options, engram_tally *tally,
                                   engram_error *err)
{
    return import_from(memory, fd, name, options, tally, err);
}
