#include "base/library.h"

#include <dlfcn.h>
#include <string.h>

engram_status engram_library_load(const char *const *files, const engram_symbol *symbols,
                                  void *table, engram_error *err)
{
    void *library = NULL;
    for (; !library && *files; files++) library = dlopen(*files, RTLD_NOW);
    if (!library) return engram_fail(err, ENGRAM_ERR_IO, "%s", dlerror());
    for (; symbols->name; symbols++) {
        void *function = dlsym(library, symbols->name);
        if (!function) return engram_fail(err, ENGRAM_ERR_IO, "%s", dlerror());
        memcpy((char *)table + symbols->offset, (void *)&function, sizeof function);
    }
    return ENGRAM_OK;
}
