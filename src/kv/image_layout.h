/* What image_read.c and image_write.c agree on.
 *
 * image      u32 magic, i32 sequence; no, one or two attention caches; no or one recurrent cache
 *
 * attention  u32 streams, and for each u32 cells, which in all but one is 0. In that one:
 *            per cell:   i32 position, u32 1, any extra, i32 sequence
 *            u32 transposed, u32 layers
 *            per layer:  u32 type, u64 bytes per row, keys
 *            per layer:  the same for any values; if transposed, u32 type, u32 bytes per number,
 *                        u32 numbers per row, values
 *
 * recurrent  u32 1, i32 position, u32 sequences (0 or 1), i32 for each; u32 0, u32 the model's
 * depth per recurrent layer, and then per recurrent layer again:  u32 type, u64 bytes, a state
 */
#ifndef ENGRAM_KV_IMAGE_LAYOUT_H
#define ENGRAM_KV_IMAGE_LAYOUT_H

#include "kv/image.h"

#define ENGRAM_IMAGE_MAGIC 0xAF143CD8U

enum { ENGRAM_CELL_SIZE = 12 };

#endif
