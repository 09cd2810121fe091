#include "memory/stale.h"

#include "memory/hosting.h"
#include "text/source.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static engram_status take_digest(const engram_source_document *document, void *digest,
                                 engram_error *err)
{
    (void)err;
    *(engram_digest *)digest = engram_digest_of_document(document);
    return ENGRAM_OK;
}

/* Returns -1 unless it may be read, and has been touched since it was stored. */
static int open_if_touched(const engram *memory, const engram_stored_document *document)
{
    const int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK;
    const char *path = document->name;
    struct stat info;
    if (*path != '/' || stat(path, &info) != 0 || !S_ISREG(info.st_mode)) return -1;
    if (info.st_ctime < document->modified || engram_is_in_store(memory, path)) return -1;
    int fd = -1;
    return engram_fence_open(memory->fence, path, flags, &fd, NULL) == ENGRAM_OK ? fd : -1;
}

void engram_warn_if_stale(engram *memory, const engram_stored_document *document)
{
    engram_source source = {.fd = open_if_touched(memory, document),
                            .name = document->name,
                            .max_document_bytes = memory->max_document_bytes,
                            .observer = &(engram_observer){.outer = &memory->observer}};
    if (source.fd < 0) return;
    engram_digest now = document->digest;
    engram_error cause;
    engram_status st = engram_source_read(&source, take_digest, &now, &cause);
    close(source.fd);
    if (st == ENGRAM_OK && !engram_digest_equal(&now, &document->digest))
        engram_warn(&memory->observer,
                    "%s differs from its stored text, which is what is used: add it again",
                    document->name);
}
