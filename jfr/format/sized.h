/* Structs that start with their size, from callers that were built against another release. */
#ifndef JFRC_FORMAT_SIZED_H
#define JFRC_FORMAT_SIZED_H

#include <stdbool.h>
#include <stddef.h>

/*
 * Fills all of `out` from `given`, with zeros for what that lacks. NULL `given` is all defaults. False, with
 * a message, if its size is not set, or if it sets something that this release does not know.
 */
bool jfrc_read_sized(void *out, size_t out_bytes, const void *given);

#endif
