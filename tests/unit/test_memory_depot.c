/* The depot, with made-up KV in which every row depends on all the tokens up to its own. */
#include "support.h"

#include "base/number.h"
#include "memory/depot.h"

#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_TOKENS = 700, N_PROMPTS = 40, WINDOW = 9, ROW = 8, N_LAYERS = 2 };
enum { ATTENDS = 1 << ENGRAM_FULL, SLIDES = 1 << ENGRAM_WINDOW, RECURS = 1 << ENGRAM_RECURRENT };

typedef struct {
    engram_token tokens[MAX_TOKENS];
    size_t n;
} prompt;

typedef struct {
    const char *folder;
    engram *memory;
    engram_depot *depot;
    unsigned banks; /* 0 for files that cannot be read */
    engram_form form;
} rig;

static void fill_bank(const engram_bank *bank, const prompt *p)
{
    uint64_t history = 0;
    for (size_t at = 0; at < engram_bank_end(bank); at++) {
        history += (uint64_t)p->tokens[at];
        history = engram_random(&history);
        for (size_t i = 0; at >= bank->first_position && i < (size_t)2 * N_LAYERS; i++)
            engram_bank_put(bank, i % 2, i / 2, at, &(uint64_t){history + i});
    }
}

/* What a server would save after the first n tokens. */
static engram_buffer file_of(const rig *r, const prompt *p, size_t n)
{
    engram_buffer file = {0};
    engram_image image = {{.n_streams = 2, .transposed = true}};
    size_t firsts[] = {0, n - engram_min(n, WINDOW), n - 1};
    unsigned banks = r->banks ? r->banks : ATTENDS;
    for (engram_bank_kind kind = 0; kind < ENGRAM_N_BANKS; kind++) {
        if (!(banks >> kind & 1)) continue;
        engram_bank *bank = &image.banks[kind];
        *bank = (engram_bank){
            {2, N_LAYERS, kind == ENGRAM_RECURRENT ? 4 : 0}, firsts[kind], n - firsts[kind]};
        for (size_t i = 0; i < (size_t)2 * N_LAYERS; i++)
            bank->shape.rows[i % 2][i / 2] = (engram_row_format){ENGRAM_TYPE_F16, ROW};
    }
    assert_ok(engram_image_lay_out(&image, p->tokens, &test_error));
    for (engram_bank_kind kind = 0; kind < ENGRAM_N_BANKS; kind++) fill_bank(&image.banks[kind], p);
    engram_slot_put_header(&file, r->banks ? 3 : 99, p->tokens, n);
    engram_buffer_put(&file, image.bytes + ENGRAM_IMAGE_HEADER_SIZE,
                      image.size - ENGRAM_IMAGE_HEADER_SIZE);
    engram_image_free(&image);
    return file;
}

static void open_rig(rig *r, const char *folder, unsigned banks)
{
    *r = (rig){.folder = folder, .banks = banks};
    engram_options options = {.size = sizeof options, .store = folder, .n_threads = 1};
    assert_ok(engram_open(&options, &r->memory, &test_error));
    assert_ok(engram_depot_open(r->memory, NULL, &r->depot, &test_error));
    engram_buffer probe = file_of(r, &(prompt){{1, 2, 3}}, 3);
    assert_ok(engram_form_learn(&r->form, &(engram_digest){{7}},
                                (engram_mapping){probe.data, probe.size}, &test_error));
    assert_int_equal(r->form.is_known, banks != 0);
    r->form.style.blank = false;
    engram_buffer_free(&probe);
}

static void close_rig(rig *r)
{
    engram_depot_close(r->depot);
    engram_close(r->memory);
}

static uint64_t put(const rig *r, const prompt *p, size_t n, engram_role role)
{
    engram_buffer file = file_of(r, p, n);
    engram_deposit deposit = {{file.data, file.size}, {p->tokens, n}, role, 1};
    uint64_t n_written = 0;
    assert_ok(engram_depot_put(r->depot, &r->form, &deposit, &n_written, &test_error));
    engram_buffer_free(&file);
    return n_written;
}

