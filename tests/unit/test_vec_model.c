/* Random changes to an index, beside a plain array that has the same ones made to it. */
#include "vec_support.h"

enum { DIM = 24, N_KEYS = 2400, N_VECTORS = 4096, N_STEPS = 195, N_PROBED = 6 };

typedef struct {
    size_t vectors[N_KEYS]; /* 1 + the number of a key's vector; 0 if it is not in the index */
    size_t n_live;
} model;

typedef struct {
    engram_vec_options options;
    engram_vec *index;
    const char *folder;
    float *vectors;
    model now, saved;
    uint64_t seed;
    size_t n_seen, n_seen_right, n_steps_fitted, n_steps_empty;
} run;

/* Ids come from both ends of their range, and some differ only in their upper half. */
static uint64_t id_of(size_t key)
{
    const uint64_t ids[] = {key / 3, UINT64_MAX - key / 3, (uint64_t)(key / 3 + 1) << 32};
    return ids[key % 3];
}

static size_t key_of(uint64_t id)
{
    if (id < N_KEYS) return id * 3;
    return id > UINT64_MAX - N_KEYS ? (UINT64_MAX - id) * 3 + 1 : (id >> 32) * 3 - 1;
}

static size_t below(run *r, size_t n)
{
    return engram_random(&r->seed) % n;
}

static size_t pick(run *r, const model *m, bool live)
{
    size_t key = below(r, N_KEYS);
    while ((m->vectors[key] != 0) != live) key = (key + 1) % N_KEYS;
    return key;
}

static const float *vector_of(const run *r, const model *m, size_t key)
{
    return r->vectors + (m->vectors[key] - 1) * DIM;
}

/* A spoilt call has one bad row, at its end. */
static void add(run *r, size_t n, bool spoilt)
{
    static float rows[N_KEYS * DIM];
    static uint64_t ids[N_KEYS];
    model next = r->now;
    n = engram_min(n, N_KEYS - next.n_live);
    for (size_t i = 0; i < n; i++, next.n_live++) {
        size_t key = pick(r, &next, false);
        next.vectors[key] = 1 + below(r, N_VECTORS);
        ids[i] = id_of(key);
        memcpy(rows + i * DIM, vector_of(r, &next, key), DIM * sizeof *rows);
    }
    engram_vec_add_options o = {.size = sizeof o, .defer = below(r, 4) == 0};
    if (!spoilt || n < 2) {
        assert_ok(engram_vec_add(r->index, rows, n, DIM, ids, &o, &test_error));
        r->now = next;
        return;
    }
    if (below(r, 2))
        rows[n * DIM - 1] = NAN;
    else
        ids[n - 1] = r->now.n_live > 0 ? id_of(pick(r, &r->now, true)) : ids[0];
    assert_fails(engram_vec_add(r->index, rows, n, DIM, ids, &o, &test_error), ENGRAM_ERR_INVALID,
                 "row ");
}

static void remove_some(run *r, size_t n, bool spoilt)
{
    static uint64_t ids[N_KEYS + 1];
    model next = r->now;
    n = engram_min(n, next.n_live);
    for (size_t i = 0; i < n; i++, next.n_live--) {
        size_t key = pick(r, &next, true);
        next.vectors[key] = 0;
        ids[i] = id_of(key);
    }
    ids[n] = N_KEYS;
    assert_int_equal(engram_vec_remove(r->index, ids, n + spoilt, &test_error),
                     spoilt ? ENGRAM_ERR_NOT_FOUND : ENGRAM_OK);
    if (!spoilt) r->now = next;
}

static void save(run *r)
{
    vec_save(r->index, test_path(r->folder, "a"));
    r->saved = r->now;
}

static void reopen(run *r)
{
    engram_vec_close(r->index);
    r->index = vec_open(test_path(r->folder, "a"));
    r->now = r->saved;
}

static void save_and_reopen(run *r)
{
    save(r);
    vec_answers before = vec_ask(r->index, r->vectors, N_PROBED, 10);
    reopen(r);
    vec_answers after = vec_ask(r->index, r->vectors, N_PROBED, 10);
    assert_true(vec_same(&before, &after));
}

/* The index holds just the model's ids, each with its own vector. */
static void check_rows(run *r)
{
    const float *query = r->vectors + below(r, N_VECTORS) * DIM;
    const double tolerances[] = {0.15, 0.01, 1e-6};
    vec_answers all = vec_ask(r->index, query, 1, N_KEYS);
    assert_int_equal(all.n_found, r->now.n_live);
    bool seen[N_KEYS] = {0};
    for (size_t i = 0; i < all.n_found; i++) {
        size_t key = key_of(all.ids[i]);
        require(key < N_KEYS && id_of(key) == all.ids[i] && r->now.vectors[key] && !seen[key]);
        seen[key] = true;
        double exact = vec_measure(ENGRAM_VEC_COSINE, vector_of(r, &r->now, key), query, DIM);
        assert_true(fabs(all.scores[i] - exact) <= tolerances[r->options.rerank]);
    }
}

