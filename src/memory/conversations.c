/* Listing, showing, forking and forgetting conversations. None of it needs a model. */
#include "base/clock.h"
#include "memory/erase.h"
#include "memory/turns.h"
#include "store/readings.h"

typedef struct {
    engram_conversation_fn *visit_conversation;
    engram_turn_fn *visit_turn;
    void *user;
    bool stopped;
} visitor;

static engram_status present(const engram_stored_conversation *stored, void *user,
                             engram_error *err)
{
    (void)err;
    visitor *v = user;
    engram_conversation_info info = {stored->name, stored->system, stored->n_turns,
                                     stored->modified};
    v->stopped = v->visit_conversation && !v->visit_conversation(&info, v->user);
    return v->stopped ? ENGRAM_ERR_CANCELLED : ENGRAM_OK;
}

static engram_status present_turn(engram_spoken *spoken, void *user, engram_error *err)
{
    (void)err;
    visitor *v = user;
    engram_turn turn = {sizeof turn, engram_buffer_text(&spoken->texts[ENGRAM_MESSAGE]),
                        engram_buffer_text(&spoken->texts[ENGRAM_REPLY]), spoken->stored.time,
                        spoken->stored.number};
    v->stopped = !v->visit_turn(&turn, v->user);
    return v->stopped ? ENGRAM_ERR_CANCELLED : ENGRAM_OK;
}

engram_status engram_conversations_list(engram *memory, engram_conversation_fn *visit, void *user,
                                        engram_error *err)
{
    visitor v = {visit, NULL, user};
    engram_status st = engram_enter(memory, err);
    if (st == ENGRAM_OK) st = engram_need_store(memory, false, err);
    if (st == ENGRAM_OK) st = engram_store_each_conversation(memory->store, NULL, present, &v, err);
    return engram_leave(memory, v.stopped || st == ENGRAM_ERR_NOT_FOUND ? ENGRAM_OK : st, NULL);
}

/* What is done with a conversation that exists, inside a transaction. */
typedef engram_status action_fn(engram *memory, engram_thread *thread, void *user,
                                engram_error *err);

static engram_status act(engram *memory, const char *name, engram_access access, action_fn *action,
                         void *user, engram_error *err)
{
    engram_status st = engram_enter(memory, err);
    if (st == ENGRAM_OK) st = engram_need_store(memory, false, err);
    if (st == ENGRAM_OK && access != ENGRAM_TO_READ)
        st = engram_store_check_writable(memory->store, err);
    if (st == ENGRAM_OK) st = engram_store_begin(memory->store, access, err);
    if (st != ENGRAM_OK) return st;

    engram_thread thread;
    st = engram_thread_find(memory, name, &thread, err);
    if (st == ENGRAM_OK && !thread.stored.id)
        st = engram_fail(err, ENGRAM_ERR_NOT_FOUND, "there is no conversation \"%s\"", name);
    if (st == ENGRAM_OK) st = action(memory, &thread, user, err);
    engram_thread_free(&thread);
    return engram_store_end(memory->store, st, err);
}

static engram_status show(engram *memory, engram_thread *thread, void *user, engram_error *err)
{
    const visitor *v = user;
    engram_status st = present(&thread->stored, user, err);
    if (st != ENGRAM_OK || !v->visit_turn) return st;
    return engram_each_turn(memory, thread->stored.id, thread->stored.n_turns, present_turn, user,
                            err);
}

engram_status engram_conversations_show(engram *memory, const char *name,
                                        engram_conversation_fn *visit, engram_turn_fn *visit_turn,
                                        void *user, engram_error *err)
{
    visitor v = {visit, visit_turn, user};
    engram_status st = act(memory, name, ENGRAM_TO_READ, show, &v, err);
    return engram_leave(memory, v.stopped ? ENGRAM_OK : st, NULL);
}

typedef struct {
    engram *memory;
    const char *name;
    uint64_t n_turns;
    engram_thread thread;
} offshoot;

static engram_status copy_turn(engram_spoken *spoken, void *user, engram_error *err)
{
    const offshoot *to = user;
    memset(spoken->stored.documents, 0, sizeof spoken->stored.documents);
    return engram_spoken_store(to->memory, &to->thread, spoken, err);
}

static engram_status branch(engram *memory, engram_thread *from, void *user, engram_error *err)
{
    offshoot *to = user;
    uint64_t n_turns = to->n_turns ? to->n_turns : from->stored.n_turns;
    if (n_turns > from->stored.n_turns)
        return engram_fail(err, ENGRAM_ERR_INVALID, "\"%s\" ends at turn %llu", from->stored.name,
                           (unsigned long long)from->stored.n_turns);
    engram_status st = engram_thread_find(memory, to->name, &to->thread, err);
    if (st == ENGRAM_OK && to->thread.stored.id)
        st = engram_fail(err, ENGRAM_ERR_CONFLICT, "there is already a conversation \"%s\"",
                         to->name);
    if (st == ENGRAM_OK) st = engram_thread_set_system(&to->thread, from->stored.system, err);
    to->thread.stored.modified = engram_epoch_us() / 1000000;
    if (st == ENGRAM_OK)
        st = engram_store_extend_conversation(memory->store, &to->thread.stored, n_turns, err);
    return st == ENGRAM_OK ? engram_each_turn(memory, from->stored.id, n_turns, copy_turn, to, err)
                           : st;
}

engram_status engram_conversations_fork(engram *memory, const char *name, const char *new_name,
                                        uint64_t n_turns, engram_error *err)
{
    offshoot to = {memory, new_name, n_turns};
    engram_status st = act(memory, name, ENGRAM_TO_WRITE, branch, &to, err);
    engram_thread_free(&to.thread);
    return engram_leave(memory, st, NULL);
}

static engram_status forget(engram *memory, engram_thread *thread, void *user, engram_error *err)
{
    (void)user;
    engram_tally *tally = &memory->tally;
    engram_status st =
        engram_store_remove_conversation(memory->store, thread->stored.id, tally, err);
    return st == ENGRAM_OK ? engram_store_sweep(memory->store, &tally->n_bytes_freed, err) : st;
}

engram_status engram_conversations_forget(engram *memory, const char *name, engram_tally *tally,
                                          engram_error *err)
{
    engram_status st = engram_tally_check(tally, err);
    if (st != ENGRAM_OK) return st;
    do st = act(memory, name, ENGRAM_TO_WRITE, forget, NULL, err);
    while (engram_room_was_made(memory, st));
    if (st == ENGRAM_OK) engram_erase_traces(memory);
    return engram_leave(memory, st, st == ENGRAM_OK ? tally : NULL);
}
