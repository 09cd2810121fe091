#include "text/formats/filter.h"

#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __APPLE__
#include <crt_externs.h>
#define environ (*_NSGetEnviron())
#endif

enum { OUTPUT, COMPLAINT, N_PIPES };
enum { STEP = 1 << 14, TICK_MS = 50, PATIENCE_S = 60, MEMORY_MIB = 2048 };

/* A child that another thread starts must not inherit an end, or the pipe would never close. */
static int open_pipe(int ends[2])
{
#ifdef __APPLE__
    return pipe(ends) || fcntl(ends[0], F_SETFD, FD_CLOEXEC) || fcntl(ends[1], F_SETFD, FD_CLOEXEC);
#else
    return pipe2(ends, O_CLOEXEC);
#endif
}

/* Returns an errno. The caller's thread may block signals, which the child must not. */
static int spawn(const char *const *command, const int standard[3], pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    int cause = posix_spawnattr_init(&attributes);
    if (cause != 0) return cause;
    cause = posix_spawn_file_actions_init(&actions);
    if (cause == 0) {
        for (int fd = 0; cause == 0 && fd < 3; fd++)
            cause = posix_spawn_file_actions_adddup2(&actions, standard[fd], fd);
        posix_spawnattr_setsigmask(&attributes, &none);
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
        if (cause == 0)
            cause = posix_spawnp(pid, command[0], &actions, &attributes, (char *const *)command,
                                 environ);
        posix_spawn_file_actions_destroy(&actions);
    }
    posix_spawnattr_destroy(&attributes);
    return cause;
}

/* A small file can unpack to more than the machine holds. The child may copy its input, too. */
static void limit_memory(pid_t pid, int input)
{
#ifdef __linux__
    struct stat info;
    rlim_t most = (rlim_t)MEMORY_MIB << 20;
    if (fstat(input, &info) == 0) most += 3 * (rlim_t)info.st_size;
    prlimit(pid, RLIMIT_AS, &(struct rlimit){most, most}, NULL);
    prlimit(pid, RLIMIT_CORE, &(struct rlimit){0, 0}, NULL);
#else
    (void)pid, (void)input;
#endif
}

/* Reads what is ready, and at the pipe's end stops watching it. */
static engram_status take(struct pollfd *pipe, engram_buffer *out, engram_error *err)
{
    if (pipe->revents == 0) return ENGRAM_OK;
    char block[STEP];
    ssize_t n = read(pipe->fd, block, sizeof block);
    if (n < 0) return errno == EINTR ? ENGRAM_OK : engram_fail_errno(err, "reading a pipe");
    if (n == 0) pipe->fd = -1;
    engram_buffer_put(out, block, (size_t)n);
    return engram_buffer_status(out, err);
}

static engram_status collect(const engram_reading *reading, const char *program,
                             struct pollfd pipes[N_PIPES], engram_filtered *out, engram_error *err)
{
    engram_status st = ENGRAM_OK;
    double heard = engram_now_ms();
    while (st == ENGRAM_OK && (pipes[OUTPUT].fd >= 0 || pipes[COMPLAINT].fd >= 0)) {
        if (poll(pipes, N_PIPES, TICK_MS) > 0) {
            if (pipes[OUTPUT].revents != 0) heard = engram_now_ms();
            if (out->complaint.size > STEP && (pipes[COMPLAINT].revents & POLLIN))
                engram_buffer_truncate(&out->complaint, 0);
            st = take(&pipes[OUTPUT], &out->output, err);
            if (st == ENGRAM_OK) st = take(&pipes[COMPLAINT], &out->complaint, err);
        }
        if (st == ENGRAM_OK) st = engram_reading_check(reading, out->output.size, err);
        if (st == ENGRAM_OK && engram_now_ms() - heard > PATIENCE_S * 1e3)
            st = engram_fail(err, ENGRAM_ERR_LIMIT,
                             "%s gave no text within the limit of %d seconds", program, PATIENCE_S);
    }
    return st;
}

/* If the process ignores SIGCHLD there is no status to be had, and the output must speak. */
static bool ends_well(pid_t pid)
{
    int status = 0;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR) continue;
    return WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

engram_status engram_filter_run(const engram_reading *reading, const char *const *command, int fd,
                                engram_filtered *out, engram_error *err)
{
    int output[2] = {-1, -1}, complaint[2] = {-1, -1};
    pid_t pid = 0;
    int cause = open_pipe(output) == 0 && open_pipe(complaint) == 0
                    ? spawn(command, (int[]){fd, output[1], complaint[1]}, &pid)
                    : errno;
    if (output[1] >= 0) close(output[1]);
    if (complaint[1] >= 0) close(complaint[1]);

    engram_status st = ENGRAM_OK;
    if (pid > 0 && cause == 0) {
        limit_memory(pid, fd);
        struct pollfd pipes[N_PIPES] = {{output[0], POLLIN}, {complaint[0], POLLIN}};
        st = collect(reading, command[0], pipes, out, err);
        if (st != ENGRAM_OK) kill(pid, SIGKILL);
        out->failed = !ends_well(pid);
    } else {
        errno = cause;
        st = engram_fail_errno(err, command[0]);
    }
    if (output[0] >= 0) close(output[0]);
    if (complaint[0] >= 0) close(complaint[0]);
    /* Ctrl-C reaches the child too, and that must not pass for a damaged file. */
    return st == ENGRAM_OK ? engram_poll(reading->source->observer, err) : st;
}
