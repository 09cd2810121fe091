#include "model/backend.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <llama.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local char first_error[256];
static char folder[PATH_MAX];

static void remember_error(enum ggml_log_level level, const char *text, void *user)
{
    (void)user;
    if (level != GGML_LOG_LEVEL_ERROR || first_error[0] != '\0') return;
    const char *after_function = strstr(text, ": ");
    if (after_function) text = after_function + 2;
    snprintf(first_error, sizeof first_error, "%.*s", (int)strcspn(text, "\n"), text);
}

/* From Hopper on, ggml starts a CUDA kernel before the last has ended, and some of them race: Gemma
 * 4 then talks nonsense from its third token. Only this variable turns that off. */
static void keep_kernels_in_order(void)
{
    if (ggml_backend_reg_by_name("CUDA")) setenv("GGML_CUDA_PDL", "0", false);
}

/* Left to itself, ggml would also load back ends from the current directory. */
static void start(void)
{
    llama_log_set(remember_error, NULL);
    Dl_info library;
    char path[PATH_MAX];
    if (!dladdr(__extension__(void *) ggml_backend_load_all, &library)) return;
    snprintf(path, sizeof path, "%s", library.dli_fname);
    snprintf(folder, sizeof folder, "%s", dirname(path));
    if (!ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU))
        ggml_backend_load_all_from_path(folder);
    keep_kernels_in_order();
    /* With no back end at all, this would start the default search. */
    if (ggml_backend_reg_count() > 0) llama_backend_init();
}

engram_status engram_backend_start(engram_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    if (ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU)) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_MODEL, "%s holds no llama.cpp back end for this CPU",
                       folder);
}

bool engram_backend_has_gpu(void)
{
    return llama_supports_gpu_offload();
}

bool engram_backend_is_alone(void)
{
    return ggml_backend_dev_count() == 1;
}

void engram_backend_clear_error(void)
{
    first_error[0] = '\0';
}

const char *engram_backend_error(void)
{
    static const char advice[] = "; if the GPU is full, fewer --gpu-layers may fit";
    static _Thread_local char advised[sizeof first_error + sizeof advice];
    if (first_error[0] == '\0') return "llama.cpp gave no reason";
    if (!engram_backend_has_gpu() || !strstr(first_error, "allocat")) return first_error;
    snprintf(advised, sizeof advised, "%s%s", first_error, advice);
    return advised;
}
