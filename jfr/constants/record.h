/* A constant as it lies in the region. */
#ifndef JFRC_CONSTANTS_RECORD_H
#define JFRC_CONSTANTS_RECORD_H

#include "buffers/region.h"
#include "jfr/constants/value.h"

/* The payload of a JFRC_BLOCK_CONSTANT. */
struct jfrc_constant_record {
    jfrc_ref ref;
    uint64_t value_bytes;
    uint8_t value[];
};
JFRC_PIN(jfrc_constant_record, value_bytes, 8);
JFRC_PIN(jfrc_constant_record, value, 16);

static inline struct jfrc_cursor jfrc_value_of(const struct jfrc_constant_record *record)
{
    return (struct jfrc_cursor){.at = record->value, .end = record->value + record->value_bytes};
}

#endif
