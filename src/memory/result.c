#include "memory/result.h"

#include "store/pages.h"
#include "text/pages.h"

#include <stdlib.h>
#include <string.h>

/* The public part comes first in both, so a pointer to it is a pointer to the whole. */
typedef struct {
    engram_result public;
    engram_buffer hits, answer;
} whole_result;

typedef struct {
    engram_hit public;
    engram_digest digest;
    engram_hit_order place;
    void *notes;
    char strings[];
} whole_hit;

engram_result *engram_result_create(void)
{
    whole_result *whole = calloc(1, sizeof *whole);
    return (engram_result *)whole;
}

static void free_hit(const engram_hit *hit)
{
    whole_hit *whole = (whole_hit *)hit;
    free(whole->notes);
    free(whole);
}

void engram_result_free(engram_result *result)
{
    if (!result) return;
    whole_result *whole = (whole_result *)result;
    for (size_t i = 0; i < result->n_hits; i++) free_hit(result->hits[i]);
    engram_buffer_free(&whole->hits);
    engram_buffer_free(&whole->answer);
    free(whole);
}

engram_status engram_result_add(engram_result *result, const engram_stored_passage *passage,
                                double score, engram_error *err)
{
    const char *from[] = {passage->name, passage->space, passage->title, passage->metadata,
                          passage->text};
    size_t size = sizeof(whole_hit);
    for (size_t i = 0; i < ENGRAM_COUNT(from); i++) size += strlen(from[i]) + 1;

    engram_buffer *hits = &((whole_result *)result)->hits;
    whole_hit *hit = malloc(size);
    engram_hit **slot = hit ? engram_buffer_extend(hits, sizeof(engram_hit *)) : NULL;
    if (!slot) {
        free(hit);
        return engram_fail_nomem(err);
    }

    engram_hit *h = *slot = &hit->public;
    *h = (engram_hit){
        .first_line = passage->first_line, .last_line = passage->last_line, .score = score};
    hit->digest = passage->digest;
    hit->place = (engram_hit_order){passage->document, passage->ordinal};
    hit->notes = NULL;
    const char **to[] = {&h->id, &h->space, &h->title, &h->metadata, &h->text};
    char *next = hit->strings;
    for (size_t i = 0; i < ENGRAM_COUNT(from); i++) {
        *to[i] = next;
        next = stpcpy(next, from[i]) + 1;
    }
    result->hits = hits->data;
    result->n_hits++;
    return ENGRAM_OK;
}

engram_status engram_result_paginate(engram_result *result, engram_store *store,
                                     const engram_stored_passage *passage, engram_error *err)
{
    if (!engram_has_pages(passage->metadata)) return ENGRAM_OK;
    engram_hit *hit = &((whole_hit *)result->hits[result->n_hits - 1])->public;
    uint64_t n_before = 0;
    engram_status st = engram_store_pages_before(store, passage, &n_before, err);
    engram_find_pages(hit->text, n_before, &hit->first_page, &hit->last_page);
    return st;
}

void *engram_result_annotate(engram_result *result, size_t size, engram_hit **hit)
{
    whole_hit *whole = (whole_hit *)result->hits[result->n_hits - 1];
    *hit = &whole->public;
    whole->notes = calloc(1, size);
    return whole->notes;
}

const engram_digest *engram_hit_digest(const engram_hit *hit)
{
    return &((const whole_hit *)hit)->digest;
}

engram_hit_order engram_hit_place(const engram_hit *hit)
{
    return ((const whole_hit *)hit)->place;
}

bool engram_result_repeats(const engram_result *result, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (engram_digest_equal(engram_hit_digest(result->hits[i]),
                                engram_hit_digest(result->hits[index])))
            return true;
    return false;
}

void engram_result_reverse(engram_result *result)
{
    engram_hit **hits = ((whole_result *)result)->hits.data;
    for (size_t i = 0, j = result->n_hits; i + 1 < j--; i++) {
        engram_hit *held = hits[i];
        hits[i] = hits[j];
        hits[j] = held;
    }
}

static int compare_places(const void *a, const void *b)
{
    engram_hit_order left = engram_hit_place(*(engram_hit *const *)a);
    engram_hit_order right = engram_hit_place(*(engram_hit *const *)b);
    if (left.document != right.document) return left.document > right.document ? 1 : -1;
    return (left.ordinal > right.ordinal) - (left.ordinal < right.ordinal);
}

void engram_result_sort_by_place(engram_result *result)
{
    if (result->n_hits > 1)
        qsort(((whole_result *)result)->hits.data, result->n_hits, sizeof(engram_hit *),
              compare_places);
}

void engram_result_move_to_end(engram_result *result, size_t index)
{
    engram_hit **hits = ((whole_result *)result)->hits.data;
    engram_hit *moved = hits[index];
    for (size_t i = index + 1; i < result->n_hits; i++) hits[i - 1] = hits[i];
    hits[result->n_hits - 1] = moved;
}

engram_status engram_result_absorb(engram_result *result, engram_result *other, engram_error *err)
{
    engram_buffer *hits = &((whole_result *)result)->hits;
    engram_buffer_put(hits, (const void *)other->hits, other->n_hits * sizeof(engram_hit *));
    if (hits->failed) return engram_fail_nomem(err);
    engram_result both = other->probability >= result->probability ? *other : *result;
    both.hits = hits->data;
    both.n_hits = result->n_hits + other->n_hits;
    both.search_ms = result->search_ms + other->search_ms;
    both.query_ms = result->query_ms + other->query_ms;
    *result = both;
    other->n_hits = 0;
    return ENGRAM_OK;
}

void engram_result_remove(engram_result *result, size_t index)
{
    engram_buffer *list = &((whole_result *)result)->hits;
    engram_result_move_to_end(result, index);
    free_hit(result->hits[--result->n_hits]);
    engram_buffer_truncate(list, result->n_hits * sizeof(engram_hit *));
}

void engram_result_take_reply(engram_result *result, engram_reply *reply, double searched)
{
    whole_result *whole = (whole_result *)result;
    whole->answer = reply->text;
    reply->text = (engram_buffer){0};
    result->answer = engram_buffer_text(&whole->answer);
    result->truncated = reply->truncated;
    result->n_generated = (uint32_t)reply->n_tokens;
    result->first_token_ms = reply->first_token_at - searched;
}
