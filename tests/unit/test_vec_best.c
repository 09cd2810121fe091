#include "support.h"

#include "base/number.h"
#include "vec/best.h"

#include <math.h>
#include <string.h>

enum { N = 200 };

static void ties_go_to_the_lower_row(void **state)
{
    (void)state;
    engram_match matches[] = {{1, 4}, {2, 3}, {1, 0}, {-1, 1}, {1, 2}};
    assert_int_equal(engram_best_sort(matches, 5, 3), 3);
    assert_memory_equal(matches, ((engram_match[]){{2, 3}, {1, 0}, {1, 2}}), 3 * sizeof *matches);
}

/* Best first, with many ties and both infinities; then shuffled. */
static void deal(engram_match sorted[N], engram_match shuffled[N], uint64_t *seed)
{
    float score = 30;
    for (uint32_t i = 0; i < N; i++) {
        score -= (float)(engram_random(seed) % 4 == 0);
        sorted[i] = (engram_match){score, i};
    }
    sorted[0].score = INFINITY;
    sorted[N - 1].score = -INFINITY;
    memcpy(shuffled, sorted, N * sizeof *sorted);
    for (size_t i = 1; i < N; i++) {
        size_t other = engram_random(seed) % (i + 1);
        shuffled[i] = shuffled[other];
        shuffled[other] = sorted[i];
    }
}

static void a_heap_keeps_the_best_in_whatever_order_they_come(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (size_t k = 1; k <= N + 1; k++) {
        engram_match sorted[N], shuffled[N], room[N + 1];
        deal(sorted, shuffled, &seed);
        engram_top top = engram_top_start(room, k);
        for (size_t i = 0; i < N; i++) {
            require(i >= k || top.floor == -INFINITY);
            engram_top_offer(&top, shuffled[i]);
        }
        assert_int_equal(top.n, engram_min(k, N));
        require(k > N || top.floor == sorted[k - 1].score);
        engram_best_sort(room, top.n, k);
        assert_memory_equal(room, sorted, top.n * sizeof *room);
    }
}

static void selection_puts_the_best_first_and_the_worst_of_them_last(void **state)
{
    (void)state;
    uint64_t seed = 2;
    for (size_t k = 1; k <= N; k++) {
        engram_match sorted[N], shuffled[N];
        deal(sorted, shuffled, &seed);
        engram_best_select(shuffled, N, k);
        assert_int_equal(shuffled[k - 1].row, k - 1);
        for (size_t i = 0; i < N; i++) assert_int_equal(shuffled[i].row < k, i < k);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ties_go_to_the_lower_row),
        cmocka_unit_test(a_heap_keeps_the_best_in_whatever_order_they_come),
        cmocka_unit_test(selection_puts_the_best_first_and_the_worst_of_them_last),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
