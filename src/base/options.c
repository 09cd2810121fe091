#include "base/options.h"

#include "base/cpu.h"
#include "base/number.h"

#include <string.h>

enum { MAX_THREADS = 512 };

engram_status engram_take_options(void *ours, size_t size, const void *theirs, engram_error *err)
{
    memset(ours, 0, size);
    if (!theirs) return ENGRAM_OK;
    size_t their_size = *(const size_t *)theirs;
    if (their_size < sizeof their_size)
        return engram_fail(err, ENGRAM_ERR_INVALID, "the options' size field is not set");
    for (size_t i = size; i < their_size; i++)
        if (((const uint8_t *)theirs)[i] != 0)
            return engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                               "an option is set that Engram " ENGRAM_VERSION " does not have");
    memcpy(ours, theirs, engram_min(size, their_size));
    return ENGRAM_OK;
}

engram_status engram_give_facts(void *theirs, const void *ours, size_t size, engram_error *err)
{
    size_t their_size = *(const size_t *)theirs;
    if (their_size < sizeof their_size)
        return engram_fail(err, ENGRAM_ERR_INVALID, "the result's size field is not set");
    memset(theirs, 0, their_size);
    memcpy(theirs, ours, engram_min(size, their_size));
    *(size_t *)theirs = their_size;
    return ENGRAM_OK;
}

engram_status engram_take_threads(uint32_t asked, uint32_t *n_threads, engram_error *err)
{
    if (asked > MAX_THREADS)
        return engram_fail(err, ENGRAM_ERR_LIMIT, "%u threads are more than the limit of %d", asked,
                           MAX_THREADS);
    *n_threads = asked ? asked : engram_cpu_count();
    return ENGRAM_OK;
}
