#include "support.h"

#include "base/worker.h"

#include <signal.h>

static void run_worker(void *(*run)(void *), void *user)
{
    pthread_t thread;
    assert_ok(engram_worker_start(&thread, run, user, &test_error));
    assert_int_equal(pthread_join(thread, NULL), 0);
}

static void *note_blocked_signals(void *blocked)
{
    pthread_sigmask(SIG_BLOCK, NULL, blocked);
    return NULL;
}

static void signals_are_left_to_the_starter(void **state)
{
    (void)state;
    sigset_t before, theirs, after;
    note_blocked_signals(&before);
    run_worker(note_blocked_signals, &theirs);
    note_blocked_signals(&after);
    assert_true(sigismember(&theirs, SIGINT) && sigismember(&theirs, SIGTERM));
    assert_int_equal(sigismember(&after, SIGINT), sigismember(&before, SIGINT));
}

#ifdef __linux__
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LONG_TURN_NS = 4000000 };

typedef struct {
    int niceness;
    uint64_t turn_ns; /* 0 before Linux 6.12 */
} standing;

static void *note_standing(void *out)
{
    uint64_t attributes[6] = {0};
    syscall(SYS_sched_getattr, 0, attributes, sizeof attributes, 0);
    *(standing *)out = (standing){getpriority(PRIO_PROCESS, 0), attributes[3]};
    return NULL;
}

static void *give_way_and_start_another(void *out)
{
    pthread_t thread;
    engram_worker_give_way();
    if (engram_worker_start(&thread, note_standing, out, NULL) == ENGRAM_OK)
        pthread_join(thread, NULL);
    return NULL;
}

static void giving_way_passes_to_children_alone(void **state)
{
    (void)state;
    standing before, theirs = {0}, after;
    note_standing(&before);
    run_worker(give_way_and_start_another, &theirs);
    note_standing(&after);
    assert_int_equal(after.niceness, before.niceness);
    assert_int_equal(after.turn_ns, before.turn_ns);
    assert_int_equal(theirs.niceness, before.niceness > 10 ? before.niceness : 10);
    const bool has_turns = before.turn_ns > 0 && sched_getscheduler(0) == SCHED_OTHER;
    const bool grows = has_turns && before.turn_ns < LONG_TURN_NS;
    assert_int_equal(theirs.turn_ns, grows ? LONG_TURN_NS : before.turn_ns);
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(signals_are_left_to_the_starter),
#ifdef __linux__
        cmocka_unit_test(giving_way_passes_to_children_alone),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
