/* A recipe's plan and a space for tests and fuzzers. The golden files were made with them. */
#ifndef ENGRAM_TESTS_SYNTHETIC_PRINTS_H
#define ENGRAM_TESTS_SYNTHETIC_PRINTS_H

#include "synthetic.h"

#include "sketch/recipe.h"

enum { SYNTHETIC_DIM = 24 };

static const engram_vector_space synthetic_space = {{{7}}, SYNTHETIC_DIM};

/* The space gets a fixed name, which otherwise follows the texts that Engram carries. */
static inline engram_status synthetic_plan(engram_recipe *recipe, const char *name)
{
    engram_print_kind kind;
    engram_caches caches;
    engram_caches_of(synthetic_geometry(), &caches);
    engram_status st = engram_print_kind_parse(name, &kind, NULL);
    if (st == ENGRAM_OK)
        st = engram_recipe_plan(recipe, &kind, &caches, &synthetic_space.name, NULL);
    recipe->space.name = synthetic_space.name;
    return st;
}

static inline engram_grid synthetic_grid(size_t n_rows, size_t width, uint64_t seed)
{
    engram_grid grid = engram_grid_new(n_rows, width);
    for (size_t i = 0; grid.numbers && i < n_rows * width; i++)
        grid.numbers[i] = synthetic_number(&seed);
    return grid;
}

#endif