/* How many tokens come back, and they do so byte for byte. */
static size_t restore(const rig *r, const prompt *p, size_t n)
{
    engram_found found = {0};
    engram_buffer got = {0};
    int fd = -1;
    assert_ok(engram_file_nameless(r->folder, &fd, &test_error));
    for (engram_status st = ENGRAM_ERR_CORRUPT; st == ENGRAM_ERR_CORRUPT; n = found.n_tokens) {
        assert_ok(
            engram_depot_find(r->depot, &r->form, (engram_run){p->tokens, n}, &found, &test_error));
        st = found.n_tokens
                 ? engram_depot_fetch(r->depot, &r->form, p->tokens, &found, fd, "", NULL)
                 : ENGRAM_OK;
    }
    if (n > 0) {
        engram_buffer want = file_of(r, p, n);
        lseek(fd, 0, SEEK_SET);
        assert_ok(engram_fd_read(fd, "", SIZE_MAX, &got, &test_error));
        require(got.size == want.size && memcmp(got.data, want.data, want.size) == 0);
        require(found.cost_ms > (double)n - 0.01 && found.cost_ms < (double)n + 0.01);
        engram_buffer_free(&want);
    }
    close(fd);
    engram_buffer_free(&got);
    engram_buffer_free(&found.parts);
    return n;
}

/* Some of another, and then tokens of its own. With so few kinds, chance makes more agree. */
static prompt branch_from(const prompt *other, uint64_t *seed)
{
    prompt p = *other;
    size_t n_kept = engram_random(seed) % 3 ? other->n : engram_random(seed) % (other->n + 1);
    if (engram_random(seed) % 8 == 0) n_kept -= n_kept % 256;
    p.n = engram_min(n_kept + 1 + engram_random(seed) % 200, MAX_TOKENS);
    for (size_t i = n_kept; i < p.n; i++)
        p.tokens[i] = (engram_token)(engram_random(seed) % 3 * 255);
    return p;
}

static size_t most_stored(const prompt *stored, size_t n_stored, const prompt *p, bool whole_only)
{
    size_t most = 0;
    for (const prompt *s = stored; s < stored + n_stored; s++) {
        size_t n = 0;
        while (n < engram_min(s->n, p->n) && s->tokens[n] == p->tokens[n]) n++;
        if (!whole_only || n == s->n) most = engram_max(most, n);
    }
    return most;
}

static void the_longest_stored_start_comes_back(void **state)
{
    static const unsigned models[] = {ATTENDS, ATTENDS | SLIDES, ATTENDS | SLIDES | RECURS, RECURS,
                                      0};
    static prompt stored[N_PROMPTS];
    for (size_t m = 0; m < ENGRAM_COUNT(models); m++) {
        rig r;
        uint64_t seed = m;
        open_rig(&r, *state, models[m]);
        for (size_t i = 0; i < N_PROMPTS; i++) {
            const prompt *p = &stored[i];
            stored[i] = branch_from(i ? &stored[engram_random(&seed) % i] : &(prompt){0}, &seed);
            size_t n_had = most_stored(stored, i, p, models[m] != ATTENDS);
            assert_int_equal(restore(&r, p, p->n), n_had);
            uint64_t n_written = put(&r, p, p->n, ENGRAM_LANDMARK);
            size_t n_new = (p->n - n_had) * 2 * N_LAYERS * ROW;
            if (models[m] == ATTENDS) assert_in_range(n_written, n_new, n_new + (n_new ? 200 : 0));
            assert_int_equal(restore(&r, p, p->n), p->n);
        }
        close_rig(&r);
    }
}

static void the_latest_is_the_last_that_was_put(void **state)
{
    rig r;
    uint64_t seed = 1;
    prompt first = {0}, second;
    open_rig(&r, *state, ATTENDS);
    while (first.n < 300) first = branch_from(&first, &seed);
    second = first;
    second.tokens[280]++;
    for (size_t i = 0; i < 3; i++) {
        const prompt *p = i == 1 ? &second : &first;
        engram_buffer latest = {0};
        put(&r, p, p->n, ENGRAM_REPLY);
        assert_ok(engram_depot_latest(r.depot, &r.form, &latest, &test_error));
        require(engram_n_tokens(&latest) == p->n &&
                memcmp(latest.data, p->tokens, latest.size) == 0);
        engram_buffer_free(&latest);
    }
    close_rig(&r);
}

