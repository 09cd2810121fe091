/* Times engram_search() through the shared library, for packages.py to compare Python with.
 *
 *   searching STORE THREADS auto|words
 *
 * Searches for each line of standard input, and prints the milliseconds that it took. */
#include "base/clock.h"

#include <engram.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    if (argc != 4) {
        fprintf(stderr, "usage: %s STORE THREADS auto|words\n", argv[0]);
        return 2;
    }
    engram_options options = {.size = sizeof options,
                              .store = argv[1],
                              .n_threads = (uint32_t)strtoul(argv[2], NULL, 10)};
    engram_search_options search = {.size = sizeof search,
                                    .by = strcmp(argv[3], "words") == 0 ? ENGRAM_BY_WORDS
                                                                        : ENGRAM_BY_AUTO};
    engram *memory = NULL;
    engram_error err;
    engram_status st = engram_open(&options, &memory, &err);

    char *line = NULL;
    size_t capacity = 0;
    while (st == ENGRAM_OK && getline(&line, &capacity, stdin) > 0) {
        line[strcspn(line, "\n")] = '\0';
        engram_result *result = NULL;
        double start = engram_now_ms();
        st = engram_search(memory, line, &search, &result, &err);
        engram_result_free(result);
        printf("%f\n", engram_now_ms() - start);
    }
    if (st != ENGRAM_OK) fprintf(stderr, "%s\n", err.message);
    free(line);
    engram_close(memory);
    return st != ENGRAM_OK;
}
