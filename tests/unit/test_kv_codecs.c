#include "support.h"
#include "synthetic_books.h"

#include "kv/codec_name.h"

#include <math.h>
#include <stdlib.h>

static const engram_digest key = {{1, 2, 3}};

/* Large and odd heads, latent attention, and every way of having RoPE or not. */
static const engram_geometry *awkward_geometry(void)
{
    static const engram_geometry geometry = {
        .n_layers = 5,
        .layers = {{2, 2, 96, 32, 0},
                   {4, 1, 576, 0, 1},
                   {1, 1, 256, 1024, 2},
                   {3, 3, 2, 6, 3},
                   {2, 2, 80, 70, 3}},
        .n_ropes = 4,
        .ropes = {{3, 0, true, 1.25F, {1, 0.1F, 0.01F}},
                  {2, 512, false, 1, {0.7F, 0.02F}},
                  {2, 100, true, 1, {0.3F, 0.001F}},
                  {0, 0, false, 1}},
    };
    return &geometry;
}

static engram_state gaussian_state(const engram_geometry *geometry, size_t n_tokens, float spread,
                                   uint64_t seed)
{
    engram_state state;
    assert_ok(engram_state_create(&state, geometry, n_tokens, seed % 2, &test_error));
    for (size_t layer = 0; layer < geometry->n_layers; layer++) {
        for (size_t i = 0; i < n_tokens * engram_key_width(&geometry->layers[layer]); i++)
            state.keys[layer][i] = engram_half_from_float(spread * test_gaussian(&seed));
        for (size_t i = 0; i < n_tokens * engram_value_width(&geometry->layers[layer]); i++)
            state.values[layer][i] = engram_half_from_float(spread * test_gaussian(&seed));
    }
    return state;
}

static engram_piece make_piece(const engram_codec *codec, const engram_state *from,
                               engram_buffer *bytes)
{
    engram_piece piece;
    assert_ok(engram_piece_encode(codec, from, &key, bytes, &test_error));
    assert_ok(engram_piece_open(codec, from->geometry, &key, bytes->data, bytes->size, &piece,
                                &test_error));
    return piece;
}

static void read_row(const engram_state *state, const engram_head *head, size_t token, double *row)
{
    for (size_t i = 0, at = head->index * head->dim; i < head->dim; i++, at++)
        row[i] =
            engram_half_to_float(head->of_keys ? engram_state_keys(state, head->layer, token)[at]
                                               : engram_state_value(state, head->layer, token, at));
}

/* From RoPE's definition, and not with a rotor. */
static void move_row(const engram_rope *rope, size_t shift, double *row)
{
    for (size_t j = 0; j < rope->n_pairs; j++) {
        double *x = row + rope->offset + (rope->split ? j : 2 * j);
        double *y = x + (rope->split ? rope->n_pairs : 1);
        double angle = (double)shift * rope->inv_freq[j], a = *x, b = *y;
        *x = a * cos(angle) - b * sin(angle);
        *y = a * sin(angle) + b * cos(angle);
    }
}

typedef struct {
    double mean, worst; /* of the heads' squared errors, as shares of their energy */
} errors;

static errors compare(const engram_state *from, const engram_state *to, size_t shift)
{
    const engram_geometry *geometry = from->geometry;
    engram_heads heads;
    errors out = {0};
    require(engram_heads_init(&heads, geometry));
    for (const engram_head *head = heads.all; head < heads.all + heads.n; head++) {
        double want[ENGRAM_MAX_HEAD_DIM] = {0}, got[ENGRAM_MAX_HEAD_DIM], error = 0, energy = 0;
        for (size_t token = 0; token < from->n_tokens; token++) {
            read_row(from, head, token, want);
            read_row(to, head, shift + token, got);
            if (head->of_keys)
                move_row(&geometry->ropes[geometry->layers[head->layer].rope], shift, want);
            for (size_t i = 0; i < head->dim; i++) {
                error += (got[i] - want[i]) * (got[i] - want[i]);
                energy += want[i] * want[i];
            }
        }
        out.mean += error / energy * (double)head->dim / (double)heads.n_channels;
        out.worst = fmax(out.worst, error / energy);
    }
    engram_heads_free(&heads);
    return out;
}

