/* A bundle: documents, and perhaps what one model made of them. It is safetensors; docs/formats.md
 * specifies it. Neither writing nor reading holds more than an entry in memory. */
#ifndef ENGRAM_EXCHANGE_BUNDLE_H
#define ENGRAM_EXCHANGE_BUNDLE_H

#include "base/digest.h"
#include "base/draft.h"
#include "exchange/safetensors.h"

/* The tensors. The first is lines of JSON, and the others are named entries. */
typedef enum {
    ENGRAM_BUNDLE_DOCUMENTS,
    ENGRAM_BUNDLE_KEYS,
    ENGRAM_BUNDLE_VALUES,
    ENGRAM_BUNDLE_PRINTS,
    ENGRAM_BUNDLE_KV,
    ENGRAM_BUNDLE_CODEBOOKS,
    ENGRAM_BUNDLE_N_PARTS
} engram_bundle_part;

typedef struct {
    char model[256];        /* only to be shown */
    engram_digest identity; /* of the model and its opening */
    struct {
        engram_digest maker; /* of keys, values and prints: the profile, the lens and the space */
        uint64_t offset, size, checksum;
        uint64_t n_entries; /* not stored, but counted */
    } parts[ENGRAM_BUNDLE_N_PARTS];
} engram_bundle;

typedef struct {
    engram_digest name; /* of a passage or a codebook; a document has none */
    const void *bytes;  /* at any alignment */
    size_t size;
    uint64_t offset; /* in the file */
} engram_bundle_entry;

/* ---- bundle_write.c ---- */

typedef struct {
    engram_bundle bundle; /* the caller fills in the names */
    engram_draft *out;
    struct XXH3_state_s *hash;
} engram_bundle_writer;

/* End the writer, even on failure. */
engram_status engram_bundle_start(engram_bundle_writer *w, engram_draft *out, engram_error *err);

/* Parts come in order. A document's bytes end with their line. */
engram_status engram_bundle_put(engram_bundle_writer *w, engram_bundle_part part,
                                const engram_bundle_entry *entry, engram_error *err);

/* Writes the header, if `outcome` is ENGRAM_OK. Returns the first failure. */
engram_status engram_bundle_end(engram_bundle_writer *w, engram_status outcome, engram_error *err);

/* ---- bundle.c ---- */

/* A whole file. If it is `mapped`, its pages are let go once they have been read. */
typedef struct {
    const uint8_t *bytes;
    size_t size;
    bool mapped;
    engram_bundle bundle;
} engram_bundle_reader;

bool engram_bundle_recognise(const void *bytes, size_t n);

/* Fills in the bundle, and checks that its entries lie end to end. It has a document at least. */
engram_status engram_bundle_parse(engram_bundle_reader *r, engram_error *err);

/* Checks every tensor against its checksum. */
engram_status engram_bundle_verify(const engram_bundle_reader *r, const engram_observer *observer,
                                   engram_error *err);

/* Borrows the entry. A status other than ENGRAM_OK stops the visit, and is returned. */
typedef engram_status engram_bundle_fn(const engram_bundle_entry *entry, void *user,
                                       engram_error *err);

engram_status engram_bundle_each(const engram_bundle_reader *r, engram_bundle_part part,
                                 engram_bundle_fn *visit, void *user, engram_error *err);

/* ---- What the two share ---- */

#define ENGRAM_BUNDLE_FORMAT "engram-bundle"
#define ENGRAM_BUNDLE_VERSION "1"

typedef struct {
    const char *name;
    const char *maker; /* the key in the metadata; NULL if it has none */
} engram_bundle_tensor;

extern const engram_bundle_tensor engram_bundle_tensors[ENGRAM_BUNDLE_N_PARTS];

/* Of the model's name, the identity and the makers. */
engram_digest engram_bundle_checksum(const engram_bundle *bundle);

#endif
