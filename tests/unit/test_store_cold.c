/* What happens to a block while its object is on its way. */
#include "support.h"

#include "store/cold.h"
#include "store/documents.h"
#include "store/readings.h"

#define PLACE "/attic"

static const engram_digest passage = {{1}};
static const engram_cold_object first = {{"first"}, 10}, second = {{"second"}, 10};

/* A store with one warm block, inside a transaction. */
typedef struct {
    engram_store *store;
    int64_t document;
    engram_kv_entry entry;
    engram_warm_block block;
} scene;

static void put_as_one_term(const char *text, size_t n, engram_buffer *out)
{
    engram_buffer_put(out, text, n);
}

static bool find_block(scene *s)
{
    bool found = false;
    assert_ok(engram_store_stalest(s->store, INT64_MAX, &s->block, &found, &test_error));
    return found;
}

static scene set_scene(const char *place)
{
    scene s = {.entry = {.key = {{2}}, .passage = &passage, .time = 1}};
    assert_ok(engram_store_open(place, true, (engram_lexicon){"", put_as_one_term}, NULL, &s.store,
                                &test_error));
    assert_ok(engram_store_begin(s.store, ENGRAM_TO_WRITE, &test_error));
    engram_stored_document document = {.name = "a", .space = "s", .title = "", .metadata = "{}"};
    assert_ok(engram_store_put_document(s.store, &document, &test_error));
    s.document = document.id;
    engram_stored_passage text = {
        .document = s.document, .digest = passage, .title = "", .text = "a", .size = 1};
    assert_ok(engram_store_put_passage(s.store, &text, &test_error));
    char bytes[] = "KV";
    assert_ok(engram_store_put_kv(s.store, &s.entry, &(engram_buffer){bytes, sizeof bytes},
                                  &(engram_error){0}, &test_error));
    require(find_block(&s));
    return s;
}

static bool announce(const scene *s, const engram_cold_object *object)
{
    bool wanted = false;
    assert_ok(engram_cold_announce(s->store, &s->block, PLACE, object, &wanted, &test_error));
    return wanted;
}

static bool confirm(const scene *s, const engram_cold_object *object)
{
    bool wanted = false;
    engram_cold_object of_block = {object->name, .key = s->block.key, .passage = s->block.passage};
    assert_ok(engram_cold_confirm(s->store, PLACE, &of_block, &wanted, &test_error));
    return wanted;
}

static void end_with(const scene *s, uint64_t n_stored, uint64_t n_condemned)
{
    engram_stats stats = {0};
    assert_ok(engram_cold_count(s->store, &stats, &test_error));
    assert_int_equal(stats.n_cold_kv, n_stored);
    assert_int_equal(stats.n_cold_to_remove, n_condemned);
    engram_store_close(s->store);
}

static void a_block_that_is_used_stays_warm(void **state)
{
    scene s = set_scene(*state);
    uint64_t n_freed = 0;
    s.entry.time++;
    assert_ok(engram_store_use_kv(s.store, &s.entry, &test_error));
    assert_false(announce(&s, &first));
    assert_ok(engram_store_drop_warm(s.store, &s.block, &n_freed, &test_error));
    assert_true(n_freed == 0 && find_block(&s));
    end_with(&s, 0, 0);
}

static void of_two_writers_one_wins(void **state)
{
    scene s = set_scene(*state);
    assert_true(announce(&s, &first) && announce(&s, &second));
    assert_true(confirm(&s, &second));
    assert_false(confirm(&s, &first));
    end_with(&s, 1, 1);
}

static void an_object_that_arrives_after_it_was_forgotten_is_still_removed(void **state)
{
    scene s = set_scene(*state);
    engram_tally tally = {0};
    engram_buffer ids = {&s.document, sizeof s.document};
    assert_true(announce(&s, &first));
    assert_ok(engram_store_remove_documents(s.store, &ids, &tally, &test_error));
    assert_ok(engram_store_sweep(s.store, &tally.n_bytes_freed, &test_error));
    engram_buffer condemned = {0};
    assert_ok(engram_cold_list_condemned(s.store, PLACE, 2, &condemned, &test_error));
    assert_int_equal(condemned.size, sizeof first);
    engram_buffer_free(&condemned);
    assert_ok(engram_cold_strike_off(s.store, &first.name, &test_error));
    assert_false(confirm(&s, &first));
    end_with(&s, 0, 1);
}

static void a_block_is_left_to_its_writer_until_that_is_taken_for_dead(void **state)
{
    scene s = set_scene(*state);
    engram_cold_limits limits = {INT64_MAX, 0, PLACE, 0};
    assert_true(announce(&s, &first));
    assert_ok(engram_cold_expire(s.store, &limits, &test_error));
    assert_false(find_block(&s));
    limits.announced_before = INT64_MAX;
    assert_ok(engram_cold_expire(s.store, &limits, &test_error));
    assert_true(find_block(&s));
    end_with(&s, 0, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test_in_place(a_block_that_is_used_stays_warm),
        test_in_place(of_two_writers_one_wins),
        test_in_place(an_object_that_arrives_after_it_was_forgotten_is_still_removed),
        test_in_place(a_block_is_left_to_its_writer_until_that_is_taken_for_dead),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
