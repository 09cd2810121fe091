/* Moving one head's numbers between a state and a tile.
 *
 * A tile holds a strip of up to ENGRAM_STRIP tokens, with a row for each channel and the tokens
 * side by side. So every transform is arithmetic on whole rows, which vectorises for any size of
 * head and either pairing of RoPE, and values come out transposed, as answering wants them. */
#ifndef ENGRAM_KV_TILE_H
#define ENGRAM_KV_TILE_H

#include "kv/heads.h"
#include "kv/kernels.h"
#include "kv/rope.h"
#include "kv/state.h"

/* Start from {.state, .rotor}. The rotor is indexed by the state's tokens. One thread at a time. */
typedef struct {
    const engram_state *state;
    const engram_rotor *rotor;
    const engram_kv_kernels *kernels;
    engram_lanes *rows;  /* the tile */
    engram_lanes *spare; /* as many rows again, for the caller */
    engram_half *halves;
} engram_tile;

/* Makes room for any head of the state. Returns false if out of memory; free it either way. */
bool engram_tile_init(engram_tile *tile);
void engram_tile_free(engram_tile *tile);

/* Fills the tile with n tokens from `first` on, and turns keys by the rotor. Other lanes are zero,
 * as is any number that is not finite. */
void engram_tile_gather(const engram_tile *tile, const engram_head *head, size_t first, size_t n);

/* The reverse, into a state from engram_state_create(). Each row is first multiplied by its gain
 * and added to its mean. This spoils the tile. */
void engram_tile_scatter(const engram_tile *tile, const engram_head *head, const float *gains,
                         const float *means, size_t first, size_t n);

#endif
