/* Telling from bytes what they are: binary data, or text in which encoding. */
#ifndef ENGRAM_TEXT_SNIFF_H
#define ENGRAM_TEXT_SNIFF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char *name; /* as iconv knows it */
    const char *bom;
    size_t bom_size;
    size_t unit; /* bytes in a code unit */
    bool big_endian;
} engram_encoding;

extern const engram_encoding engram_utf8, engram_windows_1252;

typedef struct {
    bool binary;
    /* NULL for text that starts like ASCII: its first other byte will tell. */
    const engram_encoding *encoding;
    size_t bom_size;
} engram_sniffed;

/* Judges an input by its first few KB. */
engram_sniffed engram_sniff(const uint8_t *bytes, size_t n);

/* Almost any bytes can be read as Windows-1252, so that reading needs evidence. Start from {0}. */
typedef struct {
    uint64_t n_high;      /* bytes beyond ASCII */
    uint64_t n_strange;   /* those of them that Western text would not have there */
    uint64_t n_low;       /* bytes from 0x80 to 0x9F */
    uint64_t n_misplaced; /* those of them that spoil a word */
    bool has_utf8;        /* a UTF-8 character that is no accident */
} engram_sniffing;

void engram_evidence_add(engram_sniffing *evidence, const uint8_t *bytes, size_t n);

bool engram_evidence_is_western(const engram_sniffing *evidence);

#endif
