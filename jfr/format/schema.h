/* The types that a metadata descriptor declares. Immutable once parsed, so any thread may read it. */
#ifndef JFRC_FORMAT_SCHEMA_H
#define JFRC_FORMAT_SCHEMA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "jfr/format/element.h"
#include "jfrcore_reader.h"

enum {
    JFRC_SCHEMA_MAX_TYPES = 1 << 16,
    JFRC_SCHEMA_MAX_FIELDS = 1 << 12, /* in one type */
};

struct jfrc_annotation {
    const struct jfrc_type *type;
    const struct jfrc_element *element; /* its attributes are the values */
};

/* The unit of a timestamp or timespan. */
enum jfrc_time_unit {
    JFRC_TIME_NONE,
    JFRC_TIME_TICKS,
    JFRC_TIME_NANOSECONDS,
    JFRC_TIME_MICROSECONDS,
    JFRC_TIME_MILLISECONDS,
    JFRC_TIME_SECONDS,
};

/* How a field is stored. The first is for any field, and the others are shortcuts. */
enum jfrc_storage {
    JFRC_STORED_ANYHOW,
    JFRC_STORED_BYTE,
    JFRC_STORED_DOUBLE,
    JFRC_STORED_STRING,
    JFRC_STORED_VARINT, /* and so are all below */
    JFRC_STORED_KEY,    /* of a struct that is no wrapper */
    JFRC_STORED_LONG,   /* that is no time */
    JFRC_STORED_TIME,   /* in a long */
};

struct jfrc_field {
    const char *name;
    const struct jfrc_type *type;
    bool is_pooled; /* stored as a key into the constant pool of `type` */
    bool is_array;
    uint8_t storage; /* an enum jfrc_storage */
    unsigned flags;  /* of enum jfrc_field_flag */
    enum jfrc_time_unit time_unit;
    const struct jfrc_annotation *annotations;
    size_t annotation_count;
};

/*
 * A field that is not pooled never has a struct type without fields, so every value takes at least a
 * byte. A struct may contain itself, though: whoever walks values must limit the depth.
 */
struct jfrc_type {
    uint64_t id;
    const char *name;
    const char *super_name; /* NULL if there is none */
    size_t index;           /* in the schema's `types` */
    enum jfrc_kind kind;
    bool is_event;
    bool is_simple;      /* a struct that stands for its only field, as a symbol does for its string */
    bool is_all_varints; /* each field is one varint, so values can be skipped in bulk */
    const struct jfrc_field *fields;
    size_t field_count;
    const struct jfrc_annotation *annotations;
    size_t annotation_count;
};

struct jfrc_schema {
    const struct jfrc_type *types; /* by rising id */
    size_t type_count;
    const struct jfrc_type *string_type; /* NULL if the descriptor has none */
    int64_t utc_offset_ms;               /* of the recording machine, summer time included */
    struct jfrc_arena arena;
};

/* True if the field, or each of its elements, is stored as one varint. */
static inline bool jfrc_field_holds_varints(const struct jfrc_field *field)
{
    return field->is_pooled || (field->type->kind >= JFRC_KIND_CHAR && field->type->kind <= JFRC_KIND_LONG);
}

/*
 * `descriptor` is what follows the id in a metadata event; the result does not borrow it. Fails with
 * JFRC_ERROR_FORMAT, JFRC_ERROR_LIMIT or JFRC_ERROR_MEMORY.
 */
enum jfrc_status jfrc_schema_parse(const uint8_t *descriptor, size_t size, struct jfrc_schema **out);
void jfrc_schema_destroy(struct jfrc_schema *schema);

/* NULL if there is no such type. By id is a binary search, by name a scan. */
const struct jfrc_type *jfrc_schema_find_id(const struct jfrc_schema *schema, uint64_t id);
const struct jfrc_type *jfrc_schema_find_name(const struct jfrc_schema *schema, const char *name);

#endif
