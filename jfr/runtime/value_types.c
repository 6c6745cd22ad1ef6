#include "jfr/runtime/value_types.h"

static const struct jfrc_value_info infos[] = {
    [JFRC_VALUE_BOOLEAN] = {JFRC_ENCODE_BOOLEAN, "boolean", NULL, NULL},
    [JFRC_VALUE_INT32] = {JFRC_ENCODE_INT, "int", NULL, NULL},
    [JFRC_VALUE_INT64] = {JFRC_ENCODE_LONG, "long", NULL, NULL},
    [JFRC_VALUE_UINT64] = {JFRC_ENCODE_LONG, "long", "jdk.jfr.Unsigned", NULL},
    [JFRC_VALUE_FLOAT] = {JFRC_ENCODE_FLOAT, "float", NULL, NULL},
    [JFRC_VALUE_DOUBLE] = {JFRC_ENCODE_DOUBLE, "double", NULL, NULL},
    [JFRC_VALUE_STRING] = {JFRC_ENCODE_STRING, "java.lang.String", NULL, NULL},
    [JFRC_VALUE_BYTES] = {JFRC_ENCODE_LONG, "long", "jdk.jfr.DataAmount", "BYTES"},
    [JFRC_VALUE_NANOS] = {JFRC_ENCODE_LONG, "long", "jdk.jfr.Timespan", "NANOSECONDS"},
    [JFRC_VALUE_EPOCH_MS] = {JFRC_ENCODE_LONG, "long", "jdk.jfr.Timestamp", "MILLISECONDS_SINCE_EPOCH"},
    [JFRC_VALUE_FRACTION] = {JFRC_ENCODE_DOUBLE, "double", "jdk.jfr.Percentage", NULL},
    [JFRC_VALUE_HERTZ] = {JFRC_ENCODE_LONG, "long", "jdk.jfr.Frequency", NULL},
    [JFRC_VALUE_ADDRESS] = {JFRC_ENCODE_LONG, "long", "jdk.jfr.MemoryAddress", NULL},
};

const struct jfrc_value_info *jfrc_value_info(uint64_t type)
{
    static const struct jfrc_value_info thread = {JFRC_ENCODE_LONG, "java.lang.Thread", NULL, NULL};
    if (type == JFRC_VALUE_THREAD)
        return &thread;
    return type > 0 && type < sizeof infos / sizeof infos[0] ? &infos[type] : NULL;
}
