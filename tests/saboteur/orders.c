/* Before main(), the process becomes a server that forks for each order, since loading the program
 * would be half of a run's time.
 *
 * An order is an `order` on standard input, and is answered with the wait status. In the folder
 * $SABOTEUR_STAGE, `disk` is what is watched, `in`, `out` and `err` are a run's streams, and
 * `journal` has a line of JSON for each event, followed by the event's bytes. */
#include "saboteur.h"

#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

static struct {
    uint32_t target;
    uint32_t nth; /* from 1, so 0 fails nothing */
    uint32_t persists;
    uint32_t patience; /* in seconds */
} order;

static char disk[PATH_MAX];
static int journal = -1;
static atomic_uint n_calls[N_TARGETS];

bool saboteur_strikes(target of)
{
    unsigned n = ++n_calls[of];
    return of == order.target && order.nth > 0 &&
           (order.persists ? n >= order.nth : n == order.nth);
}

bool saboteur_persists(void)
{
    return order.persists;
}

bool saboteur_watches(const char *path)
{
    size_t n = strlen(disk);
    return journal >= 0 && strncmp(path, disk, n) == 0 && (path[n] == '/' || path[n] == '\0');
}

/* Each event notes how much has been printed, since that is what the user has been promised. */
void saboteur_record(const char *kind, const char *path, uint64_t number, const void *bytes,
                     size_t n)
{
    char line[2 * PATH_MAX];
    int length =
        snprintf(line, sizeof line, "[\"%s\", \"%s\", %llu, %lld, %zu]\n", kind, path,
                 (unsigned long long)number, (long long)lseek(STDOUT_FILENO, 0, SEEK_CUR), n);
    struct iovec parts[] = {{line, (size_t)length}, {(void *)bytes, n}};
    if (writev(journal, parts, 2) != length + (ssize_t)n) abort();
}

static int open_on_stage(const char *stage, const char *name, int flags)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", stage, name);
    int fd = open(path, flags | O_CLOEXEC, 0600);
    if (fd < 0) abort();
    return fd;
}

static void begin_run(const char *stage)
{
    const int anew = O_WRONLY | O_CREAT | O_TRUNC;
    dup2(open_on_stage(stage, "in", O_RDONLY), STDIN_FILENO);
    dup2(open_on_stage(stage, "out", anew), STDOUT_FILENO);
    dup2(open_on_stage(stage, "err", anew), STDERR_FILENO);
    snprintf(disk, sizeof disk, "%s/disk", stage);
    journal = open_on_stage(stage, "journal", anew);
    unsetenv("LD_PRELOAD"); /* a program that the run starts is left alone */
    alarm(order.patience);
    saboteur_watch_heap();
}

__attribute__((constructor)) static void serve(void)
{
    const char *stage = getenv("SABOTEUR_STAGE");
    while (stage && read(STDIN_FILENO, &order, sizeof order) == sizeof order) {
        pid_t run = fork();
        if (run == 0) {
            begin_run(stage);
            return;
        }
        int status = 0;
        if (run < 0 || waitpid(run, &status, 0) != run) abort();
        if (write(STDOUT_FILENO, &status, sizeof status) != sizeof status) abort();
    }
    _exit(stage ? EXIT_SUCCESS : EXIT_FAILURE);
}

__attribute__((destructor)) static void end_run(void)
{
    uint32_t counts[N_TARGETS];
    for (size_t i = 0; i < N_TARGETS; i++) counts[i] = n_calls[i];
    saboteur_record("exit", "", saboteur_count_unfreed(), counts, sizeof counts);
}
