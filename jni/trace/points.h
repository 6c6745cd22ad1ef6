/* What can be traced, each function and event being a point, and what the specification asks of each. */
#ifndef JFRC_TRACE_POINTS_H
#define JFRC_TRACE_POINTS_H

#include <stdbool.h>

enum {
    JFRC_JVMTI_LAST_FUNCTION = 156,
    JFRC_JVMTI_FIRST_EVENT = 47, /* with HotSpot's extension events */
    JFRC_JVMTI_LAST_EVENT = 88,
};

/* A function's point is its number. The events follow. */
#define JFRC_EVENT_POINT(number) (JFRC_JVMTI_LAST_FUNCTION + 1 - JFRC_JVMTI_FIRST_EVENT + (number))
#define JFRC_POINT_COUNT (JFRC_EVENT_POINT(JFRC_JVMTI_LAST_EVENT) + 1)

enum jfrc_trace_kind {
    JFRC_TRACE_INPUTS = 01,
    JFRC_TRACE_OUTPUTS = 02,
    JFRC_TRACE_ERRORS = 04,
    JFRC_TRACE_INPUT_DETAIL = 010,
    JFRC_TRACE_OUTPUT_DETAIL = 020,
    JFRC_TRACE_TRIGGERED = 040,
    JFRC_TRACE_SENT = 0100,
    JFRC_TRACE_CHANGES = 0200, /* the domain `ec` */
};

enum jfrc_trace_trait {
    JFRC_POINT_PLAIN,
    /*
     * The tracer must stay out of the VM. Either the VM forbids it here (GC and heap callbacks, and what
     * they may call), or the thread could be suspended at a place where its agent does not expect that.
     */
    JFRC_POINT_BARE,
    JFRC_POINT_NOISY,   /* bare, and not in the domain `func` */
    JFRC_POINT_CONTROL, /* changes which events are enabled */
};

struct jfrc_trace_point {
    const char *name; /* NULL for a number that JVMTI does not use */
    enum jfrc_trace_trait trait;
};

extern const struct jfrc_trace_point jfrc_trace_points[JFRC_POINT_COUNT];

/* The kinds that are asked for. Each stands alone, so any order of access will do. */
extern _Atomic unsigned char jfrc_trace_kinds[JFRC_POINT_COUNT];

/* Applies a specification to `kinds`. If it is wrong, logs which part, and returns false. */
bool jfrc_trace_parse(const char *specification, unsigned char kinds[JFRC_POINT_COUNT]);

#endif
