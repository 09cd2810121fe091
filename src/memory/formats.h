/* The kinds of file that import, export and inspect know. Each is a format_*.c, and a row in the
 * table of formats.c. */
#ifndef ENGRAM_MEMORY_FORMATS_H
#define ENGRAM_MEMORY_FORMATS_H

#include "base/draft.h"
#include "memory/handle.h"
#include "memory/parcel.h"

#include <jansson.h>

/* The options that only some formats heed, as bits. Giving one to another format is an error. */
enum {
    ENGRAM_TAKES_DOCUMENT = 1, /* may be given one */
    ENGRAM_NEEDS_DOCUMENT = 2, /* must be, since it holds just one; an import may name that too */
    ENGRAM_TAKES_CACHES = 4,   /* keys and kv */
    ENGRAM_TAKES_INT8 = 8,
    ENGRAM_TAKES_DIALECT = 16 /* slot_version, n_streams and transposed */
};

typedef struct {
    const char *name; /* as --format and inspect spell it */
    unsigned options;

    /* From a file's first n bytes, however few. NULL for the format that is a folder. */
    bool (*recognise)(const void *bytes, size_t n);

    /* Checks the whole file, and makes an object of facts about it, or NULL if out of memory. The
     * caller names the file in any error. */
    engram_status (*describe)(const engram_parcel *parcel, json_t **facts, engram_error *err);

    /* All or nothing. The store may not be open, or exist; options->space is as it was given. It
     * counts in the handle's tally, and the caller names the file in any error. */
    engram_status (*import)(engram *memory, const engram_parcel *parcel,
                            const engram_import_options *options, engram_error *err);

    /* NULL if the format is only read. The store is open, and no transaction is. */
    engram_status (*export)(engram *memory, const engram_export_options *options, engram_draft *out,
                            engram_error *err);
} engram_file_format;

extern const engram_file_format engram_format_slot, engram_format_fingerprints;
extern const engram_file_format engram_format_bundle, engram_format_certificate,
    engram_format_paper, engram_format_egr1, engram_format_kv_tensors, engram_format_kv_folder;

/* Having none is an error that says what is read, or written. */
engram_status engram_format_of(const engram_parcel *parcel, const engram_file_format **out,
                               engram_error *err);
engram_status engram_format_to_write(const char *name, const engram_file_format **out,
                                     engram_error *err);

/* Whether a name is a URL, or that of a folder or of a file other than a model's; or a missing
 * .eng. */
bool engram_names_parcel(const char *name);

/* What `inspect` says of one: its "format", its "bytes", and the format's own facts. This needs no
 * store and no model. Release *out with json_decref(); it is NULL on failure. */
engram_status engram_describe(engram *memory, const char *name, uint64_t max_bytes, json_t **out,
                              engram_error *err);

/* The space that an import goes to. */
static inline const char *engram_import_space(const engram_import_options *options)
{
    return options->space ? options->space : "imported";
}

#endif
