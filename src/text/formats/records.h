/* The rows of a table or a JSON array, as documents.
 *
 * Nearly every export numbers its rows from 1, so a row's id is NAME#ID, and its own goes into the
 * metadata. One whose id is missing or taken is NAME#row-NUMBER. */
#ifndef ENGRAM_TEXT_FORMATS_RECORDS_H
#define ENGRAM_TEXT_FORMATS_RECORDS_H

#include "text/formats/reading.h"
#include "text/row.h"

/* Start from {reading}. */
typedef struct {
    engram_reading *reading;
    json_t *taken; /* ids, as keys */
    uint64_t n_rows;
    engram_row row;
} engram_records;

/* Visits an object that engram_row_fill() accepts, and changes it. */
engram_status engram_records_put(engram_records *rows, json_t *object, uint64_t line,
                                 engram_error *err);

void engram_records_free(engram_records *rows);

#endif
