#include "ops/found.h"

#include "eval/summary.h"
#include "memory/result.h"
#include "ops/choice.h"
#include "ops/snippet.h"
#include "ops/tuning.h"

static json_t *json_explanation(const engram_hit *h)
{
    json_t *parts = json_object(), *attended = json_array();
    for (const engram_part *p = h->parts; p < h->parts + h->n_parts; p++)
        parts = engram_json_merge(parts, json_pack("{sf}", p->name, engram_tidy(p->value)));
    for (const engram_part *p = h->attended; p < h->attended + h->n_attended; p++)
        attended = engram_json_append(
            attended, json_pack("{ss sf}", "word", p->name, "share", engram_tidy(p->value)));
    return json_pack("{so so}", "parts", parts, "attended", attended);
}

static json_t *json_hit(const engram_hit *h, const char *query)
{
    engram_buffer snippet = {0};
    engram_snippet(h->text, query, &snippet);
    json_t *hit = json_pack(
        "{ss sf ss s[II] ss ss ss so sI}", "id", h->id, "score", engram_tidy(h->score), "text",
        h->text, "lines", (json_int_t)h->first_line, (json_int_t)h->last_line, "snippet",
        snippet.data, "space", h->space, "title", h->title, "metadata",
        engram_json_metadata(h->metadata), "passage", (json_int_t)engram_hit_place(h).ordinal + 1);
    engram_buffer_free(&snippet);
    if (h->first_page > 0)
        hit = engram_json_merge(hit, json_pack("{s[II]}", "pages", (json_int_t)h->first_page,
                                               (json_int_t)h->last_page));
    return h->parts ? engram_json_merge(hit, json_explanation(h)) : hit;
}

static json_t *json_signals(const engram_result *r)
{
    return json_pack("[s*s*s*s*]", r->by_words ? "words" : NULL,
                     r->by_attention ? "attention" : NULL, r->by_fingerprint ? "fingerprint" : NULL,
                     r->by_embedding ? "embedding" : NULL);
}

static json_t *json_course(const engram_result *r)
{
    json_t *stages = json_array();
    for (unsigned i = 0; r->stages >> i != 0; i++)
        if (r->stages >> i & 1)
            stages = engram_json_append(stages, engram_json_choice(ENGRAM_STAGES, i));
    return json_pack("{so sf sI}", "stages", stages, "margin", engram_tidy(r->margin), "examined",
                     (json_int_t)r->n_examined);
}

json_t *engram_json_found(json_t *record, const char *key, const engram_call *call,
                          const engram_result *result, const char *query)
{
    json_t *hits = json_array();
    for (size_t i = 0; hits && i < result->n_hits; i++)
        hits = engram_json_append(hits, json_hit(result->hits[i], query));
    record = engram_json_merge(record, json_pack("{ss sf so so}", "confidence",
                                                 engram_level_names[result->confidence],
                                                 "probability", engram_tidy(result->probability),
                                                 "by", json_signals(result), key, hits));
    return engram_arg_flag(call, "explain") ? engram_json_merge(record, json_course(result))
                                            : record;
}
