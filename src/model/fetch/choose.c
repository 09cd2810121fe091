#include "model/fetch/choose.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* The usual compromise between size and quality first, then the nearly exact one. */
static const char *const preferred[] = {"q4_k_m", "q8_0", "q5_k_m", "q6_k", "q4_k_s",
                                        "q4_0",   "f16",  "bf16",   "fp16", "f32"};

static bool starts_quant(const char *word)
{
    static const char *const families[] = {"q", "iq", "tq", "ud-q", "ud-iq", "ud-tq",
                                           "f", "bf", "fp", "mxfp", "nvfp"};
    for (size_t i = 0; i < ENGRAM_COUNT(families); i++) {
        size_t n = strlen(families[i]);
        if (strncasecmp(word, families[i], n) == 0 && word[n] >= '0' && word[n] <= '9') return true;
    }
    return false;
}

/* Takes the last word that looks like a quantisation. An underscore may come before one, as in
 * model_Q4_K_M, but does not end it; nor does the hyphen of UD-Q4_K_XL. */
static void find_quant(const char *path, engram_gguf_choice *model)
{
    for (size_t i = 0; i < model->name.n_stem; i++) {
        if ((i > 0 && !strchr("-._/ ", path[i - 1])) || !starts_quant(path + i)) continue;
        size_t n = strcspn(path + i, "0123456789");
        n += strcspn(path + i + n, "-./ ");
        engram_quant_copy(model->quant, path + i, n);
        i += n;
    }
}

/* Whether the file starts a model. Vision projectors and importance matrices are GGUF files too. */
static bool describe(const engram_hub_file *file, engram_gguf_choice *out)
{
    *out = (engram_gguf_choice){.first = file, .quant = "unnamed"};
    if (!engram_gguf_name_parse(file->path, &out->name) || out->name.part != 1) return false;
    if (strcasestr(file->path, "mmproj")) return false;
    find_quant(file->path, out);
    return strcmp(out->quant, "unnamed") != 0 || !strcasestr(file->path, "imatrix");
}

/* Of several files with one quantisation, the shortest name is the plain model, in one piece. */
static bool find(const engram_listing *listing, const char *quant, engram_gguf_choice *out)
{
    *out = (engram_gguf_choice){0};
    for (size_t i = 0; i < listing->n_files; i++) {
        engram_gguf_choice model;
        if (!describe(&listing->files[i], &model) || strcmp(model.quant, quant) != 0) continue;
        if (!out->first || strlen(model.first->path) < strlen(out->first->path)) *out = model;
    }
    return out->first;
}

/* Writes " a, b," with each quantisation once, and counts them. *last is the last one's model. */
static size_t list_offers(const engram_listing *listing, engram_buffer *offers,
                          engram_gguf_choice *last)
{
    size_t n = 0;
    for (size_t i = 0; i < listing->n_files; i++) {
        engram_gguf_choice model;
        if (!describe(&listing->files[i], &model)) continue;
        char item[sizeof model.quant + 2];
        snprintf(item, sizeof item, " %s,", model.quant);
        if (strstr(engram_buffer_text(offers), item)) continue;
        engram_buffer_puts(offers, item);
        *last = model;
        n++;
    }
    return n;
}

engram_status engram_gguf_choose(const engram_listing *listing, const char *quant,
                                 engram_gguf_choice *out, engram_error *err)
{
    if (*quant && find(listing, quant, out)) return ENGRAM_OK;
    for (size_t i = 0; !*quant && i < ENGRAM_COUNT(preferred); i++)
        if (find(listing, preferred[i], out)) return ENGRAM_OK;

    engram_buffer offers = {0};
    engram_gguf_choice last = {0};
    size_t n_offers = list_offers(listing, &offers, &last);
    engram_status st = engram_buffer_status(&offers, err);
    if (n_offers == 1 && !*quant)
        find(listing, last.quant, out);
    else if (n_offers > 0 && st == ENGRAM_OK)
        st = engram_fail(err, ENGRAM_ERR_NOT_FOUND, "no %s quantisation; on offer:%.*s",
                         *quant ? quant : "default", (int)offers.size - 1,
                         engram_buffer_text(&offers));
    engram_buffer_free(&offers);
    return st;
}

engram_status engram_gguf_part(const engram_listing *listing, const engram_gguf_choice *choice,
                               unsigned part, const engram_hub_file **out, engram_error *err)
{
    *out = choice->first;
    if (part == 1) return ENGRAM_OK;
    engram_gguf_name name = choice->name;
    name.part = part;
    char *path = engram_gguf_name_format(choice->first->path, name);
    if (!path) return engram_fail_nomem(err);
    *out = engram_listing_find(listing, path);
    engram_status st =
        *out ? ENGRAM_OK : engram_fail(err, ENGRAM_ERR_NOT_FOUND, "the part %s is missing", path);
    free(path);
    return st;
}
