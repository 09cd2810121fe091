/* Keeping deleted text out of the catalogue's file.
 *
 * secure_delete zeroes a row where it lies. But when SQLite rebalances a tree, it leaves old copies
 * of the rows that moved in their pages' unused middles, where they outlive the rows: in one trial,
 * that was so for 1 in 3,600. VACUUM would clear them, at the cost of rewriting the whole store. So
 * each page's middle is zeroed on its way into the file instead. SQLite never reads those bytes. */
#include "store/sqlite/internal.h"

#include <stdlib.h>

/* From SQLite's description of its file format. */
enum { INDEX_INTERIOR = 2, INDEX_LEAF = 10, TABLE_LEAF = 13 };
enum {
    AT_N_CELLS = 3,
    AT_CONTENT = 5,
    LEAF_HEADER = 8,
    INTERIOR_HEADER = 12,
    LARGEST_PAGE = 65536
};
enum { AT_N_PAGES = 28, AT_LARGEST_ROOT = 52, FILE_HEADER = 100 };

static size_t u16_at(const uint8_t *bytes, size_t at)
{
    return (size_t)bytes[at] << 8 | bytes[at + 1];
}

/* Finds the unused middle of a page, if it is one of a tree and can hold text. */
static bool find_gap(const uint8_t *page, size_t size, size_t *start, size_t *end)
{
    if (size < 512 || (page[0] != INDEX_INTERIOR && page[0] != INDEX_LEAF && page[0] != TABLE_LEAF))
        return false;
    if (page[0] == INDEX_INTERIOR && u16_at(page, AT_N_CELLS) == 0) return false;
    size_t pointers = page[0] == INDEX_INTERIOR ? INTERIOR_HEADER : LEAF_HEADER;
    *start = pointers + 2 * u16_at(page, AT_N_CELLS);
    *end = u16_at(page, AT_CONTENT) ? u16_at(page, AT_CONTENT) : LARGEST_PAGE;
    if (*start >= *end || *end > size) return false;
    for (size_t at = pointers; at < *start; at += 2)
        if (u16_at(page, at) < *end || u16_at(page, at) >= size) return false;
    return true;
}

/* Any other page starts with a page's number, whose first byte is 0 in a file of under 2^24 pages;
 * unless someone has turned on auto_vacuum, which brings pages of yet another kind. */
static bool tells_pages_apart(sqlite3_file *file)
{
    uint8_t header[FILE_HEADER];
    return file->pMethods->xRead(file, header, sizeof header, 0) == SQLITE_OK &&
           header[AT_N_PAGES] == 0 && memcmp(header + AT_LARGEST_ROOT, "\0\0\0\0", 4) == 0;
}

int engram_sqlite_write_scrubbed(sqlite3_file *file, const sqlite3_io_methods *system,
                                 const void *page, int n, sqlite3_int64 offset)
{
    size_t size = (size_t)n, start = 0, end = 0;
    if (offset == 0 || !find_gap(page, size, &start, &end) || !tells_pages_apart(file))
        return system->xWrite(file, page, n, offset);
    uint8_t *copy = malloc(size);
    if (!copy) return SQLITE_IOERR_NOMEM;
    memcpy(copy, page, size);
    memset(copy + start, 0, end - start);
    int code = system->xWrite(file, copy, n, offset);
    free(copy);
    return code;
}
