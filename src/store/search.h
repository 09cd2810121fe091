/* What a search needs from the catalogue: where words occur, and search keys. */
#ifndef ENGRAM_STORE_SEARCH_H
#define ENGRAM_STORE_SEARCH_H

#include "store/store.h"

/* The passages to search among. */
typedef struct {
    const char *space; /* NULL for all */
    const char *where; /* n_where times "KEY=VALUE", each with its NUL */
    size_t n_where;
    bool bars_hearsay; /* the replies and questions of conversations are not hits */
} engram_scope;

typedef struct {
    int64_t passage;
    float score;
} engram_scored;

typedef struct {
    int64_t passage;
    uint32_t term;   /* an index into the query's terms */
    uint32_t count;  /* of the term in the passage */
    uint32_t length; /* of the passage, in words */
} engram_posting;

typedef struct {
    engram_buffer list;  /* of engram_posting, in order of passage */
    uint64_t n_passages; /* in the scope; set only if the list is not empty */
    double mean_length;
} engram_postings;

/* Finds every occurrence in the scope of n_terms >= 1 words, which follow one another in `terms`,
 * each with its NUL. A word is only ever a word, whatever characters it holds. */
engram_status engram_store_match(engram_store *store, const engram_scope *scope, const char *terms,
                                 size_t n_terms, engram_postings *out, engram_error *err);

/* Appends each of the terms, which are followed by NULs, as the index stems it, and a NUL. */
engram_status engram_store_stem(engram_store *store, const engram_buffer *terms, engram_buffer *out,
                                engram_error *err);

/* `keys` is NULL for a passage that the reader has not read. */
typedef engram_status engram_keys_fn(int64_t passage, const engram_digest *digest, const void *keys,
                                     size_t size, void *user, engram_error *err);

/* Visits every passage of the scope, in order of id. */
engram_status engram_store_each_keys(engram_store *store, const engram_scope *scope, int64_t reader,
                                     engram_keys_fn *visit, void *user, engram_error *err);

typedef struct {
    int64_t id;
    uint64_t mark; /* part of its digest, since the id of a passage that has gone is used again */
    bool read;
} engram_listed_passage;

/* Appends an engram_listed_passage for every passage of the scope, in order of id. */
engram_status engram_store_list_passages(engram_store *store, const engram_scope *scope,
                                         int64_t reader, engram_buffer *out, engram_error *err);

/* About how many tokens the reader made of a passage, on average. */
engram_status engram_store_mean_tokens(engram_store *store, int64_t reader, size_t *out,
                                       engram_error *err);

/* Visits, in turn, those of n passages that the reader has read. */
engram_status engram_store_get_keys_of(engram_store *store, const int64_t *passages, size_t n,
                                       int64_t reader, engram_keys_fn *visit, void *user,
                                       engram_error *err);

static inline engram_status engram_store_get_keys(engram_store *store, int64_t passage,
                                                  int64_t reader, engram_keys_fn *visit, void *user,
                                                  engram_error *err)
{
    return engram_store_get_keys_of(store, &passage, 1, reader, visit, user, err);
}

/* Appends the int64_t ids of a document's passages, in order, if it is in the scope. */
engram_status engram_store_passages_of(engram_store *store, const engram_scope *scope,
                                       int64_t document, engram_buffer *out, engram_error *err);

/* Whether any model has left search keys. */
engram_status engram_store_has_keys(engram_store *store, bool *out, engram_error *err);

engram_status engram_store_scope_is_empty(engram_store *store, const engram_scope *scope, bool *out,
                                          engram_error *err);

#endif
