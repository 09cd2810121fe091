/* The catalogue of cold objects.
 *
 * An object's row is written before the object, and removed after it, and no transaction waits for
 * a vault. So an object without a row is litter, and one that could not be removed is not
 * forgotten. Each change here is made inside the caller's transaction. */
#ifndef ENGRAM_STORE_COLD_H
#define ENGRAM_STORE_COLD_H

#include "store/warm.h"

/* The place of the folder that is inside the store. Any other is an absolute path or in S3. */
#define ENGRAM_OWN_PLACE "cold"

/* As the catalogue numbers them. An announced object is on its way. */
typedef enum { ENGRAM_COLD_STORED, ENGRAM_COLD_ANNOUNCED, ENGRAM_COLD_CONDEMNED } engram_cold_state;

typedef struct {
    char text[2 * sizeof(engram_hex)];
} engram_cold_name;

typedef struct {
    engram_cold_name name; /* empty if there is no such object */
    uint64_t n_bytes;
    double cost_ms;
    engram_digest key, passage; /* of the KV in it */
} engram_cold_object;

/* Whether a store's folder followed by `rest` is an object in its own place. */
bool engram_cold_is_path(const char *rest);

/* ---- Going cold ---- */

/* Records that an object is on its way, unless the block has been used or removed meanwhile. */
engram_status engram_cold_announce(engram_store *store, const engram_warm_block *block,
                                   const char *place, const engram_cold_object *object,
                                   bool *wanted, engram_error *err);

/* The same for a copy of another store's object, unless this store lacks its passage. */
engram_status engram_cold_announce_copy(engram_store *store, const char *place,
                                        const engram_cold_object *object, bool *wanted,
                                        engram_error *err);

/* Makes it the one object of its KV, unless it has been condemned meanwhile. */
engram_status engram_cold_confirm(engram_store *store, const char *place,
                                  const engram_cold_object *object, bool *wanted,
                                  engram_error *err);

/* ---- Staying cold ---- */

/* The stored object for a passage's KV, whose place is appended. */
engram_status engram_cold_find(engram_store *store, const engram_digest *passage,
                               const engram_digest *key, engram_cold_object *out,
                               engram_buffer *place, engram_error *err);

engram_status engram_cold_use(engram_store *store, const engram_cold_name *name, engram_error *err);

/* Appends an engram_cold_object for each that is stored in a place. */
engram_status engram_cold_list(engram_store *store, const char *place, engram_buffer *objects,
                               engram_error *err);

/* Replaces a place with the next in order that has objects in a state, or with nothing. */
engram_status engram_cold_next_place(engram_store *store, engram_cold_state state,
                                     engram_buffer *place, engram_error *err);

/* Fills in the counts of all places' objects. */
engram_status engram_cold_count(engram_store *store, engram_stats *stats, engram_error *err);

/* ---- Leaving ---- */

typedef struct {
    int64_t used_before;      /* stored objects that were last used before this are due */
    int64_t announced_before; /* as are those whose writers have had until now */
    const char *place;        /* in which the least recently used are due past the budget */
    uint64_t budget;
} engram_cold_limits;

engram_status engram_cold_exceeds(engram_store *store, const engram_cold_limits *limits, bool *out,
                                  engram_error *err);

/* Each of these condemns objects: they are no longer used, and are to be removed. */
engram_status engram_cold_expire(engram_store *store, const engram_cold_limits *limits,
                                 engram_error *err);
engram_status engram_cold_condemn(engram_store *store, const engram_cold_name *name,
                                  engram_error *err);
engram_status engram_cold_condemn_announced(engram_store *store, const char *place,
                                            engram_error *err);

/* The same, but only if the object has no row. */
engram_status engram_cold_condemn_stray(engram_store *store, const char *place,
                                        const engram_cold_object *object, engram_error *err);

/* Appends an engram_cold_object for each of up to `most` that are condemned in a place. */
engram_status engram_cold_list_condemned(engram_store *store, const char *place, size_t most,
                                         engram_buffer *objects, engram_error *err);

/* For an object that has been removed. */
engram_status engram_cold_strike_off(engram_store *store, const engram_cold_name *name,
                                     engram_error *err);

#endif
