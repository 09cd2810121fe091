/* Engram: a persistent, searchable memory for local language models.
 *
 * Conventions
 *
 *   Errors    A call that can fail returns a status and, if `err` is not NULL, describes a failure
 *             there. The library never prints or exits.
 *   Strings   UTF-8 and NUL-terminated.
 *   Owners    Arguments are borrowed for the length of the call, and what a callback is given for
 *             the length of the callback. You own only what arrives through `out`, which is NULL on
 *             failure; each such call names the function that releases it.
 *   Growth    A struct that you allocate starts with its own size, and zero in any other field
 *             means the default: `engram_options options = {.size = sizeof options};`. For options,
 *             NULL stands for all defaults. A struct that Engram hands you may gain fields at its
 *             end, and an enum may gain values. Only engram_error and engram_part never change.
 *   Threads   One thread at a time may use a handle, though it need not be the same one;
 *             engram_cancel() is the exception. Calls that take no handle are safe from any thread,
 *             and callbacks run on the thread of the call. Any number of handles, in any number of
 *             processes, may share a store. A child of fork() must open its own.
 */
#ifndef ENGRAM_H
#define ENGRAM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ENGRAM_API __attribute__((visibility("default")))

/* The library's version, such as "0.1.0". The string is static. */
ENGRAM_API const char *engram_version(void);

/* ---- Errors and events ---------------------------------------------------------------------- */

typedef enum {
    ENGRAM_OK,
    ENGRAM_ERR_NOMEM,
    ENGRAM_ERR_IO,
    ENGRAM_ERR_FULL,        /* no room on the disk */
    ENGRAM_ERR_CORRUPT,     /* stored or downloaded bytes are damaged */
    ENGRAM_ERR_INVALID,     /* an argument or an input file is malformed */
    ENGRAM_ERR_NOT_FOUND,   /* no such file, document or model, or nothing stored yet */
    ENGRAM_ERR_LIMIT,       /* the input passes a limit, which the message names */
    ENGRAM_ERR_UNSUPPORTED, /* well-formed, but beyond this version */
    ENGRAM_ERR_NETWORK,
    ENGRAM_ERR_MODEL, /* llama.cpp could not load or run the model */
    ENGRAM_ERR_CANCELLED,
    ENGRAM_ERR_CONFLICT, /* another writer is in the way, or came first */
    ENGRAM_ERR_FORBIDDEN /* a server's client named a path that it may not */
} engram_status;

typedef struct {
    engram_status code;
    char message[1024];
} engram_error;

typedef enum {
    ENGRAM_EVENT_WARNING,  /* text: what went wrong, and what Engram did instead */
    ENGRAM_EVENT_SKIPPED,  /* subject: a path that is not meant to be added; text: why */
    ENGRAM_EVENT_FAILED,   /* subject: a path that could not be added; text: the error */
    ENGRAM_EVENT_PROGRESS, /* text: the activity; subject: its unit, such as "bytes" or "tokens" */
    ENGRAM_EVENT_ANSWER,   /* text: the next whole characters of an answer */
    ENGRAM_EVENT_NOTE      /* text: a sentence on what an import or export carried, or left */
} engram_event_kind;

typedef struct {
    engram_event_kind kind;
    const char *text;
    const char *subject;  /* NULL where the kind has none */
    uint64_t done, total; /* of progress; total may be an estimate, and equals done at the end */
} engram_event;

/* It may call engram_cancel(), but nothing else on the same handle. */
typedef void engram_event_fn(const engram_event *event, void *user);

/* ---- The handle ----------------------------------------------------------------------------- */

typedef struct engram engram;

