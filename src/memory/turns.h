/* A conversation's text. Each message is a document in the conversation's space, titled with its
 * date and speaker, so it is searched, read, coded and evicted as any other is. */
#ifndef ENGRAM_MEMORY_TURNS_H
#define ENGRAM_MEMORY_TURNS_H

#include "memory/handle.h"
#include "store/conversations.h"

/* A conversation as its writer last saw it. Start from {0}. */
typedef struct {
    engram_stored_conversation stored; /* has no id until it has been written */
    engram_buffer name, space, system;
} engram_thread;

/* Checks the name, and looks it up in the store, which is open. Free the thread, even on failure.
 */
engram_status engram_thread_find(engram *memory, const char *name, engram_thread *out,
                                 engram_error *err);
engram_status engram_thread_set_system(engram_thread *thread, const char *system,
                                       engram_error *err);
void engram_thread_free(engram_thread *thread);

/* A turn and its text. Start from {0}. */
typedef struct {
    engram_stored_turn stored;
    engram_buffer texts[ENGRAM_N_ROLES];
} engram_spoken;

void engram_spoken_free(engram_spoken *spoken);

/* Fetches the text of the turn's documents. */
engram_status engram_spoken_load(engram_store *store, engram_spoken *spoken, engram_error *err);

/* Stores each of its texts that is not empty and has no document yet, inside the caller's
 * transaction. The thread has counted the turn. */
engram_status engram_spoken_store(engram *memory, const engram_thread *thread,
                                  engram_spoken *spoken, engram_error *err);

/* May change the turn, which is then freed. A status other than ENGRAM_OK stops the visit. */
typedef engram_status engram_spoken_fn(engram_spoken *spoken, void *user, engram_error *err);

/* Visits the turns up to number `last`, in order, inside the caller's transaction. */
engram_status engram_each_turn(engram *memory, int64_t conversation, uint64_t last,
                               engram_spoken_fn *visit, void *user, engram_error *err);

#endif
