/* Images, slices and slot files, without a model. */
#include "support.h"

#include "exchange/slot.h"
#include "kv/slice.h"
#include "synthetic_image.h"

#include <stdlib.h>

static const engram_digest key = {{1}};

static void expect_same_rows(const engram_bank *want, const engram_bank *got)
{
    require(engram_bank_shape_equal(&want->shape, &got->shape));
    for (size_t at = got->first_position; at < engram_bank_end(got); at++) {
        for (size_t i = 0; i < want->shape.n_sides * want->shape.n_layers; i++) {
            engram_side side = (engram_side)(i % want->shape.n_sides);
            size_t layer = i / want->shape.n_sides;
            uint8_t a[SYNTHETIC_ROW], b[SYNTHETIC_ROW];
            engram_bank_get(want, side, layer, at, a);
            engram_bank_get(got, side, layer, at, b);
            assert_memory_equal(a, b, want->shape.rows[side][layer].size);
        }
    }
}

static void every_layout_is_recognised_from_its_bytes(void **state)
{
    (void)state;
    for (unsigned form = 0; form < SYNTHETIC_N_FORMS; form++) {
        engram_image want;
        engram_buffer file = {0};
        engram_slot slot;
        require(synthetic_slot(form, &want, &file));
        assert_ok(engram_slot_parse(file.data, file.size, &slot, &test_error));
        assert_int_equal(slot.n_tokens, engram_image_end(&want));
        if (engram_image_has(&want, ENGRAM_FULL)) {
            assert_int_equal(slot.image.dialect.n_streams, want.dialect.n_streams);
            assert_int_equal(slot.image.dialect.cell_extra, want.dialect.cell_extra);
        }
        for (engram_bank_kind kind = 0; kind < ENGRAM_N_BANKS; kind++) {
            assert_int_equal(slot.image.banks[kind].n_tokens, want.banks[kind].n_tokens);
            expect_same_rows(&want.banks[kind], &slot.image.banks[kind]);
        }
        engram_image_free(&slot.image);
        engram_image_free(&want);
        engram_buffer_free(&file);
    }
}

/* A cut between two caches, or after the keys, leaves what another model could have written. */
static void a_cut_file_never_passes_for_the_whole(void **state)
{
    (void)state;
    for (unsigned form = 0; form < SYNTHETIC_N_FORMS; form += 7) {
        engram_image whole;
        engram_buffer file = {0};
        require(synthetic_slot(form, &whole, &file));
        for (size_t size = 0; size < file.size; size++) {
            engram_slot slot;
            if (engram_slot_parse(file.data, size, &slot, &test_error) == ENGRAM_OK)
                assert_false(engram_image_is_akin(&slot.image, &whole));
            else
                require(strstr(test_error.message, "at byte "));
            engram_image_free(&slot.image);
        }
        engram_image_free(&whole);
        engram_buffer_free(&file);
    }
}

static void expect_refusal(size_t word, uint32_t value, engram_status st, const char *message)
{
    engram_image image;
    engram_buffer file = {0};
    engram_slot slot;
    require(synthetic_slot(0, &image, &file));
    ((uint32_t *)file.data)[word] = value;
    assert_fails(engram_slot_parse(file.data, file.size, &slot, &test_error), st, message);
    engram_image_free(&slot.image);
    engram_image_free(&image);
    engram_buffer_free(&file);
}

static void a_refusal_has_the_cause_and_the_place(void **state)
{
    (void)state;
    enum { TOKENS = 3, CELLS = TOKENS + SYNTHETIC_TOKENS + 2 };
    expect_refusal(1, 4, ENGRAM_ERR_UNSUPPORTED, "at byte 4: made by a newer");
    expect_refusal(2, UINT32_MAX, ENGRAM_ERR_CORRUPT, "cut short, in its tokens");
    expect_refusal(2, 0, ENGRAM_ERR_INVALID, "at byte 12: it holds no tokens");
    expect_refusal(TOKENS + 2, (uint32_t)-5, ENGRAM_ERR_CORRUPT, "at byte 20: -5 is not a token");
    expect_refusal(CELLS - 1, UINT32_MAX, ENGRAM_ERR_CORRUPT, "its KV is damaged");
    expect_refusal(CELLS + 3, 0, ENGRAM_ERR_CORRUPT,
                   "at byte 52: its positions are not consecutive");
    expect_refusal(CELLS, SYNTHETIC_TOKENS, ENGRAM_ERR_CORRUPT, "positions 1 to 5, but it lists 5");
}