typedef struct {
    size_t size;

    /* A folder, or a postgresql:// URL; default $ENGRAM_STORE, then $XDG_DATA_HOME/engram. */
    const char *store;

    engram_event_fn *on_event;
    void *user; /* passed to on_event, so it must outlive the handle */

    /* Models, each a GGUF file, OWNER/NAME[:QUANT] or a short name. The default is the store's.
     * engram_read() makes each of these the store's, and "none" undoes that for all but `model`. */
    const char *model;
    const char *search_model; /* reads and searches, so that `model` has only to answer */
    const char *embedder;     /* a text embedder, as one more signal */
    const char *fingerprint;  /* the kind, as docs/fingerprints.md spells it; at first "whitened" */

    /* Running them. */
    const char *bridge;     /* between their fingerprints: "ridge" (default), "passages", "fcdb" */
    const char *cache_type; /* llama.cpp's, for answers: "f16" (default), "bf16", "q8_0", "q4_0" */
    uint32_t n_threads;     /* default: the cores that this process may use */
    uint32_t n_context;     /* the most tokens in a prompt and answer; default: the model's */
    int32_t n_gpu_layers;   /* default: all, if there is a GPU; none if negative */

    /* The URL of an OpenAI-compatible server, which then writes the answers and replies from the
     * text of what Engram finds. Its key, if it wants one, is $ENGRAM_UPSTREAM_KEY. */
    const char *upstream;
    const char *upstream_model; /* default: the only one that it lists */

    /* Stored KV. The default is the store's. engram_gc() makes `codec` and `kv_budget` the store's,
     * and recodes what is there; engram_read() makes only `codec` so. */
    const char *codec;  /* of passages, as docs/codecs.md spells it; at first "auto" */
    uint64_t kv_budget; /* bytes on disk */
    bool keep_no_kv;    /* store and copy none: for a store that is only searched */

    /* The cold tier, as docs/tiers.md describes it. The default is the store's. engram_read() and
     * engram_gc() make each of these the store's. */
    const char *cold;     /* a folder, s3://BUCKET/PREFIX, or "none" */
    const char *warm_for; /* how long unused KV stays warm, such as "12h"; at first "30d" */
    const char *cold_for; /* and how long it then stays cold, or "forever"; at first "1y" */
    uint64_t cold_budget; /* bytes in the cold store */

    /* Limits, past which input is ENGRAM_ERR_LIMIT. */
    uint64_t max_document_bytes; /* default 256 MiB */
    uint64_t max_query_bytes;    /* default 64 KiB */
} engram_options;

/* Makes a handle, to be released with engram_close(). This touches nothing: the store is opened,
 * and the model fetched and loaded, by the first call that needs them. */
ENGRAM_API engram_status engram_open(const engram_options *options, engram **out,
                                     engram_error *err);

/* Accepts NULL. */
ENGRAM_API void engram_close(engram *memory);

/* Makes the call in progress, or else the next one, return ENGRAM_ERR_CANCELLED soon. Finished work
 * is kept. Safe from any thread and from a signal handler. */
ENGRAM_API void engram_cancel(engram *memory);

/* Fetches a model, or if NULL the handle's, unless it is already here. *path, if asked for, is the
 * GGUF file, and is borrowed until the next call on the handle. */
ENGRAM_API engram_status engram_pull(engram *memory, const char *model, const char **path,
                                     engram_error *err);

/* ---- Adding --------------------------------------------------------------------------------- */

typedef struct {
    size_t size;
    const char *space;    /* default "default" */
    const char *encoding; /* of files and streams, as iconv names it; default: detected */

    /* engram_add_text() only. What is superseded or has expired is kept, but no search finds it. */
    const char *title;
    const char *metadata;   /* a JSON object */
    const char *supersedes; /* the id of a document in the same space, which no file holds */
    int64_t expires;        /* in seconds since 1970; default: never */
} engram_add_options;

/* Counts of work done. Calls add to them, so one tally can follow several calls. Wherever a call
 * takes a tally, it may be NULL. */
typedef struct {
    size_t size;

    /* Documents. */
    uint64_t n_added, n_updated, n_unchanged, n_removed, n_exported;
    uint64_t n_texts; /* of those imported, the ones with text for engram_read() to read */

    /* Files and folders. */
    uint64_t n_skipped, n_failed;

    /* Passages. */
    uint64_t n_passages_stored; /* of the documents that an add found new or changed */
    uint64_t n_passages_read, n_tokens_read;
    uint64_t n_with_keys, n_with_kv; /* in an export or an import */
    uint64_t n_recoded, n_cooled;    /* whose KV changed its codec, or went to the cold store */

    uint64_t n_bytes_freed;
} engram_tally;

/* Stores files and folders, or brings them up to date. When this returns, the text is durable and
 * its words are searchable; engram_read() does the model's part. A file that cannot be added is an
 * ENGRAM_EVENT_FAILED and counts in n_failed; the others are still added, and the call then returns
 * the first such error. Finding no text at all, and none to drop, is ENGRAM_ERR_NOT_FOUND. */
