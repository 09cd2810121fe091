#include "memory/choices.h"

#include "memory/handle.h"
#include "model/fetch/locate.h"

#include <string.h>

static const struct {
    const char *setting, *noun;
} choices[ENGRAM_N_CHOICES] = {
    {"model", "model"},       {"search_model", "search model"},
    {"embedder", "embedder"}, {"fingerprint", "fingerprint"},
    {"bridge", "bridge"},     {"codec", "codec"},
};

static engram_status check_spelling(const engram *memory, const char *bridge, engram_error *err)
{
    const char *kind = memory->chosen[ENGRAM_CHOICE_FINGERPRINT];
    const char *codec = memory->chosen[ENGRAM_CHOICE_CODEC];
    engram_status st = ENGRAM_OK;
    if (kind && *kind != '\0') st = engram_print_kind_parse(kind, &(engram_print_kind){0}, err);
    if (st == ENGRAM_OK && codec) st = engram_codec_parse(codec, &(engram_codec_wish){0}, err);
    if (st != ENGRAM_OK || !bridge) return st;
    return engram_bridge_kind_parse(bridge, &(engram_bridge_kind){0}, err);
}

engram_status engram_take_choices(engram *memory, const engram_options *options, engram_error *err)
{
    const char *given[ENGRAM_N_CHOICES] = {options->model,    options->search_model,
                                           options->embedder, options->fingerprint,
                                           options->bridge,   options->codec};
    for (size_t i = 0; i < ENGRAM_N_CHOICES; i++) {
        if (!given[i]) continue;
        if (*given[i] == '\0')
            return engram_fail(err, ENGRAM_ERR_INVALID, "the name of the %s is empty",
                               choices[i].noun);
        bool none =
            i != ENGRAM_CHOICE_MODEL && i != ENGRAM_CHOICE_CODEC && strcmp(given[i], "none") == 0;
        memory->chosen[i] = strdup(none ? "" : given[i]);
        if (!memory->chosen[i]) return engram_fail_nomem(err);
    }
    return check_spelling(memory, options->bridge, err);
}

engram_status engram_get_stored_choice(engram *memory, engram_choice choice, engram_buffer *out,
                                       engram_error *err)
{
    return engram_store_get_setting(memory->store, choices[choice].setting, out, err);
}

engram_status engram_get_choice(engram *memory, engram_choice choice, engram_buffer *out,
                                engram_error *err)
{
    if (memory->chosen[choice]) {
        engram_buffer_puts(out, memory->chosen[choice]);
        return engram_buffer_status(out, err);
    }
    engram_status st = engram_need_store(memory, false, err);
    if (st != ENGRAM_OK) return st == ENGRAM_ERR_NOT_FOUND ? ENGRAM_OK : st;
    return engram_get_stored_choice(memory, choice, out, err);
}

engram_status engram_keep_choice(engram *memory, engram_choice choice, const char *value,
                                 engram_error *err)
{
    return engram_store_set_setting(memory->store, choices[choice].setting, value, err);
}

engram_status engram_keep_codec(engram *memory, engram_error *err)
{
    const char *codec = memory->chosen[ENGRAM_CHOICE_CODEC];
    if (!codec) return ENGRAM_OK;
    engram_status st = engram_store_begin(memory->store, ENGRAM_TO_WRITE, err);
    if (st != ENGRAM_OK) return st;
    st = engram_keep_choice(memory, ENGRAM_CHOICE_CODEC, codec, err);
    return engram_store_end(memory->store, st, err);
}

engram_status engram_locate_choice(engram *memory, engram_buffer *name, char **path,
                                   engram_error *err)
{
    engram_status st = engram_model_locate(engram_buffer_text(name), &memory->observer, path, err);
    if (st != ENGRAM_OK || !engram_model_is_file(name->data)) return st;
    engram_buffer_truncate(name, 0);
    engram_buffer_puts(name, *path);
    return engram_buffer_status(name, err);
}
