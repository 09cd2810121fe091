/* The files in which llama.cpp keeps a sequence: llama-server's slots, and llama-cli's sessions.
 * They hold tokens and KV, but no checksum, and do not say which model made them. */
#ifndef ENGRAM_EXCHANGE_SLOT_H
#define ENGRAM_EXCHANGE_SLOT_H

#include "kv/image.h"

/* Version 2 lasted until at least b10361, and version 3 differs only in a cell's extra bytes. */
enum { ENGRAM_OLDEST_SLOT = 2, ENGRAM_NEWEST_SLOT = 3 };

/* Start from {0}. It borrows the file's bytes. */
typedef struct {
    bool is_session;
    uint32_t version;
    char architecture[64]; /* which only a session names; printable ASCII */
    const int32_t *tokens; /* those that have KV, of which there are some. None is negative */
    size_t n_tokens;
    engram_image image;
} engram_slot;

bool engram_slot_recognise(const void *bytes, size_t n);

/* `bytes` is aligned to 4. Free the slot's image, even on failure. */
engram_status engram_slot_parse(const uint8_t *bytes, size_t size, engram_slot *out,
                                engram_error *err);

/* The dialect in which a server of some version wants an image that Engram's llama.cpp made. */
size_t engram_slot_cell_extra(uint32_t version, size_t ours);

/* Appends what a slot file has before an image's bytes, less their header. */
void engram_slot_put_header(engram_buffer *out, uint32_t version, const int32_t *tokens, size_t n);

/* ---- slot_write.c ---- */

/* The slices that each of an image's banks is made of, in any order, and all of one shape. */
typedef struct {
    const engram_bank *slices[ENGRAM_N_BANKS];
    size_t n[ENGRAM_N_BANKS];
} engram_slices;

typedef struct {
    uint32_t version;
    engram_dialect dialect;
    /* llama-server starts again from nothing unless it has a cell from before the window. This adds
     * one of zeros, too old to be attended to. */
    bool blank;
} engram_slot_style;

/* Writes a slot file of as many tokens as the slices reach, holding one layer at a time in memory.
 */
engram_status engram_slot_write(int fd, const char *name, const engram_slot_style *style,
                                const int32_t *tokens, const engram_slices *from,
                                engram_error *err);

#endif