/* Puts the state after a few exact tokens, in both layouts, and gives the size of its piece. */
static errors round_trip(const engram_codec *codec, const engram_state *state, size_t *size)
{
    enum { SHIFT = 5 };
    engram_state opening = gaussian_state(state->geometry, SHIFT, 1, 2), spliced[2];
    engram_buffer bytes[2] = {0};
    engram_piece pieces[] = {make_piece(&engram_codec_exact, &opening, &bytes[0]),
                             make_piece(codec, state, &bytes[1])};
    errors found[2];
    for (uint32_t i = 0; i < 2; i++) {
        assert_ok(engram_splice(pieces, 2, state->geometry, i, 1 + i, &spliced[i], &test_error));
        assert_true(compare(&opening, &spliced[i], 0).worst == 0);
        found[i] = compare(state, &spliced[i], SHIFT);
        engram_state_free(&spliced[i]);
    }
    assert_true(found[0].mean == found[1].mean);
    *size = bytes[1].size;
    engram_buffer_free(&bytes[0]);
    engram_buffer_free(&bytes[1]);
    engram_state_free(&opening);
    return found[0];
}

static void rows_of_any_shape_come_back_from_f16_and_int8(void **unused)
{
    (void)unused;
    engram_state state = gaussian_state(awkward_geometry(), 37, 1, 3);
    size_t size = 0;
    assert_true(round_trip(&engram_codec_f16, &state, &size).worst < 1e-6);
    assert_true(round_trip(&engram_codec_int8, &state, &size).worst < 1e-4);
    engram_state_free(&state);
}

static void int8_has_the_papers_ratio(void **unused)
{
    (void)unused;
    const engram_geometry geometry = {.n_layers = 1, .layers = {{32, 8, 128, 128}}};
    assert_int_equal(engram_token_size(&engram_codec_f16, &geometry) * (128 + 2),
                     engram_token_size(&engram_codec_int8, &geometry) * 2 * 128);
}

static void hadamard_errs_as_its_levels_should(void **unused)
{
    (void)unused;
    for (size_t bits = ENGRAM_MIN_BITS; bits <= ENGRAM_MAX_BITS; bits++) {
        engram_state state = gaussian_state(awkward_geometry(), 24 + 4 * bits, 3, bits);
        engram_codebook *book = synthetic_book(ENGRAM_CODEC_HADAMARD, state.geometry, bits, &key);
        require(book);
        size_t size = 0;
        errors found = round_trip(&book->codec, &state, &size);
        double want = engram_hadamard_error(bits);
        assert_true(found.mean > 0.7 * want && found.mean < 1.3 * want && found.worst < 2 * want);
        assert_true(size * 8 < state.n_tokens * book->heads.n_channels * (4 * bits + 1) / 4);
        engram_codebook_free(book);
        engram_state_free(&state);
    }
}

/* Two bits cannot do better than 1/16 on white noise, and the first step is right for neither. */
static void cold_takes_an_eighth_whatever_the_text(void **unused)
{
    (void)unused;
    engram_codebook *book = synthetic_book(ENGRAM_CODEC_COLD, awkward_geometry(), 0, &key);
    require(book);
    const float spreads[] = {0.6F, 2};
    for (size_t i = 0; i < ENGRAM_COUNT(spreads); i++) {
        engram_state state = gaussian_state(awkward_geometry(), 70, spreads[i], i);
        size_t size = 0, room = state.n_tokens * engram_token_size(&book->codec, state.geometry);
        assert_true(round_trip(&book->codec, &state, &size).mean < 0.13);
        assert_in_range(size, room * 9 / 10, room);
        assert_int_equal(room * 8,
                         state.n_tokens * engram_token_size(&engram_codec_f16, state.geometry));
        engram_state_free(&state);
    }
    engram_codebook_free(book);
}

static void make_sink(const engram_state *state, size_t layer, size_t token)
{
    engram_half faint[ENGRAM_MAX_HEAD_DIM];
    for (size_t i = 0; i < ENGRAM_MAX_HEAD_DIM; i++)
        faint[i] = engram_half_from_float((float)(i % 9) / 128);
    engram_state_put_values(state, layer, token, 1, faint);
}

static void sinks_stay_exact_in_the_layers_where_they_are_sinks(void **unused)
{
    (void)unused;
    enum { SINK = 40 };
    const engram_head heads[] = {{0, true, 1, 96}, {0, false, 1, 32}, {4, true, 1, 80}};
    for (engram_method method = ENGRAM_CODEC_HADAMARD; method <= ENGRAM_CODEC_COLD; method++) {
        engram_codebook *book = synthetic_book(method, awkward_geometry(), 2, &key);
        engram_state state = gaussian_state(awkward_geometry(), 50, 1, method), back;
        engram_buffer bytes = {0};
        require(book);
        make_sink(&state, 0, SINK);
        engram_piece piece = make_piece(&book->codec, &state, &bytes);
        engram_piece twice[] = {piece, piece};
        assert_ok(engram_splice(twice, 2, state.geometry, method % 2, 2, &back, &test_error));
        for (const engram_head *head = heads; head < heads + ENGRAM_COUNT(heads); head++) {
            double want[96] = {0}, got[96], worst = 0;
            read_row(&state, head, SINK, want);
            read_row(&back, head, 50 + SINK, got);
            if (head == heads) move_row(state.geometry->ropes, 50, want);
            for (size_t i = 0; i < head->dim; i++) worst = fmax(worst, fabs(got[i] - want[i]));
            assert_true(head->layer == 0 ? worst < 0.005 : worst > 0.1);
        }
        engram_state_free(&state);
        engram_state_free(&back);
        engram_buffer_free(&bytes);
        engram_codebook_free(book);
    }
}

