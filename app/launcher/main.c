/* The `engram` that a wheel puts on the PATH.
 *
 * The real program lies beside its libraries in site-packages, whose place depends on the Python
 * that installs it. This finds it and becomes it, without the cost of starting Python. */
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Several Pythons may share a prefix, and each hold another version. */
#define PROGRAM "engram/bin-" ENGRAM_VERSION "/engram"

enum { EXIT_NOT_FOUND = 127 };

/* Returns only if it fails. */
static void run_from(const char *prefix, const char *packages, char **argv)
{
    char pattern[3 * PATH_MAX];
    size_t n = 0;
    for (; *prefix; prefix++) {
        if (strchr("*?[\\", *prefix)) pattern[n++] = '\\';
        pattern[n++] = *prefix;
    }
    snprintf(pattern + n, sizeof pattern - n, "%s/" PROGRAM, packages);

    glob_t found = {0};
    if (glob(pattern, 0, NULL, &found) == 0) {
        execv(found.gl_pathv[0], argv);
        perror(found.gl_pathv[0]);
    }
    globfree(&found);
}

int main(int argc, char **argv)
{
    (void)argc;
    char prefix[PATH_MAX];
    if (!realpath("/proc/self/exe", prefix)) {
        perror("engram: /proc/self/exe");
        return EXIT_FAILURE;
    }
    for (int level = 0; level < 2; level++) { /* from PREFIX/bin/engram */
        char *slash = strrchr(prefix, '/');
        if (slash) *slash = '\0';
    }
    run_from(prefix, "/lib*/*/*-packages", argv);
    run_from(prefix, "", argv); /* pip install --target */
    fprintf(stderr,
            "engram: no package under %s holds " PROGRAM "; to have this command elsewhere, link "
            "to it instead of copying it\n",
            prefix);
    return EXIT_NOT_FOUND;
}
