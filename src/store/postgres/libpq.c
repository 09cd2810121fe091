#include "store/postgres/libpq.h"

#include "base/library.h"

#include <pthread.h>

#define LIBRARY ENGRAM_LIBRARY_FILE("libpq", "5")

engram_libpq engram_pq;
static engram_error fault;

static void load(void)
{
    /* Homebrew keeps it off the search path. */
    static const char *const files[] = {LIBRARY, (ENGRAM_LIBPQ_FOLDER "/" LIBRARY), NULL};
#define ENTRY(name) {"PQ" #name, offsetof(engram_libpq, name)},
    static const engram_symbol symbols[] = {ENGRAM_LIBPQ_FUNCTIONS(ENTRY){0}};
    engram_error cause;
    if (engram_library_load(files, symbols, &engram_pq, &cause) != ENGRAM_OK)
        engram_error_set(&fault, ENGRAM_ERR_UNSUPPORTED,
                         "a store in PostgreSQL needs its client library, libpq 14 or later "
                         "(`apt install libpq5` or `brew install libpq`): %s",
                         cause.message);
}

engram_status engram_libpq_load(engram_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return fault.code == ENGRAM_OK ? ENGRAM_OK : engram_fail(err, fault.code, "%s", fault.message);
}
