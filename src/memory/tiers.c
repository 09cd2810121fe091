#include "memory/tiers.h"

#include "base/duration.h"
#include "memory/handle.h"
#include "net/s3_address.h"
#include "store/cold.h"
#include "store/conversations.h"

#include <stdlib.h>

#define NONE "none"
#define DEFAULT_WARM_FOR "30d"
#define DEFAULT_COLD_FOR "1y"

static const char *const names[ENGRAM_N_TIER_SETTINGS] = {"cold", "warm_for", "cold_for",
                                                          "cold_budget"};

void engram_tier_settings_free(engram_tier_settings *settings)
{
    for (size_t i = 0; i < ENGRAM_N_TIER_SETTINGS; i++) engram_buffer_free(&settings->of[i]);
}

bool engram_has_tier_settings(const engram_tier_settings *settings)
{
    for (size_t i = 0; i < ENGRAM_N_TIER_SETTINGS; i++)
        if (settings->of[i].size > 0) return true;
    return false;
}

bool engram_has_own_place(const engram *memory)
{
    return *memory->folder == '/';
}

/* ---- From the options ---- */

/* The store's own folder is named relative to it, so that the two can be moved together. */
static engram_status take_folder(const engram *memory, const char *name, engram_buffer *out,
                                 engram_error *err)
{
    char *path = NULL;
    engram_status st = engram_path_resolve(name, true, &path, err);
    if (st != ENGRAM_OK) return st;
    size_t n = strlen(memory->folder);
    bool own = strncmp(path, memory->folder, n) == 0 && strcmp(path + n, "/" ENGRAM_OWN_PLACE) == 0;
    engram_buffer_puts(out, own ? ENGRAM_OWN_PLACE : path);
    free(path);
    return ENGRAM_OK;
}

static engram_status take_place(const engram *memory, const char *name, engram_buffer *out,
                                engram_error *err)
{
    if (*name == '\0')
        return engram_fail(err, ENGRAM_ERR_INVALID, "the name of the cold store is empty");
    bool is_url = strstr(name, "://");
    if (!is_url && strcmp(name, NONE) != 0) return take_folder(memory, name, out, err);
    engram_buffer_put(out, name, strlen(name) - (name[strlen(name) - 1] == '/'));
    return is_url ? engram_s3_check_name(name, err) : ENGRAM_OK;
}

static engram_status take_duration(const char *text, engram_buffer *out, engram_error *err)
{
    if (!text) return ENGRAM_OK;
    engram_buffer_puts(out, text);
    return engram_duration_parse(text, &(int64_t){0}, err);
}

engram_status engram_take_tiers(engram *memory, const engram_options *options, engram_error *err)
{
    const engram_options *o = options;
    engram_buffer *of = memory->tiers.of;
    if (o->cold_budget)
        engram_buffer_printf(&of[ENGRAM_TIER_BUDGET], "%llu", (unsigned long long)o->cold_budget);
    engram_status st = take_duration(o->warm_for, &of[ENGRAM_TIER_WARM_FOR], err);
    if (st == ENGRAM_OK) st = take_duration(o->cold_for, &of[ENGRAM_TIER_COLD_FOR], err);
    if (st == ENGRAM_OK && o->cold) st = take_place(memory, o->cold, &of[ENGRAM_TIER_PLACE], err);
    for (size_t i = 0; st == ENGRAM_OK && i < ENGRAM_N_TIER_SETTINGS; i++)
        st = engram_buffer_status(&of[i], err);
    return st;
}

static engram_status warn_if_placeless(engram *memory, engram_error *err)
{
    engram_tiers tiers;
    engram_status st = engram_get_tiers(memory, &tiers, err);
    if (st == ENGRAM_OK && *tiers.place == '\0')
        engram_warn(&memory->observer, "no KV goes cold until --cold names a place for it");
    engram_tier_settings_free(&tiers.settings);
    return st;
}

