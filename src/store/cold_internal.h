/* What the files that catalogue cold objects share. Private to store/. */
#ifndef ENGRAM_STORE_COLD_INTERNAL_H
#define ENGRAM_STORE_COLD_INTERNAL_H

#include "store/cold.h"
#include "store/sql.h"

/* Each engram_cold_state. */
#define STORED "0"
#define ANNOUNCED "1"
#define CONDEMNED "2"

#define SELECT_OBJECTS "SELECT name, n_bytes, cost_us, place, key, passage FROM cold"

/* Ends a query that began with SELECT_OBJECTS, and appends an engram_cold_object for each row. */
engram_status engram_cold_collect(sql_rows rows, engram_buffer *objects, engram_error *err);

#endif
