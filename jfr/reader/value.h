/* What the opaque words of a value hold. */
#ifndef JFRC_READER_VALUE_H
#define JFRC_READER_VALUE_H

#include "jfr/reader/pools.h"

enum {
    JFRC_VALUE_CHUNK,
    JFRC_VALUE_BYTES,
    JFRC_VALUE_LAYOUT, /* for an array, the field that says how its elements are stored */
};

static inline struct jfrc_chunk *jfrc_value_chunk(const struct jfrc_value *value)
{
    return (struct jfrc_chunk *)(uintptr_t)value->opaque[JFRC_VALUE_CHUNK];
}

#endif
