/* Converting a Llama model or a BERT embedder from the files of Transformers to GGUF.
 *
 * The steps follow the order in which those files are cheapest to fetch, and each refuses what it
 * cannot convert faithfully. The same input always gives the same bytes. */
#ifndef ENGRAM_MODEL_FETCH_CONVERT_H
#define ENGRAM_MODEL_FETCH_CONVERT_H

#include "base/observer.h"
#include "model/fetch/modules.h"
#include "model/fetch/plan.h"

typedef struct engram_converter engram_converter;

/* The quantisation that suits a model, judging by its config.json, which may be NULL. */
const char *engram_converter_default_quant(const json_t *config);

/* Starts from config.json, and keeps a reference to it. `quant` is in lower case. Release *out with
 * engram_converter_free(), which accepts NULL. */
engram_status engram_converter_new(const char *title, const char *quant, json_t *config,
                                   engram_converter **out, engram_error *err);
void engram_converter_free(engram_converter *converter);

/* Takes tokenizer.json and tokenizer_config.json. */
engram_status engram_converter_set_tokenizer(engram_converter *converter, const json_t *tokenizer,
                                             const json_t *settings, engram_error *err);

/* An embedder then needs the files of sentence-transformers, and no other model may have them. */
bool engram_converter_needs_modules(const engram_converter *converter);
engram_status engram_converter_set_modules(engram_converter *converter,
                                           const engram_modules_source *source, engram_error *err);

/* Whether the shards hold the right tensors, judging by their headers alone. */
engram_status engram_converter_check(const engram_converter *converter, const engram_shard *shards,
                                     size_t n_shards, engram_error *err);

/* Checks the shards and writes the file, which a failure removes. Reports "converting". */
engram_status engram_converter_write(const engram_converter *converter, const engram_shard *shards,
                                     size_t n_shards, const char *path,
                                     const engram_observer *observer, engram_error *err);

#endif
