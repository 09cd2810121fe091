#include "base/output.h"

#include "base/draft.h"

engram_status engram_output_write(const char *path, const engram_buffer *bytes, mode_t mode,
                                  engram_error *err)
{
    engram_draft draft;
    engram_status st = engram_draft_start(path, mode, &draft, err);
    if (st == ENGRAM_OK) st = engram_draft_put(&draft, bytes->data, bytes->size, err);
    return engram_draft_end(&draft, st, err);
}

engram_status engram_output_check(const char *path, engram_error *err)
{
    engram_draft draft;
    engram_status st = engram_draft_start(path, 0600, &draft, err);
    engram_draft_end(&draft, ENGRAM_ERR_CANCELLED, NULL);
    return st;
}
