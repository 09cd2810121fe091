#include "support.h"
#include "synthetic.h"

#include "base/cpu.h"
#include "kv/kernels.h"
#include "kv/piece.h"

#include <math.h>
#include <stdlib.h>

static const engram_digest key = {{1, 2, 3}};

/* Rows reach 2, or 2 * sqrt(2) once turned; half a step of 1/127 of that, in both of a pair. */
#define INT8_ERROR 0.02F

static void compare_on_rows(const engram_kv_kernels *kernels)
{
    enum { N = 41 };
    const engram_kv_kernels *both[] = {&engram_kv_kernels_scalar, kernels};
    print_message("%s kernels\n", both[1]->name);
    uint64_t seed = 1;
    float floats[N + 1];
    engram_half halves[N * N];
    int8_t codes[N + 1];
    for (size_t n = 0; n < (size_t)N * N; n++) {
        for (size_t i = 0; i <= N; i++) floats[i] = ldexpf(test_gaussian(&seed), (int)i - 24);
        for (size_t i = 0; i <= N; i++) codes[i] = (int8_t)engram_random(&seed);
        for (size_t i = 0; i < ENGRAM_COUNT(halves); i++) halves[i] = engram_random(&seed) & 0xFBFF;
        struct {
            float wide[N], scaled[N];
            engram_half narrow[N + 1], turned[N * N + 1];
        } out[2] = {0};
        for (size_t k = 0; k < 2; k++) {
            both[k]->widen(halves + 1, n % N, out[k].wide);
            both[k]->narrow(floats + 1, n % N, out[k].narrow + 1);
            both[k]->dequantise(codes + 1, n % N, floats[20], out[k].scaled);
            both[k]->transpose(halves + 1, N, n / N, n % N, out[k].turned + 1, N);
        }
        assert_memory_equal(&out[0], &out[1], sizeof out[0]);
    }
}

static void compare_on_tiles(const engram_kv_kernels *kernels)
{
    enum { N = 64 };
    const engram_kv_kernels *both[] = {&engram_kv_kernels_scalar, kernels};
    static uint8_t words[1 + sizeof(uint32_t[N / 4][ENGRAM_STRIP])];
    static float floats[N * N + 1];
    static engram_lanes scales, rows[2][2 * N];
    static engram_half halves[2][N * (ENGRAM_STRIP + 1)];
    uint64_t seed = 2;
    for (uint32_t bits = 2; bits <= 8; bits++) {
        for (size_t i = 0; i < sizeof words; i++) words[i] = (uint8_t)engram_random(&seed);
        for (size_t i = 0; i < ENGRAM_COUNT(floats); i++) floats[i] = test_gaussian(&seed);
        memcpy(scales.of, floats, sizeof scales.of);
        for (size_t k = 0; k < 2; k++) {
            both[k]->unpack(words + 1, N, &(engram_ladder){bits, 0.3F, 0.01F}, &scales, rows[k]);
            both[k]->hadamard(rows[k], (size_t)1 << (bits - 2));
            both[k]->mix(floats + 1, N, 1, N - 2 * bits, rows[k], rows[k] + N);
            both[k]->rescale(rows[k], N + bits, floats + 1, floats + N);
            both[k]->turn(rows[k] + 1, rows[k] + N, floats + 1, floats + 99);
            both[k]->narrow_rows(rows[k], N - bits, floats + 1, floats + N, halves[k] + 1,
                                 ENGRAM_STRIP + 1);
        }
        assert_memory_equal(rows[0], rows[1], sizeof rows[0]);
        assert_memory_equal(halves[0], halves[1], sizeof halves[0]);
    }
}

static void all_kernels_agree_with_the_scalar_ones(void **state)
{
    (void)state;
    compare_on_rows(engram_kv_kernels_get());
    compare_on_tiles(engram_kv_kernels_get());
#ifdef __x86_64__
    if (engram_cpu_has_avx2()) compare_on_tiles(&engram_kv_kernels_avx2);
#endif
}

static engram_piece open_piece(const engram_codec *codec, const engram_buffer *bytes)
{
    engram_piece piece;
    assert_ok(engram_piece_open(codec, synthetic_geometry(), &key, bytes->data, bytes->size, &piece,
                                &test_error));
    return piece;
}

static engram_piece make_piece(const engram_codec *codec, const engram_state *from,
                               engram_buffer *bytes)
{
    assert_ok(engram_piece_encode(codec, from, &key, bytes, &test_error));
    return open_piece(codec, bytes);
}

static void assert_near(engram_half got, double want)
{
    assert_true(fabs(engram_half_to_float(got) - want) < INT8_ERROR);
}

/* Works out where RoPE puts each key from its definition, and not with the rotor. */
static void assert_moved(const engram_state *from, const engram_state *to, size_t shift)
{
    for (size_t layer = 0; layer < from->geometry->n_layers; layer++) {
        const engram_layer *shape = &from->geometry->layers[layer];
        const engram_rope *rope = &from->geometry->ropes[shape->rope];
        for (size_t token = 0; token < from->n_tokens; token++) {
            engram_half before[36], after[36];
            engram_state_get_values(from, layer, token, before);
            engram_state_get_values(to, layer, shift + token, after);
            for (size_t i = 0; i < engram_value_width(shape); i++)
                assert_near(after[i], engram_half_to_float(before[i]));

            for (size_t i = 0; i < shape->n_kv_heads * rope->n_pairs; i++) {
                size_t pair = i % rope->n_pairs, head = i / rope->n_pairs * shape->key_dim;
                size_t x = head + (rope->split ? pair : 2 * pair),
                       y = x + (rope->split ? rope->n_pairs : 1);
                const engram_half *old = engram_state_keys(from, layer, token);
                const engram_half *moved = engram_state_keys(to, layer, shift + token);
                double a = engram_half_to_float(old[x]), b = engram_half_to_float(old[y]);
                double angle = (double)shift * rope->inv_freq[pair];
                assert_near(moved[x], a * cos(angle) - b * sin(angle));
                assert_near(moved[y], a * sin(angle) + b * cos(angle));
            }
        }
    }
}

