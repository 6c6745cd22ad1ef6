/* Instants and durations, for programs (ISO 8601, as java.time writes it) and for people. */
#ifndef JFRC_CLI_TIMES_H
#define JFRC_CLI_TIMES_H

#include <jfrcore_reader.h>

#include "support/buffer.h"

void put_iso_instant(struct buffer *out, struct jfrc_time time, int32_t utc_offset_s);
void put_iso_duration(struct buffer *out, struct jfrc_time time);

/* To the millisecond and to three digits, or with `is_exact` to the nanosecond. */
void put_readable_instant(struct buffer *out, struct jfrc_time time, int32_t utc_offset_s, bool is_exact);
void put_readable_duration(struct buffer *out, struct jfrc_time time, bool is_exact);

#endif
