/* What the unit tests share. Include this first: it brings in cmocka and the headers it needs. */
#ifndef ENGRAM_TESTS_SUPPORT_H
#define ENGRAM_TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/buffer.h"
#include "base/random.h"

/* Pass &test_error to the call under test; the assertions below report its message. */
extern engram_error test_error;

/* A failed cmocka assertion never returns, but does not say so to static analysis. */
_Noreturn void test_abandon(const char *file, int line, const char *what, const char *detail);

#define require(condition)                                                                         \
    ((condition) ? (void)0 : test_abandon(__FILE__, __LINE__, #condition, ""))

#define assert_ok(call)                                                                            \
    ((call) == ENGRAM_OK ? (void)0 : test_abandon(__FILE__, __LINE__, #call, test_error.message))

/* The call fails with this status, and its message contains `words`. */
#define assert_fails(call, status, words)                                                          \
    test_check_failure(call, status, words, __FILE__, __LINE__)
void test_check_failure(engram_status got, engram_status want, const char *words, const char *file,
                        int line);

/* Set-up and tear-down for cmocka: *state is the path of a new, empty folder. */
int test_folder_setup(void **state);
int test_folder_teardown(void **state);
#define test_in_folder(test)                                                                       \
    cmocka_unit_test_setup_teardown(test, test_folder_setup, test_folder_teardown)

/* The same, but if ENGRAM_TEST_POSTGRES is a database's URL, it is emptied and *state is that. */
int test_place_setup(void **state);
int test_place_teardown(void **state);
#define test_in_place(test)                                                                        \
    cmocka_unit_test_setup_teardown(test, test_place_setup, test_place_teardown)

/* "folder/name", valid until eight more calls have been made. */
const char *test_path(const char *folder, const char *name);

/* Writes a file, making the folders above it. */
void test_write(const char *folder, const char *name, const void *bytes, size_t n);

/* Appends a file of tests/golden. A released format's file never changes; for a new one, set
 * ENGRAM_NEW_GOLDEN, and a missing file is first written from `fresh`. */
void test_golden(const char *name, const engram_buffer *fresh, engram_buffer *out);

/* The path of a tiny model, or of a file in llama.cpp's source, as `make test` provides them. */
const char *test_tiny_model(const char *name);
const char *test_llama_file(const char *name);

/* A standard normal number. */
float test_gaussian(uint64_t *seed);

#endif