/* The method leads to them too. */
static void check_method(run *r)
{
    for (size_t i = 0; r->now.n_live > 0 && i < N_PROBED; i++) {
        size_t key = pick(r, &r->now, true);
        vec_answers found = vec_ask(r->index, vector_of(r, &r->now, key), 1, 1);
        size_t vector = r->now.vectors[key_of(found.ids[0])];
        require(found.n_found == 1 && vector != 0);
        r->n_seen++;
        r->n_seen_right += vector == r->now.vectors[key];
    }
}

/* Changes push the number of rows towards a goal, and then to and fro about it. */
static void step(run *r, size_t goal)
{
    size_t n_live = r->now.n_live, gap = n_live < goal ? goal - n_live : n_live - goal;
    size_t n = below(r, 2) ? 1 + below(r, 5) : 1 + gap / 2 + below(r, gap + 1) / 2;
    switch (below(r, 12)) {
    case 0: add(r, n + 1, true); break;
    case 1: remove_some(r, n, true); break;
    case 2: save(r); break;
    case 3: save_and_reopen(r); break;
    case 4:
        if (below(r, 4) == 0) reopen(r);
        if (below(r, 3) == 0) vec_save(r->index, test_path(r->folder, "copy"));
        if (below(r, 2) == 0) assert_ok(engram_vec_optimise(r->index, &test_error));
        break;
    default: (n_live < goal ? add : remove_some)(r, goal == 0 ? N_KEYS : n, false);
    }
    engram_vec_info info = vec_describe(r->index);
    assert_int_equal(info.n_rows, r->now.n_live);
    r->n_steps_fitted += info.in_use == r->options.method;
    r->n_steps_empty += info.n_rows == 0;
    check_rows(r);
    check_method(r);
}

static void live(const char *folder, engram_vec_options options, uint64_t seed)
{
    /* Among the early rows, past them, past fitting and fitting again, and back to nothing. */
    const size_t goals[] = {6, 0, 120, 255, 300, 1100, 1150, 2300, 1500, 900, 0, 40, 1200};
    run r = {options, .folder = folder, .seed = seed};
    r.vectors = vec_draw((vec_source){.dim = DIM, .rank = 12}, N_VECTORS, seed);
    r.index = vec_build(options, NULL, 0, DIM);
    save(&r);
    for (size_t i = 0; i < N_STEPS; i++) step(&r, goals[i * ENGRAM_COUNT(goals) / N_STEPS]);
    require_that(r.n_seen_right >= r.n_seen * 99 / 100, "method %d: %zu of %zu found themselves",
                 options.method, r.n_seen_right, r.n_seen);
    assert_true(r.n_steps_fitted > N_STEPS / 8 && r.n_steps_empty > 0);
    engram_vec_close(r.index);
    free(r.vectors);
}

static void an_index_follows_its_model(void **state)
{
    for (engram_vec_method method = ENGRAM_VEC_SCAN; method <= ENGRAM_VEC_HNSW; method++) {
        for (engram_vec_rerank rerank = 0; rerank <= ENGRAM_VEC_RERANK_FLOAT; rerank++) {
            engram_vec_options o = {.method = method, .rerank = rerank};
            o.lane = (engram_vec_lane)(method % 2 != rerank % 2);
            live(*state, o, 3U * method + rerank);
        }
    }
}

static void ids_are_numbered_on_from_the_largest_ever_held(void **state)
{
    float *rows = vec_draw((vec_source){DIM}, 2000, 1);
    for (size_t n = 1; n <= 2000; n *= 2000) { /* rewritten, and appended to */
        engram_vec *index = vec_build((engram_vec_options){0}, rows + DIM, n - 1, DIM);
        vec_save(index, test_path(*state, "a"));
        vec_add(index, rows, 1, (uint64_t[]){5000});
        vec_remove_range(index, 5000, 1);
        vec_save(index, test_path(*state, "a"));
        engram_vec_close(index);

        index = vec_open(test_path(*state, "a"));
        assert_int_equal(vec_describe(index).next_id, 5001);
        vec_add(index, rows, 1, NULL);
        assert_int_equal(vec_ask(index, rows, 1, 1).ids[0], 5001);

        vec_add(index, rows, 1, (uint64_t[]){UINT64_MAX});
        assert_fails(engram_vec_add(index, rows, 1, DIM, NULL, NULL, &test_error), ENGRAM_ERR_LIMIT,
                     "no ids are left");
        vec_add(index, rows, 1, (uint64_t[]){5000});
        engram_vec_close(index);
    }
    free(rows);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test_in_folder(an_index_follows_its_model),
        test_in_folder(ids_are_numbered_on_from_the_largest_ever_held),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
