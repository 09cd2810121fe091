/* What any tuning of the router must do, whatever its constants. */
#include "support.h"

#include "recall/route.h"

enum { MOST = 512, N_STEPS = 100 };

static void a_search_earns_room_as_it_grows_surer(void **state)
{
    (void)state;
    size_t before = engram_route_room(0.01, MOST), n_between = 0;
    assert_int_equal(before, 0);
    for (int i = 2; i <= N_STEPS; i++) {
        size_t room = engram_route_room((double)i / N_STEPS, MOST);
        assert_in_range(room, before, MOST);
        n_between += room > 0 && room < MOST;
        before = room;
    }
    assert_int_equal(before, MOST);
    assert_true(n_between > 0);
}

static void only_hits_near_the_best_are_admitted(void **state)
{
    (void)state;
    assert_true(engram_route_admits(20, 20));
    assert_true(engram_route_admits(15, 20));
    assert_false(engram_route_admits(1, 20));
    assert_true(engram_route_leads(19, 20));
    assert_false(engram_route_leads(10, 20));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_search_earns_room_as_it_grows_surer),
        cmocka_unit_test(only_hits_near_the_best_are_admitted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
