/* Which models and codec a handle uses. Its options decide, or if they are silent, the store. */
#ifndef ENGRAM_MEMORY_CHOICES_H
#define ENGRAM_MEMORY_CHOICES_H

#include "base/buffer.h"

typedef enum {
    ENGRAM_CHOICE_MODEL,
    ENGRAM_CHOICE_SEARCH_MODEL,
    ENGRAM_CHOICE_EMBEDDER,
    ENGRAM_CHOICE_FINGERPRINT,
    ENGRAM_CHOICE_BRIDGE, /* which no store keeps */
    ENGRAM_CHOICE_CODEC,
    ENGRAM_N_CHOICES
} engram_choice;

/* Copies the options' choices into the handle, unless one is misspelt. */
engram_status engram_take_choices(engram *memory, const engram_options *options, engram_error *err);

/* Appends what is chosen: nothing, if neither says or the answer is "none". */
engram_status engram_get_choice(engram *memory, engram_choice choice, engram_buffer *out,
                                engram_error *err);

/* The same, whatever the options say. The store is open. */
engram_status engram_get_stored_choice(engram *memory, engram_choice choice, engram_buffer *out,
                                       engram_error *err);

/* Makes it the store's choice, inside the caller's transaction. "" is none. */
engram_status engram_keep_choice(engram *memory, engram_choice choice, const char *value,
                                 engram_error *err);

/* Makes the options' codec, if they name one, the store's. */
engram_status engram_keep_codec(engram *memory, engram_error *err);

/* Finds or fetches a model, and makes its name one that holds in any working folder. Release *path
 * with free(). */
engram_status engram_locate_choice(engram *memory, engram_buffer *name, char **path,
                                   engram_error *err);

#endif
