/*
 * Events and constants from values that are given by field name.
 *
 * A value for a field that the type lacks is ignored. A field without a value is written as unknown: null,
 * false, NaN, or the least int or long, which tools print as N/A. A duration that is not given is 0.
 */
#ifndef JFRC_CONSTANTS_NAMED_H
#define JFRC_CONSTANTS_NAMED_H

#include "jfr/constants/store.h"
#include "jfr/constants/value.h"
#include "jfr/format/schema.h"
#include "jfrcore.h"

enum jfrc_vm_value_kind {
    JFRC_VM_NUMBER, /* booleans too */
    JFRC_VM_REAL,
    JFRC_VM_TEXT, /* for a string, or a label such as a GC's cause; NULL is null */
    JFRC_VM_REF,
};

struct jfrc_vm_value {
    const char *field; /* like heapSpace.start for a part of a structure */
    enum jfrc_vm_value_kind kind;
    union {
        int64_t number;
        double real;
        const char *text;
        jfrc_ref ref;
    };
};

/* clang-format off */
#define JFRC_NUMBER(name, value) {(name), JFRC_VM_NUMBER, .number = (int64_t)(value)}
#define JFRC_REAL(name, value) {(name), JFRC_VM_REAL, .real = (value)}
#define JFRC_TEXT(name, value) {(name), JFRC_VM_TEXT, .text = (value)}
#define JFRC_REF(name, value) {(name), JFRC_VM_REF, .ref = (value)}
/* clang-format on */

/* Two arguments: an array of values, and their count. */
#define JFRC_VM_VALUES(...)                      \
    (const struct jfrc_vm_value[]){__VA_ARGS__}, \
        sizeof((const struct jfrc_vm_value[]){__VA_ARGS__}) / sizeof(struct jfrc_vm_value)

enum {
    JFRC_MAX_FLAT_FIELDS = 64
};

/* An event's type and fields, in the order and the encodings of its type. It borrows the values' texts. */
struct jfrc_flat_event {
    size_t count;
    size_t size_bytes; /* of the whole record. Writing it may zero up to JFRC_VARINT_MAX_BYTES more */
    uint8_t encodings[JFRC_MAX_FLAT_FIELDS];
    struct jfrc_arg values[JFRC_MAX_FLAT_FIELDS];
};

/* False if the type is too wide or too deep, or the event too large. Signal-safe if no value is a label. */
bool jfrc_flat_event_make(struct jfrc_flat_event *event, struct jfrc_constants *constants,
                          const struct jfrc_type *type, uint64_t start_ticks,
                          const struct jfrc_vm_value *values, size_t count);

/* Returns the end. Signal-safe. */
uint8_t *jfrc_flat_event_put(const struct jfrc_flat_event *event, uint8_t *start);

/* A constant of any pool, from values that are named after its parts. Not held. */
jfrc_ref jfrc_intern_named(struct jfrc_constants *constants, enum jfrc_pool_id pool,
                           const struct jfrc_vm_value *values, size_t count);

#endif
