/* Ranks the same queries in many ways, having the models read each only once.
 *
 * FILE holds {"queries": [text], "trials": [{"store", "space", "by", "candidates", "with",
 * "without", "lacking": [part], "queries": [index]}]}. The trials' stores derive from copies of
 * STORE, so they know its readers by the same numbers. Prints a record for each query of each
 * trial. */
#include "tool.h"

#include "memory/inquiry.h"
#include "memory/search.h"
#include "store/documents.h"

#include <stdio.h>
#include <stdlib.h>

enum { DEPTH = 40 }; /* passages; a document may have several */

static uint32_t number(const json_t *object, const char *key)
{
    return (uint32_t)json_integer_value(json_object_get(object, key));
}

static bool lacks(const json_t *trial, engram_part_kind kind)
{
    const json_t *names = json_object_get(trial, "lacking");
    for (size_t i = 0; i < json_array_size(names); i++)
        if (strcmp(json_string_value(json_array_get(names, i)), engram_part_names[kind]) == 0)
            return true;
    return false;
}

static engram_status add_id(const engram_stored_passage *passage, void *ids, engram_error *err)
{
    return json_array_append_new(ids, json_string(passage->name)) ? engram_fail_nomem(err)
                                                                  : ENGRAM_OK;
}

static json_t *describe(const engram_ranking *r)
{
    json_t *ids = json_array(), *numbers = json_array();
    const engram_match *best = r->best.data;
    for (size_t i = 0; i < engram_n_matches(&r->best); i++)
        must(engram_store_get_passage(r->store, r->field.ids[best[i].row], add_id, ids,
                                      &tool_error));
    float features[ENGRAM_N_FEATURES];
    engram_features_of(&r->evidence, features);
    for (size_t i = 0; r->best.size > 0 && i < ENGRAM_N_FEATURES; i++)
        json_array_append_new(numbers, json_real(features[i]));
    return json_pack("{so si so sf si}", "ids", ids, "signals", (int)r->evidence.signals,
                     "features", numbers, "probability", r->judgement.probability, "level",
                     r->judgement.level);
}

static void run_query(engram *memory, const json_t *trial, engram_clues clues)
{
    engram_search_options options = {.k = DEPTH,
                                     .by = (engram_signal)number(trial, "by"),
                                     .n_candidates = number(trial, "candidates"),
                                     .with = number(trial, "with"),
                                     .without = number(trial, "without")};
    engram_scope scope = {.space = json_string_value(json_object_get(trial, "space"))};
    if (lacks(trial, ENGRAM_PART_ATTENTION)) clues.queries.n_tokens = 0;
    if (lacks(trial, ENGRAM_PART_VALUES)) clues.sketcher.lens_reader = 0;
    if (lacks(trial, ENGRAM_PART_EMBEDDING)) clues.embedding.vector = NULL;

    engram_ranking ranking = engram_start_ranking(memory, &clues, &scope, &options);
    must(engram_store_begin(memory->store, ENGRAM_TO_READ, &tool_error));
    must(engram_rank(&ranking, &tool_error));
    tool_print(describe(&ranking));
    must(engram_store_end(memory->store, ENGRAM_OK, &tool_error));
    engram_ranking_free(&ranking);
}

static void run_trial(const engram *master, const json_t *trial, const engram_clues *clues)
{
    engram_options options = {.size = sizeof options,
                              .store = json_string_value(json_object_get(trial, "store")),
                              .on_event = master->observer.on_event,
                              .n_threads = master->n_threads};
    engram *memory = NULL;
    must(engram_open(&options, &memory, &tool_error));
    must(engram_need_store(memory, false, &tool_error));
    const json_t *indices = json_object_get(trial, "queries");
    for (size_t i = 0; i < json_array_size(indices); i++)
        run_query(memory, trial, clues[json_integer_value(json_array_get(indices, i))]);
    engram_close(memory);
}

int main(int argc, char **argv)
{
    engram *master = tool_open(argc, argv, 1, "FILE");
    json_t *plan = tool_load(argv[TOOL_ARGS]);
    const json_t *queries = json_object_get(plan, "queries"),
                 *trials = json_object_get(plan, "trials");
    engram_clues *clues = calloc(json_array_size(queries), sizeof *clues);
    if (!clues) {
        perror("trials");
        exit(EXIT_FAILURE);
    }
    must(engram_need_store(master, false, &tool_error));
    for (size_t i = 0; i < json_array_size(queries); i++) {
        clues[i].text = json_string_value(json_array_get(queries, i));
        must(engram_inquire(master, ENGRAM_BY_AUTO, &clues[i], &tool_error));
    }
    for (size_t i = 0; i < json_array_size(trials); i++)
        run_trial(master, json_array_get(trials, i), clues);

    for (size_t i = 0; i < json_array_size(queries); i++) engram_clues_free(&clues[i]);
    free(clues);
    json_decref(plan);
    engram_close(master);
    return 0;
}
