/* A vault is where cold objects lie: a folder, or a prefix in S3. It knows no catalogue.
 *
 * An object is written once, and its name is never used again. A name has at most one slash. */
#ifndef ENGRAM_STORE_COLD_VAULT_H
#define ENGRAM_STORE_COLD_VAULT_H

#include "base/observer.h"
#include "net/s3_reply.h"

/* When someone is waiting, a failure should come soon. */
typedef enum { ENGRAM_PATIENT, ENGRAM_HURRIED } engram_pace;

typedef struct engram_vault engram_vault;

typedef struct {
    engram_status (*put)(engram_vault *vault, const char *name, const void *bytes, size_t n,
                         engram_error *err);

    /* Fills an empty buffer. ENGRAM_ERR_NOT_FOUND and ENGRAM_ERR_LIMIT are the object's faults: it
     * is missing, or larger than expected. Any other failure is the vault's. */
    engram_status (*get)(engram_vault *vault, const char *name, size_t expected, engram_buffer *out,
                         engram_error *err);

    /* An object that is not there is not an error. */
    engram_status (*remove)(engram_vault *vault, const char *name, engram_error *err);

    /* Makes a removal outlast a power cut. After many removals, only the first call is slow. NULL
     * if they last by themselves. */
    engram_status (*settle)(engram_vault *vault, const char *name, engram_error *err);

    /* Visits the objects whose names start with `folder`, which is empty or ends in a slash, by the
     * rest of their names. */
    engram_status (*list)(engram_vault *vault, const char *folder, engram_object_fn *visit,
                          void *user, engram_error *err);

    void (*close)(engram_vault *vault);
} engram_vault_ops;

struct engram_vault {
    const engram_vault_ops *ops;
    engram_pace pace;
};

/* Opening touches nothing. Unless it `may_be_new`, a folder that is missing is a failure and not an
 * empty vault, since its disk may only be unplugged. */
engram_status engram_vault_open_folder(const char *root, bool may_be_new, engram_vault **out,
                                       engram_error *err);

/* Borrows the observer, which cancels. */
engram_status engram_vault_open_s3(const char *name, const engram_observer *observer,
                                   engram_vault **out, engram_error *err);

#endif