ENGRAM_API engram_status engram_add_paths(engram *memory, const char *const *paths, size_t n_paths,
                                          const engram_add_options *options, engram_tally *tally,
                                          engram_error *err);

/* The same for all that a descriptor yields, in any format that a file may have. `id` names it,
 * and its extension tells the format; if NULL, both follow from the content. The descriptor stays
 * open. */
ENGRAM_API engram_status engram_add_stream(engram *memory, int fd, const char *id,
                                           const engram_add_options *options, engram_tally *tally,
                                           engram_error *err);

/* The same for one document. It replaces an earlier text with this id in its space, but is refused
 * if a file there holds a different document with the id. */
ENGRAM_API engram_status engram_add_text(engram *memory, const char *id, const char *text,
                                         const engram_add_options *options, engram_tally *tally,
                                         engram_error *err);

/* Has the model, or the search model in its place, and any embedder read every passage that they
 * have not read yet, and makes them the store's. Each batch is kept as it finishes. */
ENGRAM_API engram_status engram_read(engram *memory, engram_tally *tally, engram_error *err);

/* ---- Searching and asking ------------------------------------------------------------------- */

typedef enum {
    ENGRAM_BY_AUTO, /* every signal that the store has, and that helps */
    ENGRAM_BY_WORDS,
    ENGRAM_BY_ATTENTION,
    ENGRAM_BY_FINGERPRINT,
    ENGRAM_BY_EMBEDDING
} engram_signal;

/* The stages of a search, as bits. docs/search.md describes them. */
typedef enum {
    ENGRAM_STAGE_HISTORY = 1,     /* S0: what was marked right comes first */
    ENGRAM_STAGE_SEARCH = 2,      /* S1: the signals, which cannot be left out */
    ENGRAM_STAGE_TRAJECTORY = 4,  /* S2: a close call leans to the leaders; only if asked for */
    ENGRAM_STAGE_CONSTRAINTS = 8, /* S3: what was marked wrong is left out */
    ENGRAM_STAGE_METADATA = 16    /* S4: metadata that the query mentions counts */
} engram_stage;

typedef struct {
    size_t size;
    const char *space;        /* default: all */
    const char *const *where; /* "KEY=VALUE" conditions on metadata, all of which must hold */
    size_t n_where;
    uint32_t k; /* the most hits; default 10 for a search and 4 for a question */
    engram_signal by;
    bool explain;           /* hits say how they were scored */
    uint32_t n_candidates;  /* the passages that the model's signals examine, or UINT32_MAX for all;
                               default: all, unless the scope is large */
    uint32_t with, without; /* engram_stage bits, to add to the usual ones and to leave out */
} engram_search_options;

typedef struct {
    size_t size;
    const engram_search_options *search; /* how the passages are found */
    const char *document; /* answer over all of this instead; of `search`, only the space counts */
    bool reread;          /* evaluate the text, and leave stored KV alone */
    bool think;           /* let a thinking model think; its thought then starts the answer */
    uint32_t max_tokens;  /* default 256, or 2,048 when thinking */
    float temperature;    /* 0 always takes the likeliest token */
    uint32_t seed;        /* default: random */
} engram_ask_options;

typedef enum {
    ENGRAM_CONFIDENCE_LOW,
    ENGRAM_CONFIDENCE_MEDIUM,
    ENGRAM_CONFIDENCE_HIGH
} engram_confidence;

typedef struct {
    const char *name; /* of a signal or a stage */
    double value;
} engram_part;

typedef struct {
    const char *id, *space, *title; /* of the document; the title may be empty */
    const char *metadata;           /* a JSON object */
    const char *text;               /* the whole passage */
    uint64_t first_line, last_line; /* in the document, from 1 */
    uint64_t first_page, last_page; /* in a PDF, from 1; otherwise 0 */
    double score;                   /* comparable within one result only */

    /* Only if the search was asked to explain. */
    const engram_part *parts; /* they add up to the score */
    size_t n_parts;
    const engram_part *attended; /* the words that drew most attention, with their shares of it */
    size_t n_attended;
} engram_hit;

