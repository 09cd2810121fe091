#include "support.h"

#include "store/documents.h"
#include "store/kv.h"

enum { ENTRY_SIZE = 100, BUDGET = 10 * ENTRY_SIZE, PASSAGE = 'p', CHUNK = 'c' };

static const engram_digest passage = {{1}};

static void put_as_one_term(const char *text, size_t n, engram_buffer *out)
{
    engram_buffer_put(out, text, n);
}

/* A store with one passage for entries to belong to, inside a transaction. */
static engram_store *open_store(const char *place)
{
    engram_store *store = NULL;
    assert_ok(engram_store_open(place, true, (engram_lexicon){"", put_as_one_term}, NULL, &store,
                                &test_error));
    engram_store_set_budget(store, BUDGET);
    assert_ok(engram_store_begin(store, ENGRAM_TO_WRITE, &test_error));
    engram_stored_document document = {.name = "a", .space = "s", .title = "", .metadata = "{}"};
    assert_ok(engram_store_put_document(store, &document, &test_error));
    engram_stored_passage text = {
        .document = document.id, .digest = passage, .title = "", .text = "a", .size = 1};
    assert_ok(engram_store_put_passage(store, &text, &test_error));
    return store;
}

static engram_kv_entry entry(uint8_t kind, uint8_t number, int64_t time)
{
    return (engram_kv_entry){
        .key = {{kind, number}}, .passage = kind == PASSAGE ? &passage : NULL, .time = time};
}

static bool put(engram_store *store, uint8_t kind, uint8_t number, int64_t time)
{
    engram_kv_entry e = entry(kind, number, time);
    engram_error refusal;
    char bytes[ENTRY_SIZE] = {0};
    assert_ok(engram_store_put_kv(store, &e, &(engram_buffer){bytes, sizeof bytes}, &refusal,
                                  &test_error));
    return refusal.code == ENGRAM_OK;
}

/* A bit for each of a kind's first 32 entries that is stored. */
static uint32_t stored(engram_store *store, uint8_t kind)
{
    uint32_t found = 0;
    for (uint8_t i = 0; i < 32; i++) {
        engram_kv_entry e = entry(kind, i, 0);
        engram_mapping mapping;
        engram_status st = engram_store_get_kv(store, &e.key, &mapping, &e.cost_ms, &test_error);
        assert_true(st == ENGRAM_OK || st == ENGRAM_ERR_NOT_FOUND);
        found |= (uint32_t)(st == ENGRAM_OK) << i;
        engram_file_unmap(&mapping);
    }
    return found;
}

static void the_least_recently_used_entries_go_first(void **state)
{
    engram_store *store = open_store(*state);
    for (uint8_t i = 0; i < 10; i++) assert_true(put(store, PASSAGE, i, i));
    engram_kv_entry used = entry(PASSAGE, 0, 100);
    assert_ok(engram_store_use_kv(store, &used, &test_error));
    for (uint8_t i = 10; i < 24; i++) assert_true(put(store, PASSAGE, i, 1 + i));
    assert_int_equal(stored(store, PASSAGE), 0xFF8001);
    engram_store_close(store);
}

static void neither_kind_crowds_out_the_other(void **state)
{
    engram_store *store = open_store(*state);
    for (uint8_t i = 0; i < 10; i++) assert_true(put(store, PASSAGE, i, i));
    for (uint8_t i = 0; i < 12; i++) assert_true(put(store, CHUNK, i, 100 + i));
    for (uint8_t i = 10; i < 20; i++) assert_true(put(store, PASSAGE, i, 200 + i));
    assert_int_equal(stored(store, CHUNK), 0xF80);
    assert_int_equal(stored(store, PASSAGE), 0xF8000);

    uint64_t n_freed = 0;
    engram_store_set_budget(store, 4 * (uint64_t)ENTRY_SIZE);
    assert_ok(engram_store_trim(store, &n_freed, &test_error));
    assert_int_equal(n_freed, 6 * ENTRY_SIZE);
    assert_int_equal(stored(store, CHUNK), 0xC00);
    assert_int_equal(stored(store, PASSAGE), 0xC0000);
    engram_store_close(store);
}

static void a_prefix_too_large_to_keep_keeps_its_start(void **state)
{
    engram_store *store = open_store(*state);
    for (uint8_t i = 0; i < 15; i++) assert_int_equal(put(store, CHUNK, i, 1000 - i), i < 10);
    assert_int_equal(stored(store, CHUNK), 0x3FF);
    engram_store_close(store);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test_in_place(the_least_recently_used_entries_go_first),
        test_in_place(neither_kind_crowds_out_the_other),
        test_in_place(a_prefix_too_large_to_keep_keeps_its_start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
