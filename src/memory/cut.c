#include "memory/cut.h"

#include "memory/handle.h"
#include "memory/prompt.h"
#include "text/passage.h"

engram_status engram_cut_passages(const engram_source_document *document,
                                  engram_stored_passage_fn *visit, void *user, engram_error *err)
{
    engram_splitter splitter = engram_splitter_start(document->text, document->size);
    engram_passage cut = {"", 0, 1, 1};
    engram_buffer shown = {0};
    engram_status st = ENGRAM_OK;
    /* A row with no text still gets a passage, so that its title can be found. */
    for (uint64_t n = 0; st == ENGRAM_OK && (engram_splitter_next(&splitter, &cut) || n == 0);
         n++) {
        engram_prompt_passage(document->title, cut.text, cut.size, &shown);
        engram_stored_passage passage = {
            .ordinal = n,
            .first_line = cut.first_line,
            .last_line = cut.last_line,
            .digest = engram_digest_of(shown.data, shown.size),
            .title = document->title,
            .text = cut.text,
            .size = cut.size,
        };
        st = shown.failed ? engram_fail_nomem(err) : visit(&passage, user, err);
    }
    engram_buffer_free(&shown);
    return st;
}

typedef struct {
    engram *memory;
    int64_t document;
    uint64_t n_passages;
} destination;

static engram_status put_passage(const engram_stored_passage *cut, void *user, engram_error *err)
{
    destination *to = user;
    to->n_passages++;
    engram_stored_passage passage = *cut;
    passage.document = to->document;
    engram_status st = engram_poll(&to->memory->observer, err);
    return st == ENGRAM_OK ? engram_store_put_passage(to->memory->store, &passage, err) : st;
}

engram_status engram_put_passages(engram *memory, int64_t id,
                                  const engram_source_document *document, engram_tally *tally,
                                  engram_error *err)
{
    destination to = {memory, id};
    engram_status st = engram_cut_passages(document, put_passage, &to, err);
    if (tally) tally->n_passages_stored += to.n_passages;
    return st;
}
