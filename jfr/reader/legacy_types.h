/*
 * The metadata of format 0.9, which Oracle JDK 7 and 8 write. Numbers there are big-endian and of fixed
 * width. A chunk is 16 bytes of header, events and checkpoints, and then the one metadata record.
 */
#ifndef JFRC_READER_LEGACY_TYPES_H
#define JFRC_READER_LEGACY_TYPES_H

#include "jfr/format/arena.h"
#include "jfr/format/cursor.h"
#include "jfrcore_status.h"

enum jfrc_legacy_encoding {
    JFRC_LEGACY_BOOLEAN,
    JFRC_LEGACY_I1,
    JFRC_LEGACY_U1,
    JFRC_LEGACY_I2,
    JFRC_LEGACY_U2,
    JFRC_LEGACY_I4,
    JFRC_LEGACY_U4,
    JFRC_LEGACY_I8,
    JFRC_LEGACY_U8,
    JFRC_LEGACY_FLOAT,
    JFRC_LEGACY_DOUBLE,
    JFRC_LEGACY_UTF8,
    JFRC_LEGACY_UTF16,
    JFRC_LEGACY_ARRAY, /* only in the file: here, arrays have the encoding of their elements */
    JFRC_LEGACY_STRUCT,
    JFRC_LEGACY_STRUCT_ARRAY,
};

/* What a number means. Any other content is the id of a pool, whose key the number is. */
enum jfrc_legacy_content {
    JFRC_LEGACY_PLAIN,
    JFRC_LEGACY_BYTES,
    JFRC_LEGACY_EPOCH_MILLIS,
    JFRC_LEGACY_MILLIS,
    JFRC_LEGACY_NANOS,
    JFRC_LEGACY_TICKS,
    JFRC_LEGACY_ADDRESS,
    JFRC_LEGACY_OS_THREAD,
    JFRC_LEGACY_JAVA_THREAD,
    JFRC_LEGACY_STACK_TRACE,
    JFRC_LEGACY_CLASS,
    JFRC_LEGACY_PERCENTAGE,
};

struct jfrc_legacy_field {
    const char *name;
    const char *label;
    enum jfrc_legacy_encoding encoding;
    bool is_array;
    uint32_t content;
    const struct jfrc_legacy_struct *members; /* for JFRC_LEGACY_STRUCT; never empty */
    const struct jfrc_legacy_pool *pool;      /* for a key */
};

struct jfrc_legacy_struct {
    uint64_t new_id;
    struct jfrc_legacy_field *fields;
    size_t field_count;
    const char *use; /* the name of the first field that holds one in place, or NULL */
};

struct jfrc_legacy_pool {
    uint32_t id;
    uint64_t new_id; /* the two pools of threads have the same */
    const char *name;
    enum jfrc_legacy_encoding key;
    const struct jfrc_legacy_struct *value;
};

/* An event is its end, its start if it has a duration, the keys that it has, and its fields. */
struct jfrc_legacy_event {
    uint32_t id;
    uint64_t new_id;
    const char *label;
    const char *description;
    const char *path;
    bool has_duration;
    struct jfrc_legacy_struct keys; /* of its thread and stack trace */
    const struct jfrc_legacy_struct *value;
};

enum {
    JFRC_LEGACY_HEADER_BYTES = 16,
    JFRC_LEGACY_FIRST_NEW_ID = 100, /* those below are for the primitives and annotations */
};

/* Starts zeroed. */
struct jfrc_legacy_types {
    struct jfrc_bytes structs; /* of struct jfrc_legacy_struct * */
    struct jfrc_bytes pools;   /* of struct jfrc_legacy_pool, by id */
    struct jfrc_bytes events;  /* of struct jfrc_legacy_event, by id */
    uint64_t start_ms;
    uint64_t end_ms;
    uint64_t start_ticks;
    uint64_t ticks_per_second;
    int32_t utc_offset_ms;
    struct jfrc_arena arena;
};

/* `cursor` is past the record's size and type. Fails with JFRC_ERROR_FORMAT, _LIMIT or _MEMORY. */
enum jfrc_status jfrc_legacy_types_parse(struct jfrc_legacy_types *types, struct jfrc_cursor *cursor);
void jfrc_legacy_types_free(struct jfrc_legacy_types *types);

/* NULL if there is none. */
const struct jfrc_legacy_pool *jfrc_legacy_find_pool(const struct jfrc_legacy_types *types, uint32_t id);
const struct jfrc_legacy_event *jfrc_legacy_find_event(const struct jfrc_legacy_types *types, uint32_t id);

static inline uint64_t jfrc_legacy_number(struct jfrc_cursor *cursor, size_t width)
{
    uint64_t number = 0;
    while (width-- > 0)
        number = number << 8 | jfrc_cursor_byte(cursor);
    return number;
}

/* Of things that take at least a byte each. */
static inline size_t jfrc_legacy_count(struct jfrc_cursor *cursor)
{
    uint64_t count = jfrc_legacy_number(cursor, 4);
    if (count <= jfrc_cursor_left(cursor))
        return (size_t)count;
    jfrc_cursor_fail(cursor);
    return 0;
}

static inline bool jfrc_legacy_is_integer(enum jfrc_legacy_encoding encoding)
{
    return encoding >= JFRC_LEGACY_I1 && encoding <= JFRC_LEGACY_U8;
}

/* For an integer. */
static inline size_t jfrc_legacy_width(enum jfrc_legacy_encoding encoding)
{
    return (size_t)1 << (encoding - JFRC_LEGACY_I1) / 2;
}

#endif
