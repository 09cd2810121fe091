#include "support.h"

#include "base/file.h"

#include <ftw.h>
#include <libgen.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_PATH = 4096, N_PATHS = 8, MAX_OPEN_FOLDERS = 16 };

engram_error test_error;

void test_abandon(const char *file, int line, const char *what, const char *detail)
{
    print_error("%s %s\n", what, detail);
    _fail(file, line);
    abort();
}

void test_check_failure(engram_status got, engram_status want, const char *words, const char *file,
                        int line)
{
    if (got == ENGRAM_OK) test_abandon(file, line, "succeeded; expected", words);
    if (got != want || test_error.code != want)
        test_abandon(file, line, "failed with the wrong status:", test_error.message);
    if (!strstr(test_error.message, words))
        test_abandon(file, line, "failed with the wrong message:", test_error.message);
}

int test_folder_setup(void **state)
{
    const char *base = getenv("TMPDIR");
    char *pattern = engram_format("%s/engram-test.XXXXXX", base ? base : "/tmp");
    *state = pattern && mkdtemp(pattern) ? realpath(pattern, NULL) : NULL;
    free(pattern);
    return *state ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk)
{
    (void)info, (void)kind, (void)walk;
    return remove(path);
}

int test_folder_teardown(void **state)
{
    int result = nftw(*state, remove_entry, MAX_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return result;
}

const char *test_path(const char *folder, const char *name)
{
    static char paths[N_PATHS][MAX_PATH];
    static size_t next;
    char path[MAX_PATH];
    require(snprintf(path, sizeof path, "%s/%s", folder, name) < MAX_PATH);
    return memcpy(paths[next++ % N_PATHS], path, sizeof path);
}

void test_write(const char *folder, const char *name, const void *bytes, size_t n)
{
    assert_ok(engram_folder_make(dirname((char *)test_path(folder, name)), &test_error));
    assert_ok(engram_file_replace(test_path(folder, name), bytes, n, &test_error));
}

void test_golden(const char *name, const engram_buffer *fresh, engram_buffer *out)
{
    if (getenv("ENGRAM_NEW_GOLDEN") && access(test_path(GOLDEN_DIR, name), F_OK) != 0)
        test_write(GOLDEN_DIR, name, fresh->data, fresh->size);
    assert_ok(engram_file_read(test_path(GOLDEN_DIR, name), SIZE_MAX, out, &test_error));
}

static const char *under(const char *variable, const char *name)
{
    const char *folder = getenv(variable);
    if (!folder) test_abandon(__FILE__, __LINE__, variable, "is not set; use `make test`");
    return test_path(folder, name);
}

const char *test_tiny_model(const char *name)
{
    return under("ENGRAM_TINY_MODELS", name);
}

const char *test_llama_file(const char *name)
{
    return under("LLAMA_SOURCE", name);
}

float test_gaussian(uint64_t *seed)
{
    double radius = (double)((engram_random(seed) >> 11) + 1) * 0x1p-53;
    double turn = (double)(engram_random(seed) >> 11) * 0x1p-53;
    return (float)(sqrt(-2 * log(radius)) * cos(2 * M_PI * turn));
}