engram_status engram_keep_tiers(engram *memory, engram_error *err)
{
    if (!engram_has_tier_settings(&memory->tiers)) return ENGRAM_OK;
    const engram_buffer *of = memory->tiers.of;
    const char *place = engram_buffer_text(&of[ENGRAM_TIER_PLACE]);
    engram_status st = engram_store_check_writable(memory->store, err);
    if (st == ENGRAM_OK && *place == '/') st = engram_folder_make(place, err);
    if (st == ENGRAM_OK && *place == '\0') st = warn_if_placeless(memory, err);
    if (st == ENGRAM_OK) st = engram_store_begin(memory->store, ENGRAM_TO_WRITE, err);
    if (st != ENGRAM_OK) return st;
    for (size_t i = 0; st == ENGRAM_OK && i < ENGRAM_N_TIER_SETTINGS; i++)
        if (of[i].size > 0) st = engram_store_set_setting(memory->store, names[i], of[i].data, err);
    return engram_store_end(memory->store, st, err);
}

/* ---- In force ---- */

static engram_status gather(engram *memory, engram_tier_settings *out, engram_error *err)
{
    engram_status st = ENGRAM_OK;
    for (size_t i = 0; st == ENGRAM_OK && i < ENGRAM_N_TIER_SETTINGS; i++) {
        engram_buffer_puts(&out->of[i], engram_buffer_text(&memory->tiers.of[i]));
        st = out->of[i].size > 0
                 ? ENGRAM_OK
                 : engram_store_get_setting(memory->store, names[i], &out->of[i], err);
    }
    return st;
}

static const char *setting_or(const engram_tiers *t, engram_tier_setting which,
                              const char *otherwise)
{
    return t->settings.of[which].size > 0 ? t->settings.of[which].data : otherwise;
}

/* A store of documents has been promised that its KV budget is all the KV on disk, and that its
 * codec stays as it is. So it has no cold store until it asks for one, or holds a conversation. */
static engram_status choose_place(engram *memory, engram_tiers *t, engram_error *err)
{
    bool wanted = engram_has_tier_settings(&t->settings);
    engram_status st = wanted ? ENGRAM_OK : engram_store_converses(memory->store, &wanted, err);
    const char *place = setting_or(t, ENGRAM_TIER_PLACE, ENGRAM_OWN_PLACE);
    bool nowhere = strcmp(place, NONE) == 0 ||
                   (strcmp(place, ENGRAM_OWN_PLACE) == 0 && !engram_has_own_place(memory));
    t->place = wanted && !nowhere ? place : "";
    return st;
}

/* Whoever names a place has more room there than in the store, and may mean to fill it. */
static uint64_t choose_budget(const engram_tiers *t)
{
    const char *chosen = setting_or(t, ENGRAM_TIER_BUDGET, NULL);
    if (chosen) return (uint64_t)strtoll(chosen, NULL, 10);
    return strcmp(t->place, ENGRAM_OWN_PLACE) == 0 ? t->kv_budget : INT64_MAX;
}

engram_status engram_get_tiers(engram *memory, engram_tiers *out, engram_error *err)
{
    *out = (engram_tiers){.place = ""};
    engram_status st = gather(memory, &out->settings, err);
    out->warm_for = setting_or(out, ENGRAM_TIER_WARM_FOR, DEFAULT_WARM_FOR);
    out->cold_for = setting_or(out, ENGRAM_TIER_COLD_FOR, DEFAULT_COLD_FOR);
    if (st == ENGRAM_OK) st = engram_duration_parse(out->warm_for, &out->warm_us, err);
    if (st == ENGRAM_OK) st = engram_duration_parse(out->cold_for, &out->cold_us, err);
    if (st == ENGRAM_OK) st = choose_place(memory, out, err);
    if (st == ENGRAM_OK) st = engram_store_budget(memory->store, &out->kv_budget, err);
    out->cold_budget = choose_budget(out);
    return st;
}
