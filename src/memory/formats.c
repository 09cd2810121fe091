#include "memory/formats.h"

#include "net/url.h"

#include <sys/stat.h>

/* The first that recognises a file has it. Fingerprints take any safetensors, so they come last. */
static const engram_file_format *const formats[] = {
    &engram_format_slot,      &engram_format_bundle,       &engram_format_certificate,
    &engram_format_paper,     &engram_format_egr1,         &engram_format_kv_tensors,
    &engram_format_kv_folder, &engram_format_fingerprints, NULL,
};

engram_status engram_format_of(const engram_parcel *parcel, const engram_file_format **out,
                               engram_error *err)
{
    for (size_t i = 0; formats[i]; i++) {
        *out = formats[i];
        if (formats[i]->recognise ? formats[i]->recognise(parcel->bytes, parcel->size)
                                  : parcel->is_folder)
            return ENGRAM_OK;
    }
    return engram_fail(err, ENGRAM_ERR_INVALID,
                       "at byte 0: not a safetensors, .eng or slot file; `engram add` takes text");
}

engram_status engram_format_to_write(const char *name, const engram_file_format **out,
                                     engram_error *err)
{
    engram_buffer names = {0};
    *out = NULL;
    for (size_t i = 0; formats[i]; i++) {
        if (!formats[i]->export) continue;
        if (strcmp(formats[i]->name, name) == 0) *out = formats[i];
        engram_buffer_printf(&names, "%s%s", names.size ? ", " : "", formats[i]->name);
    }
    if (!*out)
        engram_error_set(err, ENGRAM_ERR_INVALID, "\"%s\" is not a format that is written: %s",
                         name, engram_buffer_text(&names));
    engram_buffer_free(&names);
    return *out ? ENGRAM_OK : ENGRAM_ERR_INVALID;
}

bool engram_names_parcel(const char *name)
{
    struct stat info;
    if (!name) return false;
    const char *extension = strrchr(name, '.');
    if (stat(name, &info) != 0)
        return engram_is_url(name) || (extension && strcmp(extension, ".eng") == 0);
    engram_mapping file = {0};
    engram_file_map(name, &file, NULL);
    bool is_model = file.size >= 4 && memcmp(file.bytes, "GGUF", 4) == 0;
    engram_file_unmap(&file);
    return !is_model;
}

static engram_status describe(const engram_parcel *parcel, json_t **out, engram_error *err)
{
    const engram_file_format *format = NULL;
    json_t *facts = NULL;
    engram_status st = engram_format_of(parcel, &format, err);
    if (st == ENGRAM_OK) st = format->describe(parcel, &facts, err);
    if (st != ENGRAM_OK) {
        engram_error_prefix(err, "%s", engram_buffer_text(&parcel->name));
        return st;
    }
    json_t *size = parcel->is_folder ? NULL : json_integer((json_int_t)parcel->size);
    json_t *all = json_pack("{ss so*}", "format", format->name, "bytes", size);
    if (json_object_update_new(all, facts) == 0) *out = json_incref(all);
    json_decref(all);
    return *out ? ENGRAM_OK : engram_fail_nomem(err);
}

engram_status engram_describe(engram *memory, const char *name, uint64_t max_bytes, json_t **out,
                              engram_error *err)
{
    *out = NULL;
    engram_parcel parcel = {.fd = -1};
    engram_status st = engram_enter(memory, err);
    if (st == ENGRAM_OK) st = engram_parcel_open(name, max_bytes, &memory->observer, &parcel, err);
    if (st == ENGRAM_OK) st = describe(&parcel, out, err);
    engram_parcel_close(&parcel);
    return engram_leave(memory, st, NULL);
}
