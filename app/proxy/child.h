/* A llama-server that the proxy starts, and stops. */
#ifndef ENGRAM_PROXY_CHILD_H
#define ENGRAM_PROXY_CHILD_H

#include "base/buffer.h"

#include <sys/types.h>

/* The value of a command's last `flag`, or NULL. */
const char *engram_command_flag(const char *const *command, const char *flag);

/* Adds the flags that the proxy needs, and appends the server's address to `url`. Its output goes
 * to standard error. */
engram_status engram_child_start(const char *const *command, const char *slot_folder, pid_t *pid,
                                 engram_buffer *url, engram_error *err);

/* Fails once it has ended, saying how, and sets *pid to 0. */
engram_status engram_child_check(pid_t *pid, engram_error *err);

/* Accepts 0. */
void engram_child_stop(pid_t pid);

#endif