typedef struct {
    const engram_hit *const *hits; /* best first */
    size_t n_hits;

    /* How sure the search is. */
    engram_confidence confidence;
    double probability; /* that the first hit is right; `confidence` follows from it */
    double margin;      /* of the best document's score over the next one's */

    /* What it did. */
    bool by_words, by_attention, by_fingerprint, by_embedding; /* the signals that ranked hits */
    uint32_t stages;     /* the engram_stage bits that had a part */
    uint64_t n_examined; /* passages that the model's signals scored */

    /* What it cost. */
    double load_ms, search_ms, total_ms;
    double query_ms; /* of search_ms, what the models took to read the query */

    /* From engram_ask() and engram_conversation_say() only. */
    const char *answer;
    bool truncated; /* the answer was cut off at max_tokens, or at the end of the context */
    uint32_t n_restored, n_evaluated, n_generated; /* tokens */
    double first_token_ms;                         /* from the end of the search */
    double reading_ms; /* what it once took the model to compute the restored tokens */

    /* From engram_conversation_say() only. */
    uint64_t turn;       /* its number, from 1 */
    uint32_t n_recalled; /* the hits' tokens */
} engram_result;

/* Finds passages. Release *out with engram_result_free(). */
ENGRAM_API engram_status engram_search(engram *memory, const char *query,
                                       const engram_search_options *options, engram_result **out,
                                       engram_error *err);

/* Answers from the best passages, which become the result's hits. The answer also streams, as
 * ENGRAM_EVENT_ANSWER. Release *out with engram_result_free(). */
ENGRAM_API engram_status engram_ask(engram *memory, const char *question,
                                    const engram_ask_options *options, engram_result **out,
                                    engram_error *err);

typedef enum {
    ENGRAM_VERDICT_NONE, /* takes back a verdict for the very same words, which must exist */
    ENGRAM_VERDICT_RIGHT,
    ENGRAM_VERDICT_WRONG
} engram_verdict;

/* Records whether a document answers a question. Searches for that question, or for a close
 * paraphrase, then put it first or leave it out. The document is named as for engram_show(). */
ENGRAM_API engram_status engram_feedback(engram *memory, const char *question, const char *id,
                                         const char *space, engram_verdict verdict,
                                         engram_error *err);

/* Accepts NULL. A result does not depend on its handle, and may outlive it. */
ENGRAM_API void engram_result_free(engram_result *result);

/* ---- Conversations. docs/chat.md describes them. -------------------------------------------- */

/* A conversation's messages are documents, in the space that is this and then its name. */
#define ENGRAM_CONVERSATION_SPACE "chat:"

/* It borrows its handle, and a call on it counts as a call on that. */
typedef struct engram_conversation engram_conversation;

typedef struct {
    size_t size;
    const char *system; /* stored with the next turn; default: the stored one, or the model's */
    uint64_t window;    /* the most tokens in the context, a reply's too; default 4,096 */
} engram_conversation_options;

typedef struct {
    const char *name, *system;
    uint64_t n_turns;
    int64_t modified; /* in seconds since 1970 */
} engram_conversation_info;

typedef struct {
    size_t size;
    const char *message, *reply; /* either may be empty */
    int64_t time;                /* in seconds since 1970; default: now */
    uint64_t number;             /* from 1; ignored when appending */
} engram_turn;

/* Resumes the conversation with this name, or begins one, which its first turn stores. Release *out
 * with engram_conversation_close(), before the handle. Once another writer has added a turn, adding
 * one here is ENGRAM_ERR_CONFLICT. */
ENGRAM_API engram_status engram_conversation_open(engram *memory, const char *name,
                                                  const engram_conversation_options *options,
                                                  engram_conversation **out, engram_error *err);

/* Accepts NULL. */
ENGRAM_API void engram_conversation_close(engram_conversation *conversation);

/* Borrowed until the next call on the conversation. */
ENGRAM_API const engram_conversation_info *
engram_conversation_describe(engram_conversation *conversation);

/* Replies to a message, as engram_ask() answers. The hits are what was recalled, in the order that
 * the model saw it: passages of documents, if the search options name a space or conditions, and
 * then older messages. The message is durable before the reply begins, and the reply when this
 * returns. engram_cancel() during a reply cuts it short, and the call still succeeds. Release *out
 * with engram_result_free(). */
ENGRAM_API engram_status engram_conversation_say(engram_conversation *conversation,
                                                 const char *message,
                                                 const engram_ask_options *options,
                                                 engram_result **out, engram_error *err);

