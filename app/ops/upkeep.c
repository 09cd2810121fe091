/* stats, gc and pull. */
#include "ops/call.h"

static json_t *json_name(const char *name)
{
    return *name ? engram_json_path(name) : json_null();
}

static json_t *json_proxy(const engram_stats *s)
{
    return json_pack(
        "{sI sI sI sI sf sI}", "requests", (json_int_t)s->n_proxy_requests, "prompt_tokens",
        (json_int_t)s->n_proxy_prompt_tokens, "reused_tokens", (json_int_t)s->n_proxy_reused_tokens,
        "restored_tokens", (json_int_t)s->n_proxy_restored_tokens, "seconds_saved",
        (double)s->proxy_ms_saved / 1e3, "bytes_written", (json_int_t)s->n_proxy_bytes_written);
}

static json_t *json_cold(const engram_stats *s)
{
    json_t *budget = s->cold_budget ? json_integer((json_int_t)s->cold_budget) : json_null();
    return json_pack("{so so so so sI sI sI}", "place", json_name(s->cold), "warm_for",
                     json_name(s->warm_for), "cold_for", json_name(s->cold_for), "budget", budget,
                     "passages", (json_int_t)s->n_cold_kv, "bytes", (json_int_t)s->n_cold_kv_bytes,
                     "to_remove", (json_int_t)s->n_cold_to_remove);
}

static engram_status run_stats(const engram_call *call, engram_error *err)
{
    engram_stats s = {.size = sizeof s};
    engram_status st = engram_get_stats(call->memory, &s, err);
    if (st != ENGRAM_OK) return st;
    json_t *record = json_pack(
        "{so so so so so sI sI sI sI sI sI sI s{sI sI sI sI sI sI} so so}", "store",
        engram_json_path(s.store), "model", json_name(s.model), "search_model",
        json_name(s.search_model), "embedder", json_name(s.embedder), "codec", json_name(s.codec),
        "documents", (json_int_t)s.n_documents, "passages", (json_int_t)s.n_passages, "unread",
        (json_int_t)s.n_unread, "partly_read", (json_int_t)s.n_partly_read, "tokens",
        (json_int_t)s.n_tokens, "passages_with_kv", (json_int_t)s.n_passage_kv, "verdicts",
        (json_int_t)s.n_verdicts, "bytes", "text", (json_int_t)s.n_text_bytes, "search_keys",
        (json_int_t)s.n_key_bytes, "vectors", (json_int_t)s.n_vector_bytes, "passage_kv",
        (json_int_t)s.n_passage_kv_bytes, "prefix_kv", (json_int_t)s.n_prefix_kv_bytes, "kv_budget",
        (json_int_t)s.kv_budget, "proxy", json_proxy(&s), "cold", json_cold(&s));
    return engram_emit(call, record, err);
}

const engram_op engram_op_stats = {
    .name = "stats",
    .summary = "Show what the store holds, and the room it takes",
    .details = "Counts of reading are for the store's model. KV is counted for all models.",
    .example = "stats --json",
    .record = "Stats",
    .run = run_stats,
};

static engram_status run_gc(const engram_call *call, engram_error *err)
{
    engram_tally tally = {.size = sizeof tally};
    engram_status st = engram_gc(call->memory, &tally, err);
    return st == ENGRAM_OK ? engram_emit(call, engram_json_tally(&tally), err) : st;
}

const engram_op engram_op_gc = {
    .name = "gc",
    .summary = "Move old KV to the cold store, trim it to its budgets, and compact the store",
    .details =
        "Never removes text. With --kv-budget, the store keeps that budget from now on. With\n"
        "--codec it keeps that codec, and passages' KV is recoded: from their text, where the KV\n"
        "has already lost something. If that is interrupted, the same command carries on.\n"
        "The store keeps --cold, --warm-for, --cold-for and --cold-budget too.",
    .example = "gc --kv-budget 10G",
    .run = run_gc,
};

static engram_status run_pull(const engram_call *call, engram_error *err)
{
    const char *path = NULL;
    engram_status st = engram_pull(call->memory, engram_arg_text(call, "name"), &path, err);
    if (st != ENGRAM_OK) return st;
    return engram_emit(call, json_pack("{so}", "path", engram_json_path(path)), err);
}

const engram_op engram_op_pull = {
    .name = "pull",
    .summary = "Fetch a model, and print where it is",
    .details =
        "MODEL is smollm2-135m, smollm2-360m, smollm2-1.7b, the embedder all-minilm-l6-v2, or a\n"
        "Hugging Face repository as OWNER/NAME[:QUANT]. An interrupted download resumes. Other\n"
        "commands fetch their model when they first need it.",
    .example = "pull smollm2-360m",
    .operands = {{"name", ENGRAM_PARAM_TEXT, "MODEL"}},
    .operand_optional = true,
    .run = run_pull,
};