static void numbers_that_are_not_finite_or_all_zero_do_no_harm(void **unused)
{
    (void)unused;
    for (engram_method method = ENGRAM_CODEC_HADAMARD; method <= ENGRAM_CODEC_COLD; method++) {
        engram_codebook *book = synthetic_book(method, synthetic_geometry(), 0, &key);
        engram_state state = gaussian_state(synthetic_geometry(), 200, 0, 0), back;
        engram_buffer bytes = {0};
        require(book);
        state.keys[0][3] = engram_half_from_float(INFINITY);
        state.values[1][7] = engram_half_from_float(NAN);
        engram_piece piece = make_piece(&book->codec, &state, &bytes);
        assert_ok(engram_piece_decode(&piece, state.geometry, &back, &test_error));
        for (size_t i = 0; i < 36; i++) {
            assert_true(fabsf(engram_half_to_float(back.keys[0][i])) < 0.2F);
            assert_true(fabsf(engram_half_to_float(back.values[1][i])) < 0.2F);
        }
        engram_state_free(&state);
        engram_state_free(&back);
        engram_buffer_free(&bytes);
        engram_codebook_free(book);
    }
}

/* The decoded states are golden too: a piece must mean the same on every CPU. */
static void golden_pieces_and_codebooks_still_decode(void **unused)
{
    (void)unused;
    static const struct {
        engram_method method;
        const char *book, *piece, *decoded;
        double error;
    } cases[] = {
        {ENGRAM_CODEC_F16, "codebook-f16-v1.bin", "kv-f16-v1.bin", NULL, 1e-6},
        {ENGRAM_CODEC_HADAMARD, "codebook-hadamard-v1.bin", "kv-hadamard-v1.bin",
         "kv-hadamard-v1-decoded.bin", 0.02},
        {ENGRAM_CODEC_COLD, "codebook-cold-v1.bin", "kv-cold-v1.bin", "kv-cold-v1-decoded.bin",
         0.3},
    };
    const engram_geometry *geometry = synthetic_geometry();
    for (size_t i = 0; i < ENGRAM_COUNT(cases); i++) {
        engram_codebook *made = synthetic_book(cases[i].method, geometry, 0, &key), *book = NULL;
        engram_buffer fresh = {0}, golden[3] = {0};
        engram_state want, got;
        engram_piece piece;
        require(made);
        assert_ok(synthetic_state(&want, 35, false, 8));
        make_sink(&want, 1, 33);
        make_piece(&made->codec, &want, &fresh);
        test_golden(cases[i].book, &made->bytes, &golden[0]);
        test_golden(cases[i].piece, &fresh, &golden[1]);

        assert_ok(engram_codebook_open(golden[0].data, golden[0].size, geometry, &key, &book,
                                       &test_error));
        assert_true(book->method == cases[i].method && book->losses.int8 == 0.125F);
        assert_ok(engram_piece_open(&book->codec, geometry, &key, golden[1].data, golden[1].size,
                                    &piece, &test_error));
        assert_ok(engram_piece_decode(&piece, geometry, &got, &test_error));
        assert_true(compare(&want, &got, 0).mean < cases[i].error);
        if (cases[i].decoded) {
            engram_state before;
            make_piece(&engram_codec_exact, &got, &fresh);
            test_golden(cases[i].decoded, &fresh, &golden[2]);
            assert_ok(engram_piece_open(&engram_codec_exact, geometry, &key, golden[2].data,
                                        golden[2].size, &piece, &test_error));
            assert_ok(engram_piece_decode(&piece, geometry, &before, &test_error));
            assert_true(compare(&before, &got, 0).worst < 1e-8); /* sines may differ in a bit */
            engram_state_free(&before);
        }
        for (size_t j = 0; j < 3; j++) engram_buffer_free(&golden[j]);
        engram_buffer_free(&fresh);
        engram_state_free(&want);
        engram_state_free(&got);
        engram_codebook_free(made);
        engram_codebook_free(book);
    }
}

