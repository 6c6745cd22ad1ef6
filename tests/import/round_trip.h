/* Passes a recording through the importer and the recorder. */
#ifndef JFRC_TESTS_ROUND_TRIP_H
#define JFRC_TESTS_ROUND_TRIP_H

#include "jfr/format/bytes.h"
#include "jfr/format/cursor.h"

/*
 * Appends one chunk to `out` for each that has metadata, with that chunk's own clock. The importer is given
 * `records_a_piece` records at a time.
 */
void round_trip(struct jfrc_cursor recording, size_t records_a_piece, struct jfrc_bytes *out);

#endif
