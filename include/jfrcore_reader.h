/* Reads Java Flight Recorder files. */
#ifndef JFRCORE_READER_H
#define JFRCORE_READER_H

#include "jfrcore_status.h"

/* What a value is. A type has one of the kinds from BOOLEAN to STRUCT. */
enum jfrc_kind {
    JFRC_KIND_NULL = 0,
    JFRC_KIND_BOOLEAN = 1,
    JFRC_KIND_BYTE = 2,
    JFRC_KIND_CHAR = 3,
    JFRC_KIND_SHORT = 4,
    JFRC_KIND_INT = 5,
    JFRC_KIND_LONG = 6,
    JFRC_KIND_FLOAT = 7,
    JFRC_KIND_DOUBLE = 8,
    JFRC_KIND_STRING = 9,
    JFRC_KIND_STRUCT = 10,
    JFRC_KIND_ARRAY = 11,
};

#endif
