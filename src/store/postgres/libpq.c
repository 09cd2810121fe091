#include "store/postgres/libpq.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#ifdef __APPLE__
#define LIBRARY "libpq.5.dylib"
#else
#define LIBRARY "libpq.so.5"
#endif

engram_libpq engram_pq;
static engram_error fault;

static bool find_functions(void *library)
{
#define ENTRY(name) {"PQ" #name, offsetof(engram_libpq, name)},
    static const struct {
        const char *name;
        size_t offset;
    } functions[] = {ENGRAM_LIBPQ_FUNCTIONS(ENTRY)};
    for (size_t i = 0; i < ENGRAM_COUNT(functions); i++) {
        void *function = dlsym(library, functions[i].name);
        if (!function) return false;
        memcpy((char *)&engram_pq + functions[i].offset, (void *)&function, sizeof function);
    }
    return true;
}

static void load(void)
{
    void *library = dlopen(LIBRARY, RTLD_NOW);
    /* Homebrew keeps it off the search path. */
    if (!library) library = dlopen(ENGRAM_LIBPQ_FOLDER "/" LIBRARY, RTLD_NOW);
    if (!library || !find_functions(library))
        engram_error_set(&fault, ENGRAM_ERR_UNSUPPORTED,
                         "a store in PostgreSQL needs its client library, libpq 14 or later "
                         "(`apt install libpq5` or `brew install libpq`): %s",
                         dlerror());
}

engram_status engram_libpq_load(engram_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return fault.code == ENGRAM_OK ? ENGRAM_OK : engram_fail(err, fault.code, "%s", fault.message);
}
