#include "memory/explain.h"

#include "memory/prompt.h"
#include "memory/result.h"
#include "memory/wording.h"
#include "vec/best.h"

#include <stdlib.h>

enum { MAX_ATTENDED = 5 };

typedef struct {
    engram_part parts[ENGRAM_N_PARTS], attended[MAX_ATTENDED];
    engram_word words[MAX_ATTENDED];
} explanation;

/* The attention that each of a passage's tokens drew; NULL if it was not examined. */
static const float *find_drawn(const engram_ranking *r, int64_t passage, size_t *n_tokens)
{
    const engram_rack *rack = &r->shelf->keys;
    const int64_t *ids = rack->ids.data;
    const uint32_t *owners = rack->index.owners.data;
    const float *first = NULL;
    for (size_t i = 0; r->drawn && i < rack->index.owners.size / sizeof *owners; i++) {
        if (ids[owners[i]] != passage) continue;
        if (!first) first = r->drawn + i;
        ++*n_tokens;
    }
    return first;
}

/* A word's repeats count towards its first. Returns the sum for all. */
static float weigh_words(const engram_word *words, size_t n, const float *drawn,
                         engram_match *weights)
{
    float total = 0;
    for (size_t i = 0; i < n; i++) {
        size_t first = 0;
        while (strcmp(words[first].text, words[i].text) != 0) first++;
        weights[i].row = (uint32_t)i;
        for (size_t token = words[i].first; *words[i].text && token < words[i].end; token++) {
            weights[first].score += drawn[token];
            total += drawn[token];
        }
    }
    return total;
}

static engram_status pick_words(const engram_buffer *list, const float *drawn, explanation *e,
                                size_t *n_picked, engram_error *err)
{
    const engram_word *words = list->data;
    if (!words) return ENGRAM_OK;
    size_t n = list->size / sizeof *words;
    engram_match *weights = calloc(n + 1, sizeof *weights);
    if (!weights) return engram_fail_nomem(err);
    float total = weigh_words(words, n, drawn, weights);
    n = engram_best_sort(weights, n, MAX_ATTENDED);
    for (size_t i = 0; i < n && weights[i].score > 0; *n_picked = ++i) {
        e->words[i] = words[weights[i].row];
        e->attended[i] = (engram_part){e->words[i].text, weights[i].score / total};
    }
    free(weights);
    return ENGRAM_OK;
}

static engram_status find_attended(engram *memory, const float *drawn, size_t n_tokens,
                                   engram_hit *hit, explanation *e, engram_error *err)
{
    engram_buffer tokens = {0}, words = {0};
    engram_engine *engine = NULL;
    engram_status st = engram_find_searcher(memory, &engine, err);
    if (st == ENGRAM_OK && engine->model)
        st = engram_prompt_tokens(engine->model, hit->title, hit->text, SIZE_MAX, &tokens, err);
    if (st == ENGRAM_OK && engram_n_tokens(&tokens) == n_tokens)
        st = engram_words_of(engine->model, engram_run_of(&tokens), &words, err);
    if (st == ENGRAM_OK) st = pick_words(&words, drawn, e, &hit->n_attended, err);
    engram_buffer_free(&tokens);
    engram_buffer_free(&words);
    return st;
}

engram_status engram_explain(engram *memory, const engram_ranking *ranking, size_t row,
                             engram_result *result, engram_error *err)
{
    engram_hit *hit = NULL;
    explanation *e = engram_result_annotate(result, sizeof *e, &hit);
    if (!e) return engram_fail_nomem(err);
    hit->parts = e->parts;
    hit->attended = e->attended;
    for (size_t kind = 0; kind < ENGRAM_N_PARTS; kind++) {
        const float *part = ranking->field.parts[kind];
        if (part && (kind < ENGRAM_N_SIGNALS || part[row] != 0))
            e->parts[hit->n_parts++] = (engram_part){engram_part_names[kind], part[row]};
    }
    size_t n_tokens = 0;
    const float *drawn = find_drawn(ranking, ranking->field.ids[row], &n_tokens);
    return drawn ? find_attended(memory, drawn, n_tokens, hit, e, err) : ENGRAM_OK;
}
