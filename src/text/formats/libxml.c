#include "text/formats/libxml.h"

#include "base/library.h"

#include <pthread.h>

static engram_libxml table;
static engram_error fault;

static void load(void)
{
    /* Version 2.14 changed the name, but nothing that is used here. */
    static const char *const names[] = {ENGRAM_LIBRARY_FILE("libxml2", "2"),
                                        ENGRAM_LIBRARY_FILE("libxml2", "16"), NULL};
#define ENTRY(name) {#name, offsetof(engram_libxml, name)},
    static const engram_symbol symbols[] = {ENGRAM_LIBXML_FUNCTIONS(ENTRY){0}};
    if (engram_library_load(names, symbols, &table, &fault) == ENGRAM_OK)
        table.xmlInitParser();
    else
        engram_error_prefix(&fault, "HTML, DOCX and EPUB need libxml2 (`apt install libxml2`)");
}

engram_status engram_libxml_load(const engram_libxml **out, engram_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    *out = &table;
    return fault.code == ENGRAM_OK ? ENGRAM_OK : engram_fail(err, fault.code, "%s", fault.message);
}
