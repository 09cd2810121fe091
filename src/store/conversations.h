/* Conversations. Each message is a document, which holds its text; here is only their order. */
#ifndef ENGRAM_STORE_CONVERSATIONS_H
#define ENGRAM_STORE_CONVERSATIONS_H

#include "store/store.h"

typedef struct {
    int64_t id; /* never 0, and never used again */
    const char *name, *system;
    uint64_t n_turns;
    int64_t modified;
} engram_stored_conversation;

/* A turn is a message and its reply. A document is 0 if there was none, or it has been removed. */
enum { ENGRAM_MESSAGE, ENGRAM_REPLY, ENGRAM_N_ROLES };

typedef struct {
    uint64_t number; /* from 1 */
    int64_t time;
    int64_t documents[ENGRAM_N_ROLES];
} engram_stored_turn;

/* Borrows the conversation. A status other than ENGRAM_OK stops the visit. */
typedef engram_status engram_stored_conversation_fn(const engram_stored_conversation *conversation,
                                                    void *user, engram_error *err);

/* Visits the one with this name, or if that is NULL all, in order of name. */
engram_status engram_store_each_conversation(engram_store *store, const char *name,
                                             engram_stored_conversation_fn *visit, void *user,
                                             engram_error *err);

/* Counts n_more turns, in a new conversation if it has no id, and brings the struct up to date.
 * ENGRAM_ERR_CONFLICT if the struct is no longer what the store has. */
engram_status engram_store_extend_conversation(engram_store *store,
                                               engram_stored_conversation *conversation,
                                               uint64_t n_more, engram_error *err);

/* Records the turn, with whichever documents it has so far. ENGRAM_ERR_CONFLICT if the conversation
 * has gone. */
engram_status engram_store_put_turn(engram_store *store, int64_t conversation,
                                    const engram_stored_turn *turn, engram_error *err);

/* Appends an engram_stored_turn for each number from `first` to `last` that has a document left. */
engram_status engram_store_list_turns(engram_store *store, int64_t conversation, uint64_t first,
                                      uint64_t last, engram_buffer *out, engram_error *err);

/* Removes the exact KV of the turns before number `first`. n_freed may be NULL. */
engram_status engram_store_release_turns(engram_store *store, int64_t conversation, uint64_t first,
                                         uint64_t *n_freed, engram_error *err);

/* Takes a document that is being removed out of its conversation, if it has one. Later turns have
 * attended to it, so the conversation loses all its exact KV. */
engram_status engram_store_withdraw_message(engram_store *store, int64_t document,
                                            uint64_t *n_freed, engram_error *err);

/* Removes a conversation and its documents, as engram_store_remove_documents() does. */
engram_status engram_store_remove_conversation(engram_store *store, int64_t conversation,
                                               engram_tally *tally, engram_error *err);

/* A turn's KV depends on the documents that were recalled for it, and so does every later turn's.
 * The second removes that KV from each conversation that has seen a document. */
engram_status engram_store_note_recall(engram_store *store, int64_t conversation, int64_t document,
                                       engram_error *err);
engram_status engram_store_withdraw_recalls(engram_store *store, int64_t document,
                                            uint64_t *n_freed, engram_error *err);

/* Whether a document is a message of one. */
engram_status engram_store_is_message(engram_store *store, int64_t document, bool *out,
                                      engram_error *err);

/* Whether the store holds any conversation. */
engram_status engram_store_converses(engram_store *store, bool *out, engram_error *err);

#endif
