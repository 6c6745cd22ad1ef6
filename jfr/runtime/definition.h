/* Checks a caller's definition of an event type, and makes the type. */
#ifndef JFRC_RUNTIME_DEFINITION_H
#define JFRC_RUNTIME_DEFINITION_H

#include "jfr/runtime/event_type.h"
#include "jfrcore.h"

/* A caller's definition, in the sizes that we know. It borrows the caller's texts and fields. */
struct jfrc_definition {
    struct jfrc_event_def def;
    struct jfrc_field_details details[JFRC_MAX_EVENT_FIELDS];
};

/* Returns what is wrong with it, or NULL. `is_own` allows JFRC_VALUE_THREAD. */
const char *jfrc_definition_read(struct jfrc_definition *out, const struct jfrc_event_def *given,
                                 bool is_own);

/* The next two take what that has read. */
bool jfrc_definition_equals(const struct jfrc_event_def *a, const struct jfrc_event_def *b);

/* NULL when out of memory. */
struct jfrc_event_type *jfrc_definition_make_type(const struct jfrc_event_def *def);

#endif
