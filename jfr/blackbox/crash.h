/* The crash dump: the process recovers itself, from its own region and repository. */
#ifndef JFRC_BLACKBOX_CRASH_H
#define JFRC_BLACKBOX_CRASH_H

#include "buffers/region.h"

/* Where a dump goes that has no path of its own; "" is the working directory. Thread-safe. */
void jfrc_crash_set_directory(const char *directory);

/*
 * Writes the running recording to `path` or for NULL to hs_err_pidPID.jfr, and says so on
 * standard error. Only the first call does; one on another thread waits for it. Signal-safe: it takes no
 * lock, nothing from the heap, and needs no other thread.
 */
void jfrc_crash_dump(struct jfrc_region *region, const char *path);

/*
 * Likewise for a process that has not crashed, but cannot have our locks. Waits for nobody. It speaks only if
 * the file lacks chunks that could not be read, and that counts as a failure.
 */
bool jfrc_crash_write_quietly(struct jfrc_region *region, const char *path);

/* After the caller's dump, if the process goes on after all: a later crash gets its own. Signal-safe. */
void jfrc_crash_survived(void);

#endif
