/* The event types that C code has declared. They are never freed, and their list only grows at its end. */
#ifndef JFRC_API_TYPES_H
#define JFRC_API_TYPES_H

#include <stdatomic.h>

#include "jfr/api/value_types.h"

struct jfrc_event_type {
    /* What a commit reads. Each stands alone, but `id` is stored before `is_on`. */
    _Atomic unsigned char is_on; /* also while a recording runs whose front has yet to learn of it */
    _Atomic bool has_stack_trace;
    _Atomic uint64_t id; /* 0 until the front knows it */
    _Atomic uint64_t threshold_ticks;
    _Atomic unsigned logged_statuses; /* a bit for each */

    /* These never change. */
    size_t max_fixed_bytes; /* of an event, but for its text */
    bool is_own;            /* declared by the library, and of no use to a front */
    uint8_t encodings[JFRC_MAX_EVENT_FIELDS];
    struct jfrc_event_def def;
    uint64_t own_id;

    /* Written under the lock of types.c. */
    _Atomic bool is_enabled;
    _Atomic uint64_t threshold_ns;
    _Atomic bool was_offered; /* to the front, which may have refused it */
    struct jfrc_event_type *_Atomic next;
};

struct jfrc_event_type *jfrc_types_first(void);

/* Like jfrc_event_declare(), but allows JFRC_VALUE_THREAD. NULL on failure. */
struct jfrc_event_type *jfrc_types_declare_own(const struct jfrc_event_def *def);

/* Without a front: the first gives the recorder the metadata, the second switches the enabled types. */
void jfrc_types_offer_metadata(void);
void jfrc_types_set_recording(bool recording);

/* A front has taken over, and ids are now its to give. */
void jfrc_types_unbind(void);

/* The front has the type under `id`, or for 0 has refused it. */
void jfrc_type_bind(struct jfrc_event_type *type, uint64_t id, bool is_on);

/* NULL if no type of ours has that id. */
struct jfrc_event_type *jfrc_types_find(uint64_t id);

void jfrc_types_after_fork(void);

#endif