static void a_piece_opens_only_whole_and_with_its_own_codebook(void **unused)
{
    (void)unused;
    const engram_geometry *geometry = synthetic_geometry();
    for (engram_method method = ENGRAM_CODEC_HADAMARD; method <= ENGRAM_CODEC_COLD; method++) {
        engram_codebook *book = synthetic_book(method, geometry, 4, &key);
        engram_codebook *other = synthetic_book(method, geometry, 4, &(engram_digest){0});
        engram_state state = gaussian_state(geometry, 9, 1, 1);
        engram_buffer bytes = {0};
        engram_digest named;
        require(book && other);
        engram_piece piece = make_piece(&book->codec, &state, &bytes);
        assert_true(engram_piece_peek(bytes.data, bytes.size, &named)->fitted);
        assert_memory_equal(&named, &book->id, sizeof named);
        assert_fails(engram_piece_open(&other->codec, geometry, &key, bytes.data, bytes.size,
                                       &piece, &test_error),
                     ENGRAM_ERR_CORRUPT, "malformed");

        enum { N_TOKENS_AT = 48 + 32 + 4 };
        memset((uint8_t *)bytes.data + N_TOKENS_AT, 0x7F, sizeof(uint32_t));
        assert_ok(engram_seal_finish(&bytes, &test_error));
        assert_fails(engram_piece_open(&book->codec, geometry, &key, bytes.data, bytes.size, &piece,
                                       &test_error),
                     ENGRAM_ERR_CORRUPT, "malformed");
        engram_buffer_free(&bytes);
        engram_state_free(&state);
        engram_codebook_free(book);
        engram_codebook_free(other);
    }
}

static void a_codebook_that_makes_no_sense_is_refused(void **unused)
{
    (void)unused;
    const engram_geometry *geometry = synthetic_geometry();
    for (int fault = 0; fault < 7; fault++) {
        engram_codebook *opened = NULL;
        engram_codebook *book = synthetic_book(
            fault < 3 ? ENGRAM_CODEC_COLD : ENGRAM_CODEC_HADAMARD, geometry, 0, &key);
        require(book);
        if (fault == 0) book->basis[5][5] = 2;
        if (fault == 1) book->deviations[0] = INFINITY;
        if (fault == 2) book->means[9] = NAN;
        if (fault == 3) book->gains[1] = 0;
        if (fault == 4) book->bits[0] = ENGRAM_MAX_BITS + 1;
        if (fault == 5) book->bits[1] = 0;
        assert_ok(engram_codebook_seal(book, geometry, &key, &test_error));
        assert_fails(engram_codebook_open(book->bytes.data, book->bytes.size,
                                          fault == 6 ? awkward_geometry() : geometry, &key, &opened,
                                          &test_error),
                     ENGRAM_ERR_CORRUPT, "codebook: malformed");
        assert_null(opened);
        engram_codebook_free(book);
    }
}

static void names_have_one_spelling(void **unused)
{
    (void)unused;
    engram_codec_wish wish;
    assert_ok(engram_codec_parse("hadamard:6,2,plain", &wish, &test_error));
    assert_true(wish.key_bits == 6 && wish.value_bits == 2 && wish.plain);
    assert_ok(engram_codec_parse("auto", &wish, &test_error));
    assert_true(wish.method == ENGRAM_CODEC_HADAMARD && wish.key_bits == 0 && !wish.plain);
    const char *wrong[] = {"",           "Auto",          "hadamard",     "hadamard:",
                           "hadamard:4", "hadamard:4,",   "hadamard:1,4", "hadamard:4,9",
                           "int8 ",      "hadamard:4,4,", "hadamard:4,44"};
    for (size_t i = 0; i < ENGRAM_COUNT(wrong); i++)
        assert_fails(engram_codec_parse(wrong[i], &wish, &test_error), ENGRAM_ERR_INVALID,
                     "a codec is");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_of_any_shape_come_back_from_f16_and_int8),
        cmocka_unit_test(int8_has_the_papers_ratio),
        cmocka_unit_test(hadamard_errs_as_its_levels_should),
        cmocka_unit_test(cold_takes_an_eighth_whatever_the_text),
        cmocka_unit_test(sinks_stay_exact_in_the_layers_where_they_are_sinks),
        cmocka_unit_test(numbers_that_are_not_finite_or_all_zero_do_no_harm),
        cmocka_unit_test(golden_pieces_and_codebooks_still_decode),
        cmocka_unit_test(a_piece_opens_only_whole_and_with_its_own_codebook),
        cmocka_unit_test(a_codebook_that_makes_no_sense_is_refused),
        cmocka_unit_test(names_have_one_spelling),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