static void newer_servers_pack_their_tokens(void **state)
{
    (void)state;
    for (int32_t n_images = 0; n_images < 2; n_images++) {
        engram_image image;
        engram_buffer plain = {0}, file = {0};
        engram_slot slot;
        require(synthetic_slot(0, &image, &plain));
        int32_t packed[] = {-1, 1, SYNTHETIC_TOKENS, 7, 8, 9, 10, 11, n_images};
        engram_slot_put_header(&file, ENGRAM_NEWEST_SLOT, packed, ENGRAM_COUNT(packed));
        engram_buffer_put(&file, image.bytes + ENGRAM_IMAGE_HEADER_SIZE,
                          image.size - ENGRAM_IMAGE_HEADER_SIZE);
        engram_status st = engram_slot_parse(file.data, file.size, &slot, &test_error);
        if (n_images > 0)
            assert_fails(st, ENGRAM_ERR_UNSUPPORTED, "images");
        else
            require(st == ENGRAM_OK && slot.n_tokens == SYNTHETIC_TOKENS && slot.tokens[0] == 7);
        engram_image_free(&slot.image);
        engram_image_free(&image);
        engram_buffer_free(&plain);
        engram_buffer_free(&file);
    }
}

static void slices_keep_any_run_of_any_bank(void **state)
{
    (void)state;
    for (unsigned form = 0; form < SYNTHETIC_N_FORMS; form++) {
        engram_image image;
        engram_buffer bytes = {0};
        require(synthetic_image(form, &image));
        for (const engram_bank *b = image.banks; b < image.banks + ENGRAM_N_BANKS; b++) {
            if (b->n_tokens == 0) continue;
            engram_bank slice;
            size_t end = engram_bank_end(b), first = b->first_position + (b->n_tokens > 1);
            assert_ok(engram_slice_encode(b, first, end, &key, &bytes, &test_error));
            assert_ok(engram_slice_open(&key, bytes.data, bytes.size, &slice, &test_error));
            require(slice.first_position == first && engram_bank_end(&slice) == end);
            expect_same_rows(b, &slice);
        }
        engram_image_free(&image);
        engram_buffer_free(&bytes);
    }
}

static void golden_slices_and_slots_still_open(void **state)
{
    (void)state;
    static const char *const names[] = {"slice-full-v1.bin", "slice-window-v1.bin",
                                        "slice-recurrent-v1.bin"};
    engram_image image;
    engram_buffer fresh = {0}, golden = {0};
    require(synthetic_slot(SYNTHETIC_N_FORMS - 1, &image, &fresh));
    test_golden("slot-v3.bin", &fresh, &golden);
    assert_int_equal(fresh.size, golden.size);
    assert_memory_equal(fresh.data, golden.data, golden.size);

    for (engram_bank_kind kind = 0; kind < ENGRAM_N_BANKS; kind++) {
        const engram_bank *bank = &image.banks[kind];
        engram_bank slice;
        engram_buffer_free(&golden);
        assert_ok(engram_slice_encode(bank, bank->first_position, engram_bank_end(bank), &key,
                                      &fresh, &test_error));
        test_golden(names[kind], &fresh, &golden);
        assert_ok(engram_slice_open(&key, golden.data, golden.size, &slice, &test_error));
        assert_int_equal(slice.n_tokens, bank->n_tokens);
        expect_same_rows(bank, &slice);
    }
    engram_image_free(&image);
    engram_buffer_free(&fresh);
    engram_buffer_free(&golden);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_layout_is_recognised_from_its_bytes),
        cmocka_unit_test(a_cut_file_never_passes_for_the_whole),
        cmocka_unit_test(a_refusal_has_the_cause_and_the_place),
        cmocka_unit_test(newer_servers_pack_their_tokens),
        cmocka_unit_test(slices_keep_any_run_of_any_bank),
        cmocka_unit_test(golden_slices_and_slots_still_open),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