/* Adds turns that were had elsewhere, all or none. No model runs. */
ENGRAM_API engram_status engram_conversation_append(engram_conversation *conversation,
                                                    const engram_turn *const *turns, size_t n_turns,
                                                    engram_error *err);

/* Does the work that can wait for idle time: call it after opening, and after each turn. Until then
 * new turns are found only by their words. It prepares for a message with the options `next`. */
ENGRAM_API engram_status engram_conversation_rest(engram_conversation *conversation,
                                                  const engram_ask_options *next,
                                                  engram_tally *tally, engram_error *err);

/* Neither may use the handle. Return false to stop. */
typedef bool engram_conversation_fn(const engram_conversation_info *info, void *user);
typedef bool engram_turn_fn(const engram_turn *turn, void *user);

/* Visits the conversations, in order of name. */
ENGRAM_API engram_status engram_conversations_list(engram *memory, engram_conversation_fn *visit,
                                                   void *user, engram_error *err);

/* Visits one, and then its turns. Either callback may be NULL. */
ENGRAM_API engram_status engram_conversations_show(engram *memory, const char *name,
                                                   engram_conversation_fn *visit,
                                                   engram_turn_fn *visit_turn, void *user,
                                                   engram_error *err);

/* Makes a new conversation of another's first n_turns, or if that is 0 of all. */
ENGRAM_API engram_status engram_conversations_fork(engram *memory, const char *name,
                                                   const char *new_name, uint64_t n_turns,
                                                   engram_error *err);

/* Removes one, with everything made from it. */
ENGRAM_API engram_status engram_conversations_forget(engram *memory, const char *name,
                                                     engram_tally *tally, engram_error *err);

/* ---- Comparing documents -------------------------------------------------------------------- */

typedef struct {
    size_t size;
    const char *space; /* to look in; default: all */
    const char *from;  /* engram_similar() only: the document's space, if several have its id */
    uint32_t k;        /* engram_similar() only: the most documents; default 10 */
    float threshold;   /* the least score, up to 1; default: none, or for duplicates 0.9 */
} engram_similar_options;

typedef struct {
    const char *id, *space, *title;
    double score;  /* 1 for a copy, and about 0 for an unrelated document */
    bool imported; /* the store has its fingerprints, and not its text */
    bool bridged;  /* the score crossed models, which lowers it */
} engram_neighbour;

/* It must not use the handle. Return false to stop. */
typedef bool engram_neighbours_fn(const engram_neighbour *const *neighbours, size_t n, void *user);

/* Visits, once, the documents that are most like one, best first. It is named as for engram_show().
 * A model runs only if that document is unread, if the options name one that did not take the
 * store's fingerprints, or the first time that a bridge needs it. */
ENGRAM_API engram_status engram_similar(engram *memory, const char *id,
                                        const engram_similar_options *options,
                                        engram_neighbours_fn *visit, void *user, engram_error *err);

/* Visits each group of documents that are nearly the same, scored against the group's first. */
ENGRAM_API engram_status engram_duplicates(engram *memory, const engram_similar_options *options,
                                           engram_neighbours_fn *visit, void *user,
                                           engram_error *err);

/* ---- Sharing. docs/sharing.md describes the formats. ---------------------------------------- */

typedef struct {
    size_t size;

    /* "bundle", the default, "certificate", "fingerprints", "paper", "egr1" or "slot". */
    const char *format;
    bool keys, kv; /* a bundle also holds search keys, or passages' KV */
    bool int8;     /* a certificate's fingerprint is int8, and not f16 */

    /* Of a slot: what its llama-server expects. See docs/slots.md. */
    bool transposed;
    uint32_t slot_version, n_streams;

    /* What to export. */
    const char *space;    /* default: all, less conversations' messages */
    const char *document; /* only this one; named as for engram_show() */
} engram_export_options;

/* Writes a file, whole or not at all. It replaces a file of the same format, but no other. */
ENGRAM_API engram_status engram_export(engram *memory, const char *path,
                                       const engram_export_options *options, engram_tally *tally,
                                       engram_error *err);

typedef struct {
    size_t size;
    const char *space;    /* default "imported" */
    const char *document; /* the id, for a format that holds just one document */
    bool trust_kv;        /* takes KV and search keys, once a sample has been checked */
    uint64_t max_bytes;   /* of the file; default 16 GiB */
} engram_import_options;

