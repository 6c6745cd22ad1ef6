/* What is said of one call or event: lines on standard error, and an event in the recording. */
#ifndef JFRC_TRACE_REPORT_H
#define JFRC_TRACE_REPORT_H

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

/*
 * Call these around the function or the callback, with the same thread. They preserve errno. An event that
 * has no callback is not `delivered`, and an event's `error` is JVMTI_ERROR_NONE.
 */
void jfrc_trace_report_begin(struct jfrc_trace_report *report, bool delivered);
void jfrc_trace_report_end(struct jfrc_trace_report *report, jvmtiError error);

#endif
