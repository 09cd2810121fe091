#include "text/formats/reading.h"

#include "text/normal.h"
#include "text/space.h"

#include <inttypes.h>

engram_status engram_reading_visit(engram_reading *reading, const engram_source_document *document,
                                   engram_error *err)
{
    engram_status st = reading->visit(document, reading->user, err);
    reading->visit_failed = st != ENGRAM_OK;
    return st;
}

engram_status engram_reading_check(const engram_reading *reading, uint64_t size, engram_error *err)
{
    uint64_t limit = reading->source->max_document_bytes;
    if (size <= limit) return engram_poll(reading->source->observer, err);
    return engram_fail(err, ENGRAM_ERR_LIMIT,
                       "larger than the limit of %" PRIu64 " bytes for one document", limit);
}

static engram_status normalise(engram_buffer *text, engram_error *err)
{
    if (text->size > 0 && !text->failed) {
        engram_unify_line_ends(text, 0, &(bool){false});
        engram_compose(text, 0, true);
    }
    return engram_buffer_status(text, err);
}

engram_status engram_reading_finish(engram_reading *reading, engram_buffer *text,
                                    engram_buffer *title, const char *metadata, engram_error *err)
{
    engram_status st = normalise(text, err);
    if (st == ENGRAM_OK && title) st = normalise(title, err);
    if (st == ENGRAM_OK) st = engram_reading_check(reading, text->size, err);
    if (st != ENGRAM_OK) return st;

    engram_source_document document = {NULL, title ? engram_buffer_text(title) : "", metadata,
                                       engram_buffer_text(text), text->size};
    if (engram_space_trim(document.text, document.size) == 0 && *document.title == '\0')
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED, ENGRAM_SOURCE_EMPTY);
    return engram_reading_visit(reading, &document, err);
}
