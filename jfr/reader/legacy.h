/* Reads a chunk of format 0.9 by making one of format 2.0 of it. */
#ifndef JFRC_READER_LEGACY_H
#define JFRC_READER_LEGACY_H

#include "jfr/format/bytes.h"
#include "jfr/reader/input.h"

/* The size of the chunk that the input goes on with, and now holds in its window; 0 if it is not whole. */
size_t jfrc_legacy_measure(struct jfrc_input *input);

/*
 * `offset` is the chunk's in the input. What is damaged is left out, with a problem; it fails if that is the
 * metadata. `out` starts zeroed, and must be freed either way.
 */
enum jfrc_status jfrc_legacy_convert(const uint8_t *chunk, size_t size, uint64_t offset,
                                     struct jfrc_bytes *out, struct jfrc_problem_slot *problem);

#endif
