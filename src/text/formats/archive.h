/* The zip archives that DOCX and EPUB are. All that is unpacked from one counts towards the limit
 * of one document. */
#ifndef ENGRAM_TEXT_FORMATS_ARCHIVE_H
#define ENGRAM_TEXT_FORMATS_ARCHIVE_H

#include "text/formats/reading.h"
#include "text/formats/xml.h"

typedef struct {
    engram_reading *reading;
    struct zip *zip;
    uint64_t n_unpacked;
} engram_archive;

/* The next member from *index on whose name fits a shell pattern, or NULL. Start from 0. */
const char *engram_archive_find(const engram_archive *archive, const char *pattern,
                                uint64_t *index);

/* Whether there is such a member; if so, adds the size that it claims to *total. */
bool engram_archive_measure(const engram_archive *archive, const char *name, uint64_t *total);

/* Fails if unpacking n more bytes would pass the limit. */
engram_status engram_archive_afford(const engram_archive *archive, uint64_t n, engram_error *err);

/* Appends a member's decoded text. */
engram_status engram_archive_read(engram_archive *archive, const char *name, engram_buffer *text,
                                  engram_error *err);

/* Parses a member as XML. */
engram_status engram_archive_parse(engram_archive *archive, const char *name,
                                   const engram_xml_handler *handler, void *user,
                                   engram_error *err);

#define ENGRAM_DOCX_BODY "word/document*.xml" /* Word for the web writes document2.xml */
#define ENGRAM_EPUB_CONTAINER "META-INF/container.xml"

engram_status engram_read_docx(engram_archive *archive, engram_error *err);
engram_status engram_read_epub(engram_archive *archive, engram_error *err);

#endif
