#include "base/worker.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>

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

void engram_worker_give_way(void)
{
#ifdef __APPLE__
    pthread_set_qos_class_self_np(QOS_CLASS_UTILITY, 0);
#elif defined __linux__
    /* Linux gives each thread a niceness of its own. */
    if (getpriority(PRIO_PROCESS, 0) < NICENESS) setpriority(PRIO_PROCESS, 0, NICENESS);
#endif
}
