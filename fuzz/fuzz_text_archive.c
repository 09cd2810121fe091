/* Any input as a zip archive, and as the members of one: checksums would keep most mutations of a
 * whole archive from the readers of DOCX and EPUB. Members are NAME, a line feed and the content,
 * with form feeds between them. */
#include "sourced.h"

#include <zip.h>

/* Borrows the text until the archive is closed, and cuts it up. */
static size_t add_members(zip_t *zip, char *text)
{
    size_t n = 0;
    for (char *member = NULL; (member = strsep(&text, "\f"));) {
        const char *name = strsep(&member, "\n");
        if (!member) continue;
        zip_source_t *content = zip_source_buffer(zip, member, strlen(member), 0);
        zip_int64_t index = zip_file_add(zip, name, content, 0);
        if (index < 0) zip_source_free(content);
        if (index >= 0) zip_set_file_compression(zip, (zip_uint64_t)index, ZIP_CM_STORE, 0);
        n += index >= 0;
    }
    return n;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_as("book.epub", data, size);

    char *text = strndup((const char *)data, size), packed[PIPE_CAPACITY];
    zip_source_t *memory = zip_source_buffer_create(NULL, 0, 0, NULL);
    zip_t *zip = zip_open_from_source(memory, ZIP_TRUNCATE, NULL);
    REQUIRE(text && zip);
    zip_source_keep(memory);
    bool has_members = add_members(zip, text) > 0;
    REQUIRE(zip_close(zip) == 0);
    if (has_members) {
        REQUIRE(zip_source_open(memory) == 0);
        read_as("book.epub", packed, (size_t)zip_source_read(memory, packed, sizeof packed));
        zip_source_close(memory);
    }
    zip_source_free(memory);
    free(text);
    return 0;
}
