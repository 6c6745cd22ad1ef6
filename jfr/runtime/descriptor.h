/* The metadata of a recording that has no Java front end to write it. */
#ifndef JFRC_RUNTIME_DESCRIPTOR_H
#define JFRC_RUNTIME_DESCRIPTOR_H

#include "jfr/format/bytes.h"
#include "jfr/runtime/event_type.h"

enum {
    JFRC_FIRST_OWN_EVENT_ID = 64 /* the built-in types are below */
};

/* Once set, the samples and the periodic events of a profile are among the built-in types. */
extern _Atomic bool jfrc_descriptor_has_profile_types;

/* Appends a descriptor of the built-in types and of the list that starts at `types`. */
void jfrc_descriptor_write(const struct jfrc_event_type *types, struct jfrc_bytes *out);

bool jfrc_descriptor_has_builtin_type(const char *name);

/* Is it one of those that every event starts with? */
bool jfrc_descriptor_has_common_field(const char *name);

#endif