static prompt counting(void)
{
    prompt p = {.n = MAX_TOKENS};
    for (size_t i = 0; i < p.n; i++) p.tokens[i] = (engram_token)i;
    return p;
}

static void a_conversation_keeps_its_landmark_and_two_turns(void **state)
{
    rig r;
    prompt p = counting(), rewritten = p;
    open_rig(&r, *state, ATTENDS | SLIDES | RECURS);
    put(&r, &p, 50, ENGRAM_LANDMARK);
    for (size_t turn = 100; turn <= 400; turn += 100) {
        put(&r, &p, turn, ENGRAM_TURN);
        put(&r, &p, turn + 20, ENGRAM_REPLY);
        rewritten = p;
        rewritten.tokens[turn + 5] = 0;
        put(&r, &rewritten, turn + 30, ENGRAM_REPLY);
    }
    static const size_t asked[] = {299, 310, 399, 419, 700}, found[] = {50, 300, 320, 400, 420};
    for (size_t i = 0; i < ENGRAM_COUNT(asked); i++)
        assert_int_equal(restore(&r, &p, asked[i]), found[i]);
    assert_int_equal(restore(&r, &rewritten, 700), 430);
    rewritten = p;
    rewritten.tokens[205] = 0;
    assert_int_equal(restore(&r, &rewritten, 700), 50);

    rewritten = p;
    rewritten.tokens[406] = 0;
    put(&r, &rewritten, 410, ENGRAM_REPLY); /* a third to the last turn */
    assert_int_equal(restore(&r, &rewritten, 700), 410);
    assert_int_equal(restore(&r, &p, 700), 400);
    close_rig(&r);
}

static void any_lost_slice_is_left_out_and_then_stored_again(void **state)
{
    static const size_t ends[] = {100, 200, 256, 300, 400};
    rig r;
    prompt p = counting();
    glob_t files;
    open_rig(&r, *state, ATTENDS);
    for (size_t i = 0; i < ENGRAM_COUNT(ends); i++) put(&r, &p, ends[i], ENGRAM_REPLY);
    require(glob(test_path(*state, "kv/*/*"), 0, NULL, &files) == 0);
    assert_int_equal(files.gl_pathc, ENGRAM_COUNT(ends));

    for (size_t i = 0; i < 2 * files.gl_pathc; i++) {
        require(truncate(files.gl_pathv[i / 2], 60) == 0);
        if (i % 2) assert_ok(engram_gc(r.memory, NULL, &test_error));
        assert_in_range(restore(&r, &p, 400), 0, 300);
        for (size_t j = 0; j < ENGRAM_COUNT(ends); j++) put(&r, &p, ends[j], ENGRAM_REPLY);
        assert_int_equal(restore(&r, &p, 400), 400);
    }
    globfree(&files);
    close_rig(&r);
}

/* The store has one conversation from each of these servers, and must go on finding them. */
static void a_golden_store_is_restored(void **state)
{
    static const unsigned models[] = {ATTENDS | SLIDES | RECURS, 0};
    prompt p = counting();
    char *copy = engram_format("cp -R '%s/store-v5/.' '%s'", GOLDEN_DIR, (char *)*state);
    require(copy && system(copy) == 0); /* NOLINT(cert-env33-c) */
    free(copy);
    for (size_t m = 0; m < ENGRAM_COUNT(models); m++) {
        rig r;
        open_rig(&r, *state, models[m]);
        assert_int_equal(restore(&r, &p, 269), 40);
        assert_int_equal(restore(&r, &p, 700), 270);
        close_rig(&r);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test_in_folder(the_longest_stored_start_comes_back),
        test_in_folder(the_latest_is_the_last_that_was_put),
        test_in_folder(a_conversation_keeps_its_landmark_and_two_turns),
        test_in_folder(any_lost_slice_is_left_out_and_then_stored_again),
        test_in_folder(a_golden_store_is_restored),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
