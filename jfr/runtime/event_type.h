/* An event type that C code has declared. It is never freed. */
#ifndef JFRC_RUNTIME_EVENT_TYPE_H
#define JFRC_RUNTIME_EVENT_TYPE_H

#include "jfrcore.h"

struct jfrc_event_type {
    /* What a commit reads. Each stands alone, but `id` is stored before `is_on`. */
    _Atomic unsigned char is_on; /* also while a recording runs whose controller has yet to learn of it */
    _Atomic bool has_stack_trace;
    _Atomic uint64_t id; /* 0 until the controller knows it */
    _Atomic uint64_t threshold_ticks;
    _Atomic unsigned logged_statuses; /* a bit for each */

    /* These never change. */
    size_t max_fixed_bytes; /* of an event, but for its text */
    bool is_own;            /* declared by the library, and of no use to a controller */
    uint8_t encodings[JFRC_MAX_EVENT_FIELDS];
    struct jfrc_event_def def; /* with details for every field, of the size that we know */
    uint64_t own_id;

    /* Written under the lock of types.c. */
    _Atomic bool is_enabled;
    _Atomic bool expects_stack_trace; /* as C has set it, whatever a controller has since */
    _Atomic uint64_t threshold_ns;
    _Atomic bool was_offered; /* to the controller, which may have refused it */
    struct jfrc_event_type *_Atomic next;
};

#endif
