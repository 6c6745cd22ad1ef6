/*
 * Writes the VM's own event types, whose ids and fields come from the front end's metadata, by name.
 *
 * Their values are given as jfr/constants/named.h describes.
 */
#ifndef JFRC_EMIT_VM_EVENT_H
#define JFRC_EMIT_VM_EVENT_H

#include "jfr/constants/named.h"
#include "jfr/emit/vm_settings.h"
#include "jfr/format/schema.h"
#include "jfr/runtime/event_type.h"
#include "os/macros.h"

/* Define one statically, with only the first two. */
struct jfrc_vm_type {
    const char *name;
    bool is_never_imported; /* since only we know what it must say */
    const struct jfrc_type *_Atomic found;
    _Atomic bool was_sought;
};

/* Set once, before anything is recorded: the VM's own recorder is the source of its types. */
extern _Atomic bool jfrc_vm_events_are_imported;

/* The VM's types are the same in every descriptor, so only the first is read. */
void jfrc_vm_types_learn(const uint8_t *descriptor, size_t size);

/* NULL for an id that is not one of the VM's types. */
const char *jfrc_vm_type_name(int64_t type_id);

/* 0 if this JDK has no such type. */
int64_t jfrc_vm_type_id(struct jfrc_vm_type *type);

/* NULL if this JDK has no such type, or writes it from Java. Makes no call into the VM. */
const struct jfrc_event_settings *jfrc_vm_type_settings(struct jfrc_vm_type *type);

/* Is it enabled while a recording runs, and ours to write? */
bool jfrc_vm_type_is_on(struct jfrc_vm_type *type);

/*
 * Opens an event on the calling thread. Constants that are looked up from
 * here to jfrc_vm_event_write() stay good. False when out of memory.
 */
bool jfrc_vm_event_open(void);

void jfrc_vm_event_cancel(void);

/* Writes it whether or not the type is enabled. A duration that is not given is 0. */
void jfrc_vm_event_write(struct jfrc_vm_type *type, uint64_t start_ticks, const struct jfrc_vm_value *values,
                         size_t count);

/* Likewise for a declared type, and in the name of any thread. Without an id, the type is not written. */
void jfrc_vm_event_write_declared(const struct jfrc_event_type *type, uint64_t start_ticks,
                                  uint64_t duration_ticks, jfrc_ref thread, jfrc_ref stack,
                                  const struct jfrc_arg *args);

/* Both, with the values worked out in between. */
#define JFRC_VM_EVENT(type, start_ticks, ...)                                     \
    do {                                                                          \
        if (jfrc_vm_event_open()) {                                               \
            const struct jfrc_vm_value values_[] = {__VA_ARGS__};                 \
            jfrc_vm_event_write(type, start_ticks, values_, JFRC_COUNT(values_)); \
        }                                                                         \
    } while (0)

/* A constant of any pool, from values that are named after its parts. Call inside an open event. */
jfrc_ref jfrc_vm_constant(enum jfrc_pool_id pool, const struct jfrc_vm_value *values, size_t count);

#define JFRC_VM_CONSTANT(pool, ...) jfrc_vm_constant(pool, JFRC_VM_VALUES(__VA_ARGS__))

#endif
