#include "base/worker.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>

#ifdef __linux__
#include <sched.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>
#endif

enum { NICENESS = 10 }; /* any more, and a thread could sit on a lock for too long */

engram_status engram_worker_start(pthread_t *thread, void *(*run)(void *), void *user,
                                  engram_error *err)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int code = pthread_create(thread, NULL, run, user);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = code;
    return code == 0 ? ENGRAM_OK : engram_fail_errno(err, "cannot start a thread");
}

#ifdef __linux__
/* However nice a thread is, one that wakes waits for its turn on the core to end. From Linux 6.12
 * it need not, if its own turns are the shorter, and those are at most 3 ms by default. Much longer
 * turns would be costly when threads that spin for each other have to share a core. */
static void take_long_turns(void)
{
    enum { TURN_NS = 4000000 };
    struct { /* struct sched_attr, which glibc lacks before 2.41 */
        uint32_t size, policy;
        uint64_t flags;
        int32_t niceness;
        uint32_t priority;
        uint64_t turn_ns, deadline_ns, period_ns;
    } rules = {0};
    if (syscall(SYS_sched_getattr, 0, &rules, sizeof rules, 0) != 0) return;
    if (rules.policy != SCHED_OTHER || rules.turn_ns >= TURN_NS) return;
    rules.turn_ns = TURN_NS;
    syscall(SYS_sched_setattr, 0, &rules, 0);
}
#endif

void engram_worker_give_way(void)
{
#ifdef __APPLE__
    pthread_set_qos_class_self_np(QOS_CLASS_UTILITY, 0);
#elif defined __linux__
    /* Linux gives each thread a niceness of its own. */
    if (getpriority(PRIO_PROCESS, 0) < NICENESS) setpriority(PRIO_PROCESS, 0, NICENESS);
    take_long_turns();
#endif
}
