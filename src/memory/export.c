/* engram_export(). */
#include "memory/formats.h"

#include <sys/stat.h>

ENGRAM_ENDS_WITH(engram_export_options, document);

static engram_status check_options(const engram_file_format *format, const engram_export_options *o,
                                   engram_error *err)
{
    const struct {
        bool given;
        unsigned bits;
        const char *what;
    } options[] = {
        {o->document != NULL, ENGRAM_TAKES_DOCUMENT | ENGRAM_NEEDS_DOCUMENT, "--document"},
        {o->keys || o->kv, ENGRAM_TAKES_CACHES, "--keys or --kv"},
        {o->int8, ENGRAM_TAKES_INT8, "--int8"},
        {o->slot_version || o->n_streams || o->transposed, ENGRAM_TAKES_DIALECT,
         "--slot-version, --streams or --transposed"},
    };
    for (size_t i = 0; i < ENGRAM_COUNT(options); i++)
        if (options[i].given && !(format->options & options[i].bits))
            return engram_fail(err, ENGRAM_ERR_INVALID, "the format \"%s\" does not take %s",
                               format->name, options[i].what);
    if (o->document || !(format->options & ENGRAM_NEEDS_DOCUMENT)) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_INVALID,
                       "the format \"%s\" holds one document: name it with --document",
                       format->name);
}

/* It is easy to name the document that was meant to be exported. */
static engram_status check_replaceable(const char *path, const engram_file_format *format,
                                       engram_error *err)
{
    struct stat info;
    if (stat(path, &info) != 0 || !S_ISREG(info.st_mode) || info.st_size == 0) return ENGRAM_OK;
    engram_parcel old;
    const engram_file_format *found = NULL;
    json_t *facts = NULL;
    engram_status st = engram_parcel_open(path, UINT64_MAX, NULL, &old, err);
    if (st == ENGRAM_OK && (engram_format_of(&old, &found, NULL) != ENGRAM_OK || found != format ||
                            format->describe(&old, &facts, NULL) != ENGRAM_OK))
        st = engram_fail(err, ENGRAM_ERR_INVALID,
                         "%s exists and is not a sound file of the format \"%s\", so it is not "
                         "replaced",
                         path, format->name);
    json_decref(facts);
    engram_parcel_close(&old);
    return st;
}

static engram_status export(engram *memory, const char *path, const engram_export_options *o,
                            engram_error *err)
{
    const engram_file_format *format = NULL;
    engram_status st = engram_format_to_write(o->format ? o->format : "bundle", &format, err);
    if (st == ENGRAM_OK) st = check_options(format, o, err);
    if (st == ENGRAM_OK) st = engram_need_store(memory, false, err);
    if (st == ENGRAM_OK) st = check_replaceable(path, format, err);
    if (st != ENGRAM_OK) return st;

    engram_draft draft;
    st = engram_draft_start(path, 0600, &draft, err);
    if (st == ENGRAM_OK) st = format->export(memory, o, &draft, err);
    return engram_draft_end(&draft, st, err);
}

engram_status engram_export(engram *memory, const char *path, const engram_export_options *options,
                            engram_tally *tally, engram_error *err)
{
    engram_export_options o;
    engram_status st = engram_enter(memory, err);
    if (st == ENGRAM_OK) st = engram_tally_check(tally, err);
    if (st == ENGRAM_OK) st = engram_take_options(&o, sizeof o, options, err);
    if (st == ENGRAM_OK && (!path || *path == '\0'))
        st = engram_fail(err, ENGRAM_ERR_INVALID, "the name of the file is empty");
    if (st == ENGRAM_OK) st = export(memory, path, &o, err);
    return engram_leave(memory, st, st == ENGRAM_OK ? tally : NULL);
}