static void exact_pieces_come_back_whole_in_either_layout(void **state)
{
    (void)state;
    for (unsigned layouts = 0; layouts < 4; layouts++) {
        engram_state from, want, got;
        engram_buffer bytes = {0};
        assert_ok(synthetic_state(&from, 43, layouts & 1, 5));
        assert_ok(synthetic_state(&want, 43, layouts & 2, 5));
        engram_piece piece = make_piece(&engram_codec_exact, &from, &bytes);
        assert_ok(engram_splice(&piece, 1, from.geometry, layouts & 2, 2, &got, &test_error));
        assert_int_equal(got.size, want.size);
        assert_memory_equal(got.bytes, want.bytes, want.size);
        engram_state_free(&got);

        engram_piece twice[] = {piece, piece};
        assert_fails(engram_splice(twice, 2, from.geometry, false, 1, &got, &test_error),
                     ENGRAM_ERR_CORRUPT, "malformed");
        engram_state_free(&from);
        engram_state_free(&want);
        engram_buffer_free(&bytes);
    }
}

static void int8_pieces_move_to_any_position(void **state)
{
    (void)state;
    for (int transposed = 0; transposed < 2; transposed++) {
        engram_state first, second, spliced;
        engram_buffer bytes[2] = {0};
        assert_ok(synthetic_state(&first, 3001, false, 6));
        assert_ok(synthetic_state(&second, 77, false, 7));
        engram_piece pieces[] = {make_piece(&engram_codec_exact, &first, &bytes[0]),
                                 make_piece(&engram_codec_int8, &second, &bytes[1])};
        assert_ok(engram_splice(pieces, 2, first.geometry, transposed, 2, &spliced, &test_error));
        assert_int_equal(spliced.n_tokens, 3078);
        assert_moved(&second, &spliced, 3001);
        engram_state_free(&first);
        engram_state_free(&second);
        engram_state_free(&spliced);
        engram_buffer_free(&bytes[0]);
        engram_buffer_free(&bytes[1]);
    }
}

static void golden_pieces_still_decode(void **state)
{
    (void)state;
    const engram_codec *codecs[] = {&engram_codec_exact, &engram_codec_int8};
    const char *names[] = {"kv-exact-v1.bin", "kv-int8-v1.bin"};
    for (size_t i = 0; i < 2; i++) {
        engram_state want, got;
        engram_buffer fresh = {0}, golden = {0};
        assert_ok(synthetic_state(&want, 3, false, 8));
        make_piece(codecs[i], &want, &fresh);
        test_golden(names[i], &fresh, &golden);
        engram_piece piece = open_piece(codecs[i], &golden);
        assert_ok(engram_splice(&piece, 1, want.geometry, false, 1, &got, &test_error));
        assert_moved(&want, &got, 0);

        engram_geometry other = *want.geometry;
        other.layers[0].n_kv_heads = 1;
        assert_fails(engram_piece_open(codecs[i], &other, &key, golden.data, golden.size, &piece,
                                       &test_error),
                     ENGRAM_ERR_CORRUPT, "malformed");
        engram_state_free(&want);
        engram_state_free(&got);
        engram_buffer_free(&fresh);
        engram_buffer_free(&golden);
    }
}

static engram_status parse_with_positions(const uint32_t positions[3], engram_state *out)
{
    enum { FIRST_CELL = 16, CELL_SIZE = 12 };
    engram_state made;
    assert_ok(synthetic_state(&made, 3, false, 9));
    for (size_t i = 0; i < 3; i++)
        memcpy(made.bytes + FIRST_CELL + i * CELL_SIZE, &positions[i], sizeof *positions);
    free(made.cells);
    return synthetic_parse(out, made.geometry, made.bytes, made.size, &test_error);
}

static void cells_are_ordered_by_position(void **state)
{
    (void)state;
    engram_state parsed;
    assert_ok(parse_with_positions((uint32_t[]){512, 510, 511}, &parsed));
    assert_int_equal(parsed.first_position, 510);
    assert_memory_equal(parsed.cells, ((uint32_t[]){1, 2, 0}), 3 * sizeof(uint32_t));
    engram_state_free(&parsed);

    const uint32_t bad[][3] = {{0, 1, 3}, {0, 1, 1}, {UINT32_MAX, 0, 1}};
    for (size_t i = 0; i < ENGRAM_COUNT(bad); i++) {
        assert_fails(parse_with_positions(bad[i], &parsed), ENGRAM_ERR_UNSUPPORTED, "layout");
        engram_state_free(&parsed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_kernels_agree_with_the_scalar_ones),
        cmocka_unit_test(exact_pieces_come_back_whole_in_either_layout),
        cmocka_unit_test(int8_pieces_move_to_any_position),
        cmocka_unit_test(golden_pieces_still_decode),
        cmocka_unit_test(cells_are_ordered_by_position),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
