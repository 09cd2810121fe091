#include "base/pages.h"

#include "base/number.h"

#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64 };

void engram_prefer_huge_pages(const void *mapping, size_t size)
{
#ifdef MADV_HUGEPAGE
    madvise((void *)mapping, size, MADV_HUGEPAGE);
#else
    (void)mapping;
    (void)size;
#endif
}

static void *allocate(size_t capacity)
{
    if (capacity < ENGRAM_HUGE_PAGE) {
        void *data = aligned_alloc(CACHE_LINE, capacity);
        return data ? memset(data, 0, capacity) : NULL;
    }
    void *data = mmap(NULL, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (data == MAP_FAILED) return NULL;
    engram_prefer_huge_pages(data, capacity);
    return data;
}

bool engram_pages_reserve(engram_pages *pages, size_t size)
{
    assert(!pages->data || pages->capacity > 0); /* borrowed memory cannot grow */
    if (pages->data && size <= pages->capacity) return true;
    if (size > SIZE_MAX / 2) return false;
    size = engram_max(size + 1, pages->capacity + pages->capacity / 2);
    engram_pages grown = {
        .capacity = engram_pad(size, size < ENGRAM_HUGE_PAGE ? CACHE_LINE : ENGRAM_HUGE_PAGE)};

#ifdef MREMAP_MAYMOVE
    if (pages->capacity >= ENGRAM_HUGE_PAGE) {
        grown.data = mremap(pages->data, pages->capacity, grown.capacity, MREMAP_MAYMOVE);
        if (grown.data != MAP_FAILED) *pages = grown;
        return grown.data != MAP_FAILED;
    }
#endif
    grown.data = allocate(grown.capacity);
    if (!grown.data) return false;
    if (pages->data) memcpy(grown.data, pages->data, pages->capacity);
    engram_pages_free(pages);
    *pages = grown;
    return true;
}

void engram_pages_free(engram_pages *pages)
{
    if (pages->capacity >= ENGRAM_HUGE_PAGE)
        munmap(pages->data, pages->capacity);
    else if (pages->capacity > 0)
        free(pages->data);
    *pages = (engram_pages){0};
}
