#include "vec/kernels.h"

#include "base/buffer.h"
#include "base/cpu.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_USABLE = 3 };

static const engram_vec_kernels *usable[MAX_USABLE + 1];

static void detect(void)
{
    size_t n = 0;
#ifdef __x86_64__
    if (engram_cpu_has_avx512()) usable[n++] = &engram_vec_kernels_avx512;
    if (engram_cpu_has_avx2()) usable[n++] = &engram_vec_kernels_avx2;
#elif defined __aarch64__
    usable[n++] = &engram_vec_kernels_neon;
#endif
    usable[n] = &engram_vec_kernels_scalar;
}

const engram_vec_kernels *engram_vec_kernels_at(size_t index)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, detect);
    return index < MAX_USABLE ? usable[index] : NULL;
}

engram_status engram_vec_kernels_find(const char *name, const engram_vec_kernels **out,
                                      engram_error *err)
{
    const char *wanted = name ? name : getenv("ENGRAM_KERNELS");
    for (size_t i = 0; (*out = engram_vec_kernels_at(i)); i++)
        if (!wanted || !*wanted || strcmp(wanted, (*out)->name) == 0) return ENGRAM_OK;

    engram_buffer names = {0};
    for (size_t i = 0; usable[i]; i++)
        engram_buffer_printf(&names, "%s%s", i > 0 ? ", " : "", usable[i]->name);
    engram_error_set(err, ENGRAM_ERR_UNSUPPORTED, "%sthis CPU has no \"%s\" kernels, only %s",
                     name ? "" : "ENGRAM_KERNELS: ", wanted, engram_buffer_text(&names));
    engram_buffer_free(&names);
    return ENGRAM_ERR_UNSUPPORTED;
}
