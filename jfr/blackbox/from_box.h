/*
 * Joins a snapshot with its repository's chunks. Signal-safe for a thread that avoids the heap
 * (os/memory.h), if the recovery takes no notes.
 */
#ifndef JFRC_BLACKBOX_FROM_BOX_H
#define JFRC_BLACKBOX_FROM_BOX_H

#include "jfr/blackbox/output.h"
#include "jfr/blackbox/pools.h"
#include "jfr/blackbox/snapshot.h"

/* `path` is for notes. `find_code` may be NULL. */
void jfrc_recover_box(struct jfrc_output *output, const char *path, const struct jfrc_snapshot *snapshot,
                      jfrc_code_finder *find_code);

#endif
