/* Files that were added and are gone for good, and not just out of reach. In doubt, they are not.
 */
#ifndef ENGRAM_MEMORY_DELETED_H
#define ENGRAM_MEMORY_DELETED_H

#include "memory/ingest.h"

/* Whether it is a file that was added, and has since been deleted. */
bool engram_origin_is_gone(const engram_origin *origin);

/* Notes which of the disks under a folder are mounted. Devices are renumbered now and then, so this
 * must come before adding the folder's files, which records their new numbers. */
engram_status engram_ingest_find_disks(engram_ingest *ingest, const char *folder,
                                       engram_error *err);

/* Drops the documents of files that are gone from under a folder. */
engram_status engram_ingest_drop_deleted(engram_ingest *ingest, const char *folder,
                                         engram_error *err);

#endif
