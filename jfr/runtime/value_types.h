/* What each jfrc_value_type is in JFR's terms. */
#ifndef JFRC_RUNTIME_VALUE_TYPES_H
#define JFRC_RUNTIME_VALUE_TYPES_H

#include "jfr/format/event.h"

enum {
    JFRC_VALUE_THREAD = 255 /* a key into the pool of threads; for the library's own events */
};

struct jfrc_value_info {
    enum jfrc_encoding encoding;
    const char *java_type;
    const char *annotation;       /* such as "jdk.jfr.DataAmount", or NULL */
    const char *annotation_value; /* NULL if it has none */
};

/* NULL if there is no such type. */
const struct jfrc_value_info *jfrc_value_info(uint64_t type);

#endif
