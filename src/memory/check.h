/* Looking for damage anywhere in a store. */
#ifndef ENGRAM_MEMORY_CHECK_H
#define ENGRAM_MEMORY_CHECK_H

#include "base/error.h"

typedef enum {
    ENGRAM_CHECK_CATALOGUE, /* the database itself, as one thing */
    ENGRAM_CHECK_TEXT,      /* documents, with what cannot be made again from their text */
    ENGRAM_CHECK_WORDS,     /* the indexes of words and of metadata, as one thing */
    ENGRAM_CHECK_KEYS,      /* search keys, vectors, and the profiles that they were made with */
    ENGRAM_CHECK_PREFIXES,
    ENGRAM_CHECK_WARM,
    ENGRAM_CHECK_COLD,
    ENGRAM_N_CHECKS
} engram_check_part;

typedef struct {
    uint64_t n_checked, n_damaged; /* what is missing counts as damaged */
    uint64_t n_mended;             /* of those: rebuilt, or dropped to be made again */
} engram_findings;

/* Reads all of the store, warns of what is damaged, and with `repair` mends what it can. No model
 * runs: dropped keys wait for engram_read(). A cold store that is down is a failure, not damage. */
engram_status engram_check(engram *memory, bool repair, engram_findings findings[ENGRAM_N_CHECKS],
                           engram_error *err);

/* ---- Its parts ---- */

typedef struct {
    engram *memory;
    bool repair;
    engram_findings *findings;
} engram_checkup;

/* Counts a thing that was checked. Passes on only a failure that says nothing of it. */
engram_status engram_checkup_note(const engram_checkup *c, engram_check_part part, const char *name,
                                  engram_status outcome, const engram_error *cause,
                                  engram_error *err);

/* Ends the transaction in which n things were mended. */
engram_status engram_checkup_commit(const engram_checkup *c, engram_check_part part, uint64_t n,
                                    engram_status outcome, engram_error *err);

engram_status engram_check_text(const engram_checkup *c, engram_error *err); /* check_text.c */
engram_status engram_check_kv(const engram_checkup *c, engram_error *err);   /* check_kv.c */

#endif
