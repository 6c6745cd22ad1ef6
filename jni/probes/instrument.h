/* Putting calls of the hooks into a class file. */
#ifndef JFRC_PROBES_INSTRUMENT_H
#define JFRC_PROBES_INSTRUMENT_H

#include "jni/classfile/code.h"

/* Of the alloc and monitor groups, those that may change this method. Only the code's bytes are read. */
unsigned jfrc_instrument_find_groups(const struct jfrc_classfile *file, uint16_t method_flags,
                                     const struct jfrc_code *code);

struct jfrc_instrumented {
    size_t edited_count, too_large_count; /* of methods */
};

struct jfrc_instrumented jfrc_instrument(struct jfrc_classfile *file, unsigned groups);

#endif
