/* Memory for arrays that are scanned: zeroed, aligned to a cache line, and when large, on huge
 * pages that can grow without being copied. */
#ifndef ENGRAM_BASE_PAGES_H
#define ENGRAM_BASE_PAGES_H

#include <stdbool.h>
#include <stddef.h>

enum { ENGRAM_HUGE_PAGE = 2 << 20 };

/* Start from {0}. With `data` set and no capacity, it borrows memory, and cannot grow. */
typedef struct {
    void *data;
    size_t capacity;
} engram_pages;

/* Makes room for `size` bytes, which may move the data. Returns false if out of memory. */
bool engram_pages_reserve(engram_pages *pages, size_t size);

void engram_pages_free(engram_pages *pages);

/* Asks for huge pages behind any mapping, where the system has them. */
void engram_prefer_huge_pages(const void *mapping, size_t size);

#endif
