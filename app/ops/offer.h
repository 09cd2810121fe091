/* An operation as a server offers it: those of its parameters that a client may give, as JSON.
 *
 * One list of fields yields both the schema that is published and the checks that are made. */
#ifndef ENGRAM_OPS_OFFER_H
#define ENGRAM_OPS_OFFER_H

#include "ops/ops.h"

typedef struct {
    const char *name;  /* NULL ends a list */
    const char *param; /* the operation's, if it is named otherwise */
    const char *help;  /* if the parameter's own will not do */
    bool is_required;
    const char *schema;     /* JSON: more keywords. "default", "minimum" and "maximum" are heeded */
    engram_param_type type; /* if there is no operation */
    bool is_nullable;
} engram_offer_field;

#define ENGRAM_FIELDS(...) ((const engram_offer_field[]){__VA_ARGS__, {0}})

typedef struct {
    const engram_op *op; /* may be NULL */
    const engram_offer_field *fields;
} engram_offer;

typedef enum {
    ENGRAM_STRICTLY,  /* for programs */
    ENGRAM_FROM_TEXT, /* for URLs: a string may spell a value of another type */
    ENGRAM_LENIENTLY  /* for models: that, and null or "" is as good as no value */
} engram_rigour;

/* These return NULL if out of memory. */
json_t *engram_field_schema(const engram_offer *offer, const engram_offer_field *field,
                            engram_rigour rigour);
json_t *engram_offer_schema(const engram_offer *offer, engram_rigour rigour);

/* Makes the operation's arguments from an object of fields, which may be NULL. Release *args with
 * json_decref(), even on failure. */
engram_status engram_offer_take(const engram_offer *offer, json_t *given, engram_rigour rigour,
                                json_t **args, engram_error *err);

/* The field that stands for a parameter, or NULL. */
const engram_offer_field *engram_offer_find(const engram_offer *offer, const char *param);

#endif
