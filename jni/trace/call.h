/* One call or event that is being traced. */
#ifndef JFRC_JNI_TRACE_CALL_H
#define JFRC_JNI_TRACE_CALL_H

#include <stdint.h>

#include "jni/trace/values.h"

/* Whose environment it is. */
struct jfrc_trace_origin {
    char library[64]; /* harmless text */
    int number;       /* from 1, in the order of their making */
};

/* The caller sets the first three, and leaves the rest unset. */
struct jfrc_trace_report {
    const struct jfrc_trace_origin *origin;
    int point;
    const struct jfrc_trace_argument *arguments;

    unsigned kinds;
    bool was_bare; /* the thread, before this */
    uint64_t start_ticks, start_ns;
    struct jfrc_trace_text inputs;
};

#endif
