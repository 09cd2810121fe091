#include "ops/inspect_model.h"

#include "memory/appraisal.h"
#include "ops/call.h"

#include <stdio.h>
#include <stdlib.h>

static json_t *count(size_t n)
{
    return json_integer((json_int_t)n);
}

/* Three digits, since these are compared by their order of magnitude. NULL for NaN. */
static json_t *measure(double x)
{
    char digits[32];
    snprintf(digits, sizeof digits, "%.3g", fmax(x, 0));
    return isfinite(x) ? json_real(strtod(digits, NULL)) : NULL;
}

static bool is_alike(const engram_layer *a, const engram_layer *b)
{
    return a->n_kv_heads == b->n_kv_heads && a->key_dim == b->key_dim && a->rope == b->rope &&
           a->value_dim == b->value_dim && a->sliding == b->sliding;
}

static json_t *describe_layers(const engram_geometry *geometry, const engram_layer *like, size_t n)
{
    const engram_rope *rope = &geometry->ropes[like->rope];
    size_t n_turned = 0;
    for (size_t j = 0; j < rope->n_pairs; j++) n_turned += rope->inv_freq[j] > 1e-12F ? 2 : 0;
    return json_pack("{so sb so so so so so}", "layers", count(n), "sliding", like->sliding,
                     "heads", count(like->n_heads), "kv_heads", count(like->n_kv_heads), "key_size",
                     count(like->key_dim), "value_size", count(like->value_dim), "rotated",
                     count(n_turned));
}

/* One entry for each kind of layer. */
static json_t *describe_attention(const engram_geometry *geometry)
{
    json_t *kinds = json_array();
    for (size_t i = 0; geometry && i < geometry->n_layers; i++) {
        size_t n_before = 0, n = 0;
        for (size_t j = 0; j < geometry->n_layers; j++)
            *(j < i ? &n_before : &n) += is_alike(&geometry->layers[i], &geometry->layers[j]);
        if (n_before == 0)
            json_array_append_new(kinds, describe_layers(geometry, &geometry->layers[i], n));
    }
    return kinds;
}

static json_t *describe_prefixes(const engram_appraisal *a)
{
    if (!a->resumes) return json_null();
    return json_pack("{ss? so so}", "cache_type", a->cache_type ? a->cache_type->name : NULL,
                     "token_bytes", count(a->token_size), "snapshot_bytes",
                     count(a->snapshot_size));
}

static json_t *describe_passages(const engram_appraisal *a)
{
    if (!a->codebook) return json_null();
    char codec[ENGRAM_MAX_CODEC_NAME];
    engram_codec_describe(a->codebook, codec);
    return json_pack("{ss so so so* so*}", "codec", codec, "token_bytes",
                     count(engram_token_size(&a->codebook->codec, a->geometry)), "f16_token_bytes",
                     count(engram_token_size(&engram_codec_f16, a->geometry)), "kl",
                     measure(a->codebook->losses.own), "f16_kl", measure(a->codebook->losses.f16));
}

engram_status engram_inspect_model(const engram_call *call, engram_error *err)
{
    engram_appraisal a;
    engram_status st = engram_appraise(call->memory, &a, err);
    if (st != ENGRAM_OK) return st;
    json_t *layers = json_pack(
        "{so so so so so}", "all", count(a.facts.n_layers), "full", count(a.n_layers[ENGRAM_FULL]),
        "sliding", count(a.n_layers[ENGRAM_WINDOW]), "recurrent",
        count(a.n_layers[ENGRAM_RECURRENT]), "gpu", count(a.facts.n_gpu_layers));
    json_t *tests =
        json_pack("{so* so* so*}", "prefix_kl", measure(a.resuming_divergence), "splice_kl",
                  measure(a.splicing_divergence), "key_drift", measure(a.key_drift));
    json_t *record =
        json_pack("{so so ss so so so so so so so sb ss? so}", "model", engram_json_path(a.name),
                  "architecture", engram_json_path(a.facts.architecture), "digest",
                  engram_digest_hex(&a.facts.digest).text, "parameters",
                  count(a.facts.n_parameters), "context", count(a.max_tokens), "window",
                  count(a.n_layers[ENGRAM_WINDOW] ? a.facts.window : 0), "layers", layers,
                  "attention", describe_attention(a.geometry), "prefixes", describe_prefixes(&a),
                  "passages", describe_passages(&a), "attention_search", a.searches, "fingerprints",
                  a.fingerprints, "self_test", tests);
    return engram_emit(call, record, err);
}
