#include "sketch/print_kind.h"

#include "kv/geometry.h"

#include <stdio.h>

enum { DEFAULT_VERSION = 2, DEFAULT_BINS = 1 | 2 };

/* Each of these takes what it matches off the front of the text. */
static bool take(const char **text, const char *word)
{
    bool found = strncmp(*text, word, strlen(word)) == 0;
    if (found) *text += strlen(word);
    return found;
}

static bool take_number(const char **text, size_t limit, size_t *out)
{
    const char *start = *text;
    for (*out = 0; **text >= '0' && **text <= '9' && *out < limit; ++*text)
        *out = *out * 10 + (size_t)(**text - '0');
    return *text > start && *out < limit;
}

static bool take_bins(const char **text, unsigned *bins)
{
    size_t bin = 0;
    do {
        if (!take_number(text, ENGRAM_N_BINS, &bin)) return false;
        *bins |= 1U << bin;
    } while (take(text, "+f"));
    return true;
}

/* Returns what is wrong with the next setting, or NULL. */
static const char *take_setting(const char **text, engram_print_kind *kind, bool *has_layers)
{
    size_t version = 0;
    if (take(text, "v")) {
        if (kind->version) return "it has two versions";
        if (!take_number(text, 3, &version) || version == 0) return "the versions are v1 and v2";
        kind->version = (unsigned)version;
        return NULL;
    }
    if (take(text, "f")) {
        if (kind->bins) return "bins are joined by +, as in f0+f1";
        return take_bins(text, &kind->bins) ? NULL : "the bins are f0 to f7";
    }
    if (*has_layers) return "it has two bands of layers";
    *has_layers = true;
    if (take(text, "all")) return NULL;
    kind->banded = take_number(text, ENGRAM_MAX_LAYERS, &kind->first_layer) && take(text, "-") &&
                   take_number(text, ENGRAM_MAX_LAYERS, &kind->last_layer);
    if (!kind->banded) return "expected a version, bins or layers, as in fourier:v1:f1+f2:8-24";
    return kind->first_layer <= kind->last_layer ? NULL : "its last layer is before its first";
}

/* Defaults are left out. The longest name has 42 characters. */
static void name_fourier(engram_print_kind *kind)
{
    char *end = stpcpy(kind->name, kind->version == DEFAULT_VERSION ? "fourier" : "fourier:v1");
    const char *joint = ":f";
    for (unsigned bin = 0; kind->bins != DEFAULT_BINS && bin < ENGRAM_N_BINS; bin++) {
        if (!(kind->bins >> bin & 1)) continue;
        end = stpcpy(end, joint);
        *end++ = (char)('0' + bin);
        joint = "+f";
    }
    if (kind->banded)
        snprintf(end, sizeof ":255-255", ":%u-%u", (uint8_t)kind->first_layer,
                 (uint8_t)kind->last_layer);
}

engram_status engram_print_kind_parse(const char *text, engram_print_kind *out, engram_error *err)
{
    *out = (engram_print_kind){0};
    if (strcmp(text, "whitened") == 0) {
        stpcpy(out->name, text);
        return ENGRAM_OK;
    }

    const char *rest = text, *fault = NULL;
    bool has_layers = false;
    out->fourier = take(&rest, "fourier");
    while (out->fourier && !fault && take(&rest, ":"))
        fault = take_setting(&rest, out, &has_layers);
    if (!fault && (!out->fourier || *rest != '\0'))
        fault = "expected whitened, none, fourier, or the like of fourier:v1:f1+f2:8-24";
    if (fault)
        return engram_fail(err, ENGRAM_ERR_INVALID, "\"%.100s\" is no kind of fingerprint: %s",
                           text, fault);
    if (!out->version) out->version = DEFAULT_VERSION;
    if (!out->bins) out->bins = DEFAULT_BINS;
    name_fourier(out);
    return ENGRAM_OK;
}
