#include "proxy/child.h"

#include "base/clock.h"
#include "net/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#define LOOPBACK "127.0.0.1"

enum { GRACE_MS = 10000, PAUSE_MS = 10, EXIT_NOT_RUN = 127 };

const char *engram_command_flag(const char *const *command, const char *flag)
{
    const char *value = NULL;
    for (; *command; command++)
        if (strcmp(*command, flag) == 0) value = command[1];
    return value;
}

/* Its own process group keeps Ctrl-C from it until its slots are saved. */
static _Noreturn void become(char *const *words, pid_t parent, int report)
{
    setpgid(0, 0);
#ifdef __linux__
    prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
    signal(SIGPIPE, SIG_DFL);
    signal(SIGTTOU, SIG_IGN);
    /* The store does that cache's job. Unlike a flag, this does not trouble an older server. */
    setenv("LLAMA_ARG_CACHE_IDLE_SLOTS", "0", 0);
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (getppid() == parent && dup2(nothing, STDIN_FILENO) >= 0 &&
        dup2(STDERR_FILENO, STDOUT_FILENO) >= 0)
        execvp(words[0], words);
    int cause = errno;
    _exit(write(report, &cause, sizeof cause) > 0 ? EXIT_NOT_RUN : EXIT_FAILURE);
}

static engram_status spawn(char *const *words, pid_t *pid, engram_error *err)
{
    int ends[2], cause = 0;
    if (pipe(ends) != 0) return engram_fail_errno(err, words[0]);
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    pid_t parent = getpid(), child = fork();
    if (child == 0) become(words, parent, ends[1]);
    if (child < 0) cause = errno;
    close(ends[1]);
    if (child > 0 && read(ends[0], &cause, sizeof cause) > 0) waitpid(child, NULL, 0);
    close(ends[0]);
    *pid = cause == 0 ? child : 0;
    errno = cause;
    return cause == 0 ? ENGRAM_OK : engram_fail_errno(err, words[0]);
}

static void put_word(engram_buffer *words, const char *word)
{
    engram_buffer_put(words, &word, sizeof word);
}

/* Returns the value that the flag ends up with. */
static const char *ensure_flag(engram_buffer *words, const char *const *command, const char *flag,
                               const char *value)
{
    const char *given = engram_command_flag(command, flag);
    if (given) return given;
    put_word(words, flag);
    put_word(words, value);
    return value;
}

engram_status engram_child_start(const char *const *command, const char *slot_folder, pid_t *pid,
                                 engram_buffer *url, engram_error *err)
{
    uint16_t number = 0;
    int fd = -1;
    engram_status st = engram_listen(LOOPBACK, &number, &fd, err);
    if (st != ENGRAM_OK) return st;
    close(fd);
    char free_port[8];
    snprintf(free_port, sizeof free_port, "%u", number);

    engram_buffer words = {0};
    for (const char *const *word = command; *word; word++) put_word(&words, *word);
    ensure_flag(&words, command, "--slot-save-path", slot_folder);
    const char *host = ensure_flag(&words, command, "--host", LOOPBACK);
    const char *port = ensure_flag(&words, command, "--port", free_port);
    put_word(&words, NULL);
    engram_put_address(url, host, port);
    st = words.failed || url->failed ? engram_fail_nomem(err) : spawn(words.data, pid, err);
    engram_buffer_free(&words);
    return st;
}

engram_status engram_child_check(pid_t *pid, engram_error *err)
{
    int status = 0;
    if (*pid == 0 || waitpid(*pid, &status, WNOHANG) == 0) return ENGRAM_OK;
    *pid = 0;
    if (WIFSIGNALED(status))
        return engram_fail(err, ENGRAM_ERR_MODEL, "the server was ended by signal %d",
                           WTERMSIG(status));
    return engram_fail(err, ENGRAM_ERR_MODEL, "the server exited with status %d",
                       WEXITSTATUS(status));
}

void engram_child_stop(pid_t pid)
{
    if (pid == 0) return;
    kill(pid, SIGTERM);
    for (double deadline = engram_now_ms() + GRACE_MS; engram_now_ms() < deadline;
         poll(NULL, 0, PAUSE_MS))
        if (waitpid(pid, NULL, WNOHANG) != 0) return;
    kill(-pid, SIGKILL);
    waitpid(pid, NULL, 0);
}
