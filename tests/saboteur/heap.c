/* Allocations, which are told apart by where they are called from. Those of llama.cpp, of C++ and
 * of the C library's own insides never fail. */
#include "saboteur.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

void *our_malloc(size_t size) REPLACES(malloc);
void *our_calloc(size_t n, size_t size) REPLACES(calloc);
void *our_realloc(void *old, size_t size) REPLACES(realloc);
void *our_aligned_alloc(size_t alignment, size_t size) REPLACES(aligned_alloc);
char *our_strdup(const char *text) REPLACES(strdup);
char *our_strndup(const char *text, size_t n) REPLACES(strndup);
char *our_realpath(const char *path, char *out) REPLACES(realpath);
void our_free(void *block) REPLACES(free);

void *real_malloc(size_t size) __asm__("__libc_malloc");
void *real_calloc(size_t n, size_t size) __asm__("__libc_calloc");
void *real_realloc(void *old, size_t size) __asm__("__libc_realloc");
void *real_memalign(size_t alignment, size_t size) __asm__("__libc_memalign");
void real_free(void *block) __asm__("__libc_free");

/* ---- Callers ---- */

#define CALLER find_owner((uintptr_t)__builtin_return_address(0))

typedef struct {
    uintptr_t start, size;
    target of;
} owner;

static owner owners[8];
static size_t n_owners;

/* The program itself has no name. */
static target target_of(const char *object)
{
    if (strstr(object, "/libjansson.") || strstr(object, "/libutf8proc.")) return TARGET_PARSERS;
    if (strstr(object, "/libsqlite3.")) return TARGET_SQLITE;
    return *object == '\0' ? TARGET_OURS : N_TARGETS;
}

static int note_owner(struct dl_phdr_info *object, size_t size, void *user)
{
    (void)size;
    (void)user;
    target of = target_of(object->dlpi_name);
    for (size_t i = 0; of != N_TARGETS && i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *part = &object->dlpi_phdr[i];
        if (part->p_type != PT_LOAD || !(part->p_flags & PF_X)) continue;
        if (n_owners == sizeof owners / sizeof *owners) abort();
        owners[n_owners++] = (owner){object->dlpi_addr + part->p_vaddr, part->p_memsz, of};
    }
    return 0;
}

void saboteur_watch_heap(void)
{
    dl_iterate_phdr(note_owner, NULL);
}

static const owner *find_owner(uintptr_t address)
{
    for (size_t i = 0; i < n_owners; i++)
        if (address - owners[i].start < owners[i].size) return &owners[i];
    return NULL;
}

static bool fails(const owner *caller)
{
    if (!caller || !saboteur_strikes(caller->of)) return false;
    errno = ENOMEM;
    return true;
}

/* ---- The blocks that those callers hold, to find leaks ---- */

enum { N_CHAINS = 4093 };

typedef struct held {
    const void *block;
    struct held *next;
} held;

static held *chains[N_CHAINS];
static size_t n_held;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *hold(const owner *caller, void *block)
{
    if (!caller || !block) return block;
    held *h = real_malloc(sizeof *h), **chain = &chains[(uintptr_t)block % N_CHAINS];
    if (!h) abort();
    pthread_mutex_lock(&lock);
    *h = (held){block, *chain};
    *chain = h;
    n_held++;
    pthread_mutex_unlock(&lock);
    return block;
}

static bool let_go(const void *block)
{
    pthread_mutex_lock(&lock);
    held **link = &chains[(uintptr_t)block % N_CHAINS];
    while (*link && (*link)->block != block) link = &(*link)->next;
    held *h = *link;
    if (h) {
        *link = h->next;
        n_held--;
    }
    pthread_mutex_unlock(&lock);
    bool was_held = h != NULL;
    real_free(h);
    return was_held;
}

/* So that reading what is not yet set, or has been freed, goes wrong. */
static void *soil(void *block)
{
    return block ? memset(block, 0xA5, malloc_usable_size(block)) : NULL;
}

size_t saboteur_count_unfreed(void)
{
    return n_held;
}

/* ---- The C library's functions ---- */

void *our_malloc(size_t size)
{
    const owner *caller = CALLER;
    if (!caller) return real_malloc(size);
    return fails(caller) ? NULL : hold(caller, soil(real_malloc(size)));
}

void *our_calloc(size_t n, size_t size)
{
    const owner *caller = CALLER;
    return fails(caller) ? NULL : hold(caller, real_calloc(n, size));
}

void *our_realloc(void *old, size_t size)
{
    const owner *caller = CALLER;
    if (fails(caller)) return NULL;
    let_go(old);
    return hold(caller, real_realloc(old, size));
}

void *our_aligned_alloc(size_t alignment, size_t size)
{
    const owner *caller = CALLER;
    return fails(caller) ? NULL : hold(caller, real_memalign(alignment, size));
}

static char *copy(const owner *caller, const char *text, size_t n)
{
    char *made = fails(caller) ? NULL : hold(caller, real_calloc(n + 1, 1));
    return made ? memcpy(made, text, n) : NULL;
}

char *our_strdup(const char *text)
{
    return copy(CALLER, text, strlen(text));
}

char *our_strndup(const char *text, size_t n)
{
    return copy(CALLER, text, strnlen(text, n));
}

char *our_realpath(const char *path, char *out)
{
    const owner *caller = out ? NULL : CALLER;
    char *(*real)(const char *, char *) = NULL;
    *(void **)&real = dlsym(RTLD_NEXT, "realpath");
    return fails(caller) ? NULL : hold(caller, real(path, out));
}

void our_free(void *block)
{
    real_free(let_go(block) ? soil(block) : block);
}
