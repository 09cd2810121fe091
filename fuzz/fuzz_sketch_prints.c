#include "sealed.h"

#include "../tests/unit/synthetic_prints.h"
#include "sketch/anchors.h"
#include "sketch/bridge.h"
#include "sketch/linear.h"

#include <math.h>

static const engram_digest passage = {{1}};

static void try_kind(const uint8_t *data, size_t size)
{
    engram_buffer text = {0};
    engram_print_kind kind, again;
    engram_buffer_put(&text, data, size);
    if (engram_print_kind_parse(engram_buffer_text(&text), &kind, NULL) == ENGRAM_OK) {
        REQUIRE(engram_print_kind_parse(kind.name, &again, NULL) == ENGRAM_OK);
        REQUIRE(strcmp(kind.name, again.name) == 0 && kind.bins == again.bins);
    }
    engram_buffer_free(&text);
}

static void try_vector(const uint8_t *data, size_t size)
{
    engram_digest key = engram_digest_chain(&synthetic_space.name, &passage, sizeof passage);
    engram_buffer entry = reseal(data, size, &key);
    float vector[SYNTHETIC_DIM];
    if (engram_vector_decode(&synthetic_space, &passage, entry.data, entry.size, vector, NULL) ==
        ENGRAM_OK)
        REQUIRE(isfinite(engram_vector_dot(vector, vector, SYNTHETIC_DIM)));
    engram_buffer_free(&entry);
}

static void try_profile(const uint8_t *data, size_t size)
{
    engram_recipe recipe = {0};
    engram_buffer entry = reseal(data, size, &synthetic_space.name);
    REQUIRE(synthetic_plan(&recipe, "whitened") == ENGRAM_OK);
    if (engram_recipe_decode(&recipe, entry.data, entry.size, NULL) == ENGRAM_OK) {
        engram_grid mean = synthetic_grid(1, recipe.tap.width, 1);
        float vector[SYNTHETIC_DIM];
        engram_recipe_apply(&recipe, mean.numbers, vector);
        engram_grid_free(&mean);
    }
    engram_recipe_free(&recipe);
    engram_buffer_free(&entry);
}

static void try_anchors(const uint8_t *data, size_t size)
{
    engram_digest key = engram_anchors_key(&synthetic_space);
    engram_buffer entry = reseal(data, size, &key);
    engram_grid anchors;
    engram_bridge bridge = {0};
    engram_anchors_decode(&synthetic_space, entry.data, entry.size, &anchors, NULL);
    for (engram_bridge_method m = ENGRAM_BRIDGE_RIDGE; anchors.numbers && m <= ENGRAM_BRIDGE_FCDB;
         m++) {
        float vector[SYNTHETIC_DIM];
        REQUIRE(engram_bridge_fit(&bridge, m, anchors, anchors, NULL) == ENGRAM_OK);
        engram_bridge_cross(&bridge, anchors.numbers, vector);
    }
    engram_bridge_free(&bridge);
    engram_grid_free(&anchors);
    engram_buffer_free(&entry);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    try_kind(data, size);
    try_vector(data, size);
    try_profile(data, size);
    try_anchors(data, size);
    return 0;
}
