/* Makes a large store seem to have been read, for timing only: its unread passages take, in turn,
 * the search keys, values and fingerprints of those that were. */
#include "tool.h"

#include "memory/inquiry.h"
#include "store/readings.h"

enum { HEADER = 48 }; /* of a sealed entry */

typedef struct {
    engram_buffer entries, starts; /* of those that were read, and the size_t offset of each */
    engram_buffer unread;          /* digests */
} survey;

static engram_status note(int64_t passage, const engram_digest *digest, const void *entry,
                          size_t size, void *user, engram_error *err)
{
    (void)passage;
    survey *s = user;
    if (entry) {
        engram_buffer_put(&s->entries, entry, size);
        engram_buffer_put(&s->starts, &s->entries.size, sizeof s->entries.size);
    } else {
        engram_buffer_put(&s->unread, digest, sizeof *digest);
    }
    return s->entries.failed || s->starts.failed || s->unread.failed ? engram_fail_nomem(err)
                                                                     : ENGRAM_OK;
}

static void tile(engram_store *store, int64_t reader, const engram_digest *maker, bool by_token)
{
    survey s = {0};
    engram_buffer copy = {0};
    engram_buffer_put(&s.starts, &s.entries.size, sizeof s.entries.size);
    must(engram_store_each_keys(store, &(engram_scope){0}, reader, note, &s, &tool_error));

    const size_t *starts = s.starts.data, n_read = s.starts.size / sizeof *starts - 1;
    const engram_digest *unread = s.unread.data;
    for (size_t i = 0; n_read > 0 && i < s.unread.size / sizeof *unread; i++) {
        const char *entry = (const char *)s.entries.data + starts[i % n_read];
        size_t size = starts[i % n_read + 1] - starts[i % n_read];
        engram_kind kind = {.name = "an entry"};
        uint32_t n_tokens = 0;
        memcpy(kind.magic, entry, sizeof kind.magic);
        memcpy(&kind.version, entry + sizeof kind.magic, sizeof kind.version);
        if (by_token) memcpy(&n_tokens, entry + HEADER, sizeof n_tokens);

        engram_digest key = engram_digest_chain(maker, &unread[i], sizeof *unread);
        engram_seal_start(&copy, &kind, &key);
        engram_buffer_put(&copy, entry + HEADER, size - HEADER);
        must(engram_seal_finish(&copy, &tool_error));
        must(engram_store_put_reading(store, reader, &unread[i], n_tokens, &copy, &tool_error));
    }
    engram_buffer_free(&s.entries);
    engram_buffer_free(&s.starts);
    engram_buffer_free(&s.unread);
    engram_buffer_free(&copy);
}

int main(int argc, char **argv)
{
    engram *memory = tool_open(argc, argv, 0, "");
    engram_clues clues = {.text = "The clues to any query name the store's readers."};
    must(engram_need_store(memory, false, &tool_error));
    must(engram_inquire(memory, ENGRAM_BY_ATTENTION, &clues, &tool_error));

    const engram_sketcher *sketcher = &clues.sketcher;
    const engram_gallery_source *prints = &clues.fingerprint.source;
    must(engram_store_begin(memory->store, ENGRAM_TO_WRITE, &tool_error));
    tile(memory->store, sketcher->reader, &sketcher->profile->name, true);
    tile(memory->store, sketcher->lens_reader, &sketcher->lens->name, true);
    tile(memory->store, prints->reader, &prints->space.name, false);
    must(engram_store_end(memory->store, ENGRAM_OK, &tool_error));
    engram_clues_free(&clues);
    engram_close(memory);
    return 0;
}
