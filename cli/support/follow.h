/* Reads a repository while its JVM writes it. */
#ifndef JFRC_CLI_FOLLOW_H
#define JFRC_CLI_FOLLOW_H

#include <jfrcore_reader.h>

/*
 * Gets a loaded chunk each time that it has grown, with the offset at which the new records start.
 * Returns false to stop.
 */
typedef bool follow_fn(void *context, const char *name, struct jfrc_chunk *chunk, uint64_t new_offset);

/*
 * `folder` holds chunks, or folders of them. Returns an exit status once each of those folders has got its
 * final chunk or has been removed.
 */
int follow_repository(const char *folder, follow_fn *on_growth, void *context);

#endif
