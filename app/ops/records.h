/* The schemas of the operations' records, which records.json holds. */
#ifndef ENGRAM_OPS_RECORDS_H
#define ENGRAM_OPS_RECORDS_H

#include <jansson.h>

/* All of them, by name, as OpenAPI's components. These return NULL if out of memory. */
json_t *engram_record_schemas(void);

json_t *engram_record_reference(const char *name);

/* A selection names fields, with spaces between them, as in "confidence hits.id hits.text". */

/* The schema of those fields of a record. It refers to no other, and requires nothing. */
json_t *engram_selection_schema(const char *name, const char *selection);

/* Takes the other fields out of a record. */
void engram_select(json_t *record, const char *selection);

#endif
