/* Naming a server's KV. */
#include "memory/depot.h"

#include "kv/slice.h"
#include "model/identity.h"

#include <stdlib.h>
#include <unistd.h>

/* The first file of a split model ends in -00001-of-0000N.gguf. */
static int count_files(const char *path)
{
    static const char first[] = "-00001-of-";
    const char *found = strstr(path, first);
    long n = found ? strtol(found + strlen(first), NULL, 10) : 1;
    return n > 1 && n <= UINT16_MAX ? (int)n : 1;
}

engram_status engram_form_add_file(engram_digest *weights, const char *path,
                                   const engram_observer *observer, engram_error *err)
{
    engram_digest digest = engram_digest_of(path, strlen(path));
    engram_status st = ENGRAM_OK;
    if (access(path, R_OK) == 0)
        st = engram_model_identify(path, count_files(path), observer, &digest, err);
    else
        st = engram_fail(err, ENGRAM_ERR_NOT_FOUND, "%s cannot be read from here", path);
    *weights = engram_digest_chain(weights, &digest, sizeof digest);
    return st;
}

/* The number of streams is left out: it follows --parallel, and does not touch the KV. */
static engram_status learn_from(engram_form *form, const engram_slot *slot, engram_error *err)
{
    const engram_dialect *dialect = &slot->image.dialect;
    uint32_t layout[] = {slot->version, (uint32_t)dialect->cell_extra, dialect->transposed};
    engram_buffer slice = {0};
    engram_status st = ENGRAM_OK;
    form->is_known = true;
    form->style = (engram_slot_style){slot->version, *dialect, true};
    form->maker = engram_digest_chain(&form->maker, layout, sizeof layout);
    for (engram_bank_kind kind = 0; st == ENGRAM_OK && kind < ENGRAM_N_BANKS; kind++) {
        const engram_bank *bank = &slot->image.banks[kind];
        if (!engram_image_has(&slot->image, kind)) continue;
        form->shapes[kind] = bank->shape;
        st = engram_slice_encode(bank, bank->first_position, engram_bank_end(bank), &form->maker,
                                 &slice, err);
        form->maker = engram_digest_of(slice.data, slice.size);
    }
    engram_buffer_free(&slice);
    return st;
}

engram_status engram_form_learn(engram_form *form, const engram_digest *weights,
                                engram_mapping probe, engram_error *err)
{
    engram_slot slot;
    *form = (engram_form){*weights};
    engram_status st = engram_slot_parse(probe.bytes, probe.size, &slot, err);
    if (st == ENGRAM_OK) {
        st = learn_from(form, &slot, err);
    } else if (st != ENGRAM_ERR_NOMEM) {
        form->maker = engram_digest_chain(weights, probe.bytes, probe.size);
        st = ENGRAM_OK;
    }
    engram_image_free(&slot.image);
    return st;
}
