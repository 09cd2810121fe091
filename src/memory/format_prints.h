/* What the two halves of the format "fingerprints" share. */
#ifndef ENGRAM_MEMORY_FORMAT_PRINTS_H
#define ENGRAM_MEMORY_FORMAT_PRINTS_H

#include "memory/formats.h"

engram_status engram_export_prints(engram *memory, const engram_export_options *options,
                                   engram_draft *out, engram_error *err);

#endif
