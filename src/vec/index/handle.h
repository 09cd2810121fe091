/* The handle behind engram_vec.h.
 *
 * Calls that write hold `writer` throughout, and so may read anything. They do their work aside,
 * and shut searches out only for the moment that it takes to change what those read. */
#ifndef ENGRAM_VEC_INDEX_HANDLE_H
#define ENGRAM_VEC_INDEX_HANDLE_H

#include "vec/index/contents.h"
#include "vec/index/early.h"
#include "vec/index/home.h"
#include "vec/index/originals.h"

#include <pthread.h>

struct engram_vec {
    engram_settings settings;
    engram_crew crew;
    pthread_mutex_t writer;
    pthread_mutex_t turnstile; /* keeps a stream of searches from starving the writer */
    pthread_rwlock_t lock;

    /* What searches read. */
    engram_coder coder;
    engram_contents contents;
    engram_originals originals;

    engram_early early;
    _Atomic uint64_t next_id; /* stops at UINT64_MAX */
    engram_home home;

    /* What the file lacks. */
    bool is_rearranged;    /* everything */
    size_t n_saved;        /* the tail's rows from this one on */
    engram_buffer removed; /* the numbers of these rows, as uint32_t */
};

/* A handle without settings or contents. `options` receives this version's form of the caller's. */
engram_status engram_handle_new(const engram_vec_options *given, engram_vec_options *options,
                                engram_vec **out, engram_error *err);

void engram_handle_read(engram_vec *index);
void engram_handle_write(engram_vec *index);
void engram_handle_unlock(engram_vec *index);

/* Takes over new contents, and a new coder unless that is NULL, and frees the old. */
void engram_handle_replace(engram_vec *index, engram_contents *contents, engram_coder *coder);

/* Merges the contents, unless they are tidy. */
engram_status engram_handle_tidy(engram_vec *index, engram_error *err);

static inline void engram_handle_note_id(engram_vec *index, uint64_t id)
{
    if (id >= index->next_id) index->next_id = id + (id < UINT64_MAX);
}

#endif
