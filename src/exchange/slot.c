#include "exchange/slot.h"

#include "exchange/fault.h"

/* u32 magic, u32 version, u32 n, i32 tokens[n]; in a session, u32 length and the architecture's
 * name; an image.
 *
 * Newer servers pack the tokens: i32 -1, u32 1, u32 n, i32 tokens[n], u32 images, and those. */
#define SLOT_MAGIC "qsgg"
#define SESSION_MAGIC "nsgg"

enum { MAGIC_SIZE = 4, SESSIONS_LEAD = 7, PACKED = -1, PACKING_VERSION = 1 };

bool engram_slot_recognise(const void *bytes, size_t n)
{
    return n >= MAGIC_SIZE && (memcmp(bytes, SLOT_MAGIC, MAGIC_SIZE) == 0 ||
                               memcmp(bytes, SESSION_MAGIC, MAGIC_SIZE) == 0);
}

static engram_status check_version(const engram_slot *slot, engram_error *err)
{
    uint32_t lead = slot->is_session ? SESSIONS_LEAD : 0;
    uint32_t oldest = ENGRAM_OLDEST_SLOT + lead, newest = ENGRAM_NEWEST_SLOT + lead;
    if (slot->version >= oldest && slot->version <= newest) return ENGRAM_OK;
    return engram_fail_at(err, ENGRAM_ERR_UNSUPPORTED, MAGIC_SIZE,
                          "made by %s llama.cpp (version %u; Engram reads %u and %u)",
                          slot->version > newest ? "a newer" : "an older", slot->version, oldest,
                          newest);
}

static uint64_t offset_of(const void *at, const uint8_t *file)
{
    return (uint64_t)((const uint8_t *)at - file);
}

static engram_status unpack(engram_slot *slot, const uint8_t *file, engram_error *err)
{
    uint64_t offset = offset_of(slot->tokens, file);
    engram_reader r = {(const uint8_t *)(slot->tokens + 1), (slot->n_tokens - 1) * sizeof(int32_t)};
    engram_expect_u32(&r, PACKING_VERSION);
    slot->n_tokens = engram_read_u32(&r);
    slot->tokens = (const int32_t *)engram_take(&r, slot->n_tokens, sizeof(int32_t));
    if (engram_read_u32(&r) > 0)
        return engram_fail_at(err, ENGRAM_ERR_UNSUPPORTED,
                              offset_of(r.next, file) - sizeof(int32_t),
                              "it holds images or sound, and Engram keeps only text");
    if (engram_reader_done(&r)) return ENGRAM_OK;
    return engram_fail_at(err, ENGRAM_ERR_CORRUPT, offset,
                          "its tokens are damaged, or packed in a way unknown to Engram");
}

static engram_status read_tokens(engram_reader *r, const uint8_t *file, size_t size,
                                 engram_slot *slot, engram_error *err)
{
    slot->n_tokens = engram_read_u32(r);
    slot->tokens = (const int32_t *)engram_take(r, slot->n_tokens, sizeof(int32_t));
    if (!slot->tokens) return engram_fail_cut(err, size, "its tokens");
    engram_status st =
        slot->n_tokens > 0 && slot->tokens[0] == PACKED ? unpack(slot, file, err) : ENGRAM_OK;
    if (st != ENGRAM_OK) return st;
    if (slot->n_tokens == 0)
        return engram_fail_at(err, ENGRAM_ERR_INVALID, offset_of(slot->tokens, file),
                              "it holds no tokens; llama-server empties idle slots unless it has "
                              "--no-cache-idle-slots");
    for (const int32_t *token = slot->tokens; token < slot->tokens + slot->n_tokens; token++)
        if (*token < 0)
            return engram_fail_at(err, ENGRAM_ERR_CORRUPT, offset_of(token, file),
                                  "%d is not a token", *token);
    return ENGRAM_OK;
}

static engram_status read_architecture(engram_reader *r, const uint8_t *file, size_t size,
                                       engram_slot *slot, engram_error *err)
{
    uint64_t offset = offset_of(r->next, file);
    size_t length = engram_read_u32(r);
    bool sound = length < sizeof slot->architecture;
    if (sound) engram_read_bytes(r, slot->architecture, length);
    if (r->failed) return engram_fail_cut(err, size, "its architecture's name");
    for (size_t i = 0; sound && i < length; i++)
        sound = slot->architecture[i] > ' ' && slot->architecture[i] <= '~';
    if (sound) return ENGRAM_OK;
    return engram_fail_at(err, ENGRAM_ERR_CORRUPT, offset, "its architecture's name is damaged");
}

/* A session may list a last token that was sampled, and not yet evaluated. */
static engram_status match_tokens(engram_slot *slot, uint64_t offset, engram_error *err)
{
    size_t end = engram_image_end(&slot->image);
    for (engram_bank_kind kind = 0; kind < ENGRAM_N_BANKS; kind++) {
        const engram_bank *bank = &slot->image.banks[kind];
        if (!engram_image_has(&slot->image, kind)) continue;
        if (engram_bank_end(bank) != end || end > slot->n_tokens ||
            (kind == ENGRAM_FULL && bank->first_position > 0))
            return engram_fail_at(err, ENGRAM_ERR_CORRUPT, offset,
                                  "its KV is of positions %zu to %zu, but it lists %zu tokens",
                                  bank->first_position, engram_bank_end(bank) - 1, slot->n_tokens);
    }
    slot->n_tokens = end;
    return ENGRAM_OK;
}

engram_status engram_slot_parse(const uint8_t *bytes, size_t size, engram_slot *out,
                                engram_error *err)
{
    *out = (engram_slot){0};
    if (!engram_slot_recognise(bytes, size))
        return engram_fail_at(err, ENGRAM_ERR_INVALID, 0, "not a slot or session of llama.cpp's");
    engram_reader r = {bytes + MAGIC_SIZE, size - MAGIC_SIZE, false};
    out->is_session = memcmp(bytes, SESSION_MAGIC, MAGIC_SIZE) == 0;
    out->version = engram_read_u32(&r);
    engram_status st =
        r.failed ? engram_fail_cut(err, size, "its header") : check_version(out, err);
    if (st == ENGRAM_OK) st = read_tokens(&r, bytes, size, out, err);
    if (st == ENGRAM_OK && out->is_session) st = read_architecture(&r, bytes, size, out, err);
    if (st == ENGRAM_OK) st = engram_image_parse(&out->image, bytes, size, size - r.left, err);
    return st == ENGRAM_OK ? match_tokens(out, size - r.left, err) : st;
}

size_t engram_slot_cell_extra(uint32_t version, size_t ours)
{
    if (ours == 0) return 0;
    return (version == ENGRAM_OLDEST_SLOT ? 2 : 3) * sizeof(int32_t);
}

void engram_slot_put_header(engram_buffer *out, uint32_t version, const int32_t *tokens, size_t n)
{
    engram_buffer_put(out, SLOT_MAGIC, MAGIC_SIZE);
    engram_buffer_put_u32(out, version);
    engram_buffer_put_u32(out, (uint32_t)n);
    engram_buffer_put(out, tokens, n * sizeof *tokens);
}
