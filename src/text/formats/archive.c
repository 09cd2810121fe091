#include "text/formats/archive.h"

#include "text/decode.h"
#include "text/formats/kind.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>
#include <zip.h>

enum {
    STEP = 1 << 15,
    TRUSTED = 1 << 24 /* a larger member must first prove its size, at no cost in memory */
};

const char *engram_archive_find(const engram_archive *archive, const char *pattern, uint64_t *index)
{
    while (*index < (uint64_t)zip_get_num_entries(archive->zip, 0)) {
        const char *name = zip_get_name(archive->zip, (*index)++, 0);
        if (name && fnmatch(pattern, name, FNM_PATHNAME) == 0) return name;
    }
    return NULL;
}

bool engram_archive_measure(const engram_archive *archive, const char *name, uint64_t *total)
{
    zip_stat_t info;
    if (zip_stat(archive->zip, name, 0, &info) != 0) return false;
    *total = info.size > UINT64_MAX - *total ? UINT64_MAX : *total + info.size;
    return true;
}

engram_status engram_archive_afford(const engram_archive *archive, uint64_t n, engram_error *err)
{
    uint64_t total = n > UINT64_MAX - archive->n_unpacked ? UINT64_MAX : archive->n_unpacked + n;
    engram_status st = engram_reading_check(archive->reading, total, err);
    if (st == ENGRAM_ERR_LIMIT) engram_error_prefix(err, "once unpacked");
    return st;
}

static engram_status explain(zip_error_t *error, engram_error *err)
{
    int code = zip_error_code_zip(error);
    if (code == ZIP_ER_MEMORY) return engram_fail_nomem(err);
    if (code == ZIP_ER_NOPASSWD || code == ZIP_ER_ENCRNOTSUPP)
        return engram_fail(err, ENGRAM_ERR_INVALID, "encrypted; save a copy without the password");
    return engram_fail(err, ENGRAM_ERR_INVALID, "damaged: %s", zip_error_strerror(error));
}

/* Stops as soon as the member outgrows the size that it claims. `out` may be NULL. */
static engram_status unpack(const engram_archive *archive, const char *name, uint64_t size,
                            engram_buffer *out, engram_error *err)
{
    zip_file_t *file = zip_fopen(archive->zip, name, 0);
    if (!file) return explain(zip_get_error(archive->zip), err);
    engram_status st = ENGRAM_OK;
    for (zip_int64_t n = 1; st == ENGRAM_OK && n > 0; size -= (uint64_t)n) {
        char block[STEP];
        n = zip_fread(file, block, sizeof block);
        if (n < 0)
            st = explain(zip_file_get_error(file), err);
        else if ((uint64_t)n > size)
            st = engram_fail(err, ENGRAM_ERR_INVALID, "damaged: larger than it claims to be");
        else
            st = engram_poll(archive->reading->source->observer, err);
        if (st == ENGRAM_OK && out) engram_buffer_put(out, block, (size_t)n);
    }
    zip_fclose(file);
    return st == ENGRAM_OK && out ? engram_buffer_status(out, err) : st;
}

engram_status engram_archive_read(engram_archive *archive, const char *name, engram_buffer *text,
                                  engram_error *err)
{
    uint64_t size = 0;
    if (!engram_archive_measure(archive, name, &size))
        return engram_fail(err, ENGRAM_ERR_INVALID, "damaged: it lacks \"%s\"", name);
    engram_status st = engram_archive_afford(archive, size, err);
    if (st != ENGRAM_OK) return st;
    archive->n_unpacked += size;

    engram_buffer bytes = {0};
    if (size > TRUSTED) st = unpack(archive, name, size, NULL, err);
    if (st == ENGRAM_OK) st = unpack(archive, name, size, &bytes, err);
    if (st == ENGRAM_OK) st = engram_text_decode(engram_buffer_text(&bytes), bytes.size, text, err);
    engram_buffer_free(&bytes);
    if (st == ENGRAM_ERR_UNSUPPORTED)
        st = engram_fail(err, ENGRAM_ERR_INVALID, "not text, so either encrypted or damaged");
    if (st == ENGRAM_ERR_INVALID) engram_error_prefix(err, "%s", name);
    return st;
}

engram_status engram_archive_parse(engram_archive *archive, const char *name,
                                   const engram_xml_handler *handler, void *user, engram_error *err)
{
    engram_buffer text = {0};
    engram_status st = engram_archive_read(archive, name, &text, err);
    if (st == ENGRAM_OK) {
        st = engram_xml_parse(engram_buffer_text(&text), text.size, handler, user,
                              archive->reading->source->observer, err);
        if (st == ENGRAM_ERR_INVALID) engram_error_prefix(err, "%s", name);
    }
    engram_buffer_free(&text);
    return st;
}

engram_status engram_read_zip(engram_reading *reading, int fd, engram_error *err)
{
    int own = fcntl(fd, F_DUPFD_CLOEXEC, 0), code = 0;
    if (own < 0) return engram_fail_errno(err, "opening it");
    engram_archive archive = {reading, zip_fdopen(own, 0, &code)};
    if (!archive.zip) close(own);

    engram_status st = ENGRAM_OK;
    if (code == ZIP_ER_MEMORY)
        st = engram_fail_nomem(err);
    else if (archive.zip && engram_archive_find(&archive, ENGRAM_DOCX_BODY, &(uint64_t){0}))
        st = engram_read_docx(&archive, err);
    else if (archive.zip && engram_archive_measure(&archive, ENGRAM_EPUB_CONTAINER, &(uint64_t){0}))
        st = engram_read_epub(&archive, err);
    else if (engram_kind_of_name(reading->source->name) == ENGRAM_KIND_ZIP)
        st = engram_fail(err, ENGRAM_ERR_INVALID, "damaged: %s",
                         archive.zip ? "it holds no document" : "cut short, or not a zip archive");
    else
        st = engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "binary");
    if (archive.zip) zip_discard(archive.zip);
    return st;
}
