/*
 * Joins a snapshot with its repository's chunks. Signal-safe for a thread that avoids the heap
 * (jfr/format/memory.h), if the recovery takes no notes.
 */
#ifndef JFRC_BLACKBOX_REBUILD_H
#define JFRC_BLACKBOX_REBUILD_H

#include "jfr/blackbox/recovery.h"
#include "jfr/blackbox/snapshot.h"

/* The name of the file that has the code at `*address`, which becomes the offset in it. */
typedef const char *jfrc_code_finder(uint64_t *address);

/* `path` is for notes. `find_code` may be NULL. */
void jfrc_rebuild(struct jfrc_recovery *recovery, const char *path, const struct jfrc_snapshot *snapshot,
                  jfrc_code_finder *find_code);

#endif
