/* Copies a template from standard input to standard output, and fills in its placeholders. The
 * build runs this on the files in packaging/. */
#include "manual/manual.h"

#include "base/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *line;
    void (*print)(void);
} placeholders[] = {
    {".\\\" @COMMANDS@\n", engram_manual_commands},
    {".\\\" @OPTIONS@\n", engram_manual_options},
    {"# @WORDS@\n", engram_manual_words},
};

static void print_line(const char *line)
{
    for (size_t i = 0; i < ENGRAM_COUNT(placeholders); i++)
        if (strcmp(line + strspn(line, " "), placeholders[i].line) == 0) {
            placeholders[i].print();
            return;
        }
    static const char version[] = "@VERSION@";
    const char *at = strstr(line, version);
    if (at)
        printf("%.*s%s%s", (int)(at - line), line, ENGRAM_VERSION, at + strlen(version));
    else
        fputs(line, stdout);
}

int main(void)
{
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, stdin) >= 0) print_line(line);
    free(line);
    if (fflush(stdout) == 0 && !ferror(stdout) && !ferror(stdin)) return EXIT_SUCCESS;
    perror("engram_manual");
    return EXIT_FAILURE;
}
