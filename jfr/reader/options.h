/* Option structs from callers that were built against another release. */
#ifndef JFRC_READER_OPTIONS_H
#define JFRC_READER_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>

/*
 * Fills all `size` bytes of `ours` from `theirs`, which is NULL or starts with its own size. False if
 * it sets an option that this release does not know.
 */
bool jfrc_reader_options_copy(void *ours, size_t size, const void *theirs);

#endif