/* Stores the documents of a file, an http or https URL, or engram-kv's folder, all or none, or
 * brings them up to date. engram_read() then does the model's part. */
ENGRAM_API engram_status engram_import(engram *memory, const char *path,
                                       const engram_import_options *options, engram_tally *tally,
                                       engram_error *err);

/* Undoes the imports from a path or URL, into one space or if that is NULL into any. A document
 * that also came from elsewhere stays, without any KV or keys that came from here. */
ENGRAM_API engram_status engram_forget_origin(engram *memory, const char *origin, const char *space,
                                              engram_tally *tally, engram_error *err);

/* ---- Looking after the store ---------------------------------------------------------------- */

typedef struct {
    const char *id, *space, *title, *metadata;
    const char *text;             /* NULL from engram_list() */
    uint64_t n_bytes, n_passages; /* both 0 if only its fingerprints were imported */
    int64_t modified;             /* when it was last stored with a change, in seconds since 1970 */
    const char *const *origins;   /* the paths and URLs that it was imported from */
    size_t n_origins;
} engram_document;

/* It must not use the handle. Return false to stop. */
typedef bool engram_document_fn(const engram_document *document, void *user);

/* Visits the documents of a space, or of all if it is NULL, in order of space and id. The
 * messages of a conversation are visited only if its space is named. */
ENGRAM_API engram_status engram_list(engram *memory, const char *space, engram_document_fn *visit,
                                     void *user, engram_error *err);

/* Visits one document, with its text. Here and wherever a document is named, a file may be given by
 * any path to it, and `space` may be NULL if only one space has the id. */
ENGRAM_API engram_status engram_show(engram *memory, const char *id, const char *space,
                                     engram_document_fn *visit, void *user, engram_error *err);

/* Removes a document, or all that came from a file or folder, with everything made from them. */
ENGRAM_API engram_status engram_forget(engram *memory, const char *id, const char *space,
                                       engram_tally *tally, engram_error *err);

/* The strings are borrowed until the next call on the handle. One that names nothing is empty. */
typedef struct {
    size_t size;
    const char *store, *model, *search_model, *embedder, *codec;

    /* Text. */
    uint64_t n_documents, n_passages, n_text_bytes, n_verdicts;

    /* Its reading by the store's model. */
    uint64_t n_unread;              /* passages */
    uint64_t n_partly_read;         /* those with search keys but no value codes */
    uint64_t n_tokens, n_key_bytes; /* of those that it has read */

    /* What all models have made. */
    uint64_t n_vector_bytes; /* fingerprints and embeddings */
    uint64_t n_passage_kv, n_passage_kv_bytes, n_prefix_kv_bytes, kv_budget;

    /* The cold tier. */
    const char *cold, *warm_for, *cold_for;
    uint64_t cold_budget;                /* 0 if there is no limit */
    uint64_t n_cold_kv, n_cold_kv_bytes; /* of passages, some of which may have a warm copy too */
    uint64_t n_cold_to_remove;           /* objects that are no longer wanted */

    /* Totals of `engram proxy`. Restored tokens are the reused ones that it had to bring back. */
    uint64_t n_proxy_requests, n_proxy_prompt_tokens, n_proxy_reused_tokens;
    uint64_t n_proxy_restored_tokens, proxy_ms_saved, n_proxy_bytes_written;
} engram_stats;

/* Set stats->size first. A store that does not exist yet counts as empty. */
ENGRAM_API engram_status engram_get_stats(engram *memory, engram_stats *stats, engram_error *err);

/* Moves what is due to the cold store, trims KV to the budgets, removes what nothing refers to, and
 * compacts the catalogue. A kv_budget in the handle's options becomes the store's. Text is never
 * removed. If the cold store is down, this does all else and then fails. */
ENGRAM_API engram_status engram_gc(engram *memory, engram_tally *tally, engram_error *err);

/* Copies the whole store to another folder or database, whole or not at all, and counts n_added and
 * n_with_kv. Cold KV follows, as n_cooled, to the cold store that the handle's options or the store
 * name. ENGRAM_ERR_CONFLICT if a store that holds anything is there already. */
ENGRAM_API engram_status engram_copy(engram *memory, const char *store, engram_tally *tally,
                                     engram_error *err);

#ifdef __cplusplus
}
#endif

#endif
