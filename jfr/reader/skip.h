/* Passes over encoded values, which also checks that they are whole. */
#ifndef JFRC_READER_SKIP_H
#define JFRC_READER_SKIP_H

#include "jfr/format/cursor.h"
#include "jfr/format/schema.h"
#include "jfr/format/text.h"

enum {
    JFRC_VALUE_MAX_DEPTH = 32,    /* of structs stored inside structs; deeper fails the cursor */
    JFRC_VALUE_MAX_WRAPPERS = 16, /* symbols and pooled strings that stand for one another */
};

/*
 * The general case of the two below. They return the end of the value, or NULL. They take no cursor, so that
 * the caller's can stay in registers. `depth` counts the structs around the field.
 */
const uint8_t *jfrc_skip_any_value(const uint8_t *at, const uint8_t *end, const struct jfrc_type *type);
const uint8_t *jfrc_skip_any_field(const uint8_t *at, const uint8_t *end, const struct jfrc_field *field,
                                   int depth);

static inline void jfrc_skip_to(struct jfrc_cursor *cursor, const uint8_t *at)
{
    if (at)
        cursor->at = at;
    else
        jfrc_cursor_fail(cursor);
}

/* True at a tag, a count of one byte, and at least so many bytes. */
static inline bool jfrc_is_short_string(const struct jfrc_cursor *cursor)
{
    const uint8_t *at = cursor->at;
    return jfrc_cursor_left(cursor) >= 2 && at[0] >= JFRC_STRING_UTF8 && at[0] <= JFRC_STRING_LATIN1 &&
           at[1] < 0x80 && at[1] <= jfrc_cursor_left(cursor) - 2;
}

__attribute__((always_inline)) static inline void
jfrc_skip_field_at(struct jfrc_cursor *cursor, const struct jfrc_field *field, int depth)
{
    const uint8_t *at = cursor->at;
    if (field->storage >= JFRC_STORED_VARINT)
        jfrc_cursor_skip_varint(cursor);
    else if (field->storage == JFRC_STORED_STRING && jfrc_is_short_string(cursor) &&
             (at[0] != JFRC_STRING_UTF16 || jfrc_text_is_ascii(at + 2, at[1])))
        cursor->at += 2 + at[1];
    else if (field->storage == JFRC_STORED_BYTE)
        jfrc_cursor_byte(cursor);
    else if (field->storage == JFRC_STORED_DOUBLE)
        jfrc_cursor_take(cursor, sizeof(double));
    else
        jfrc_skip_to(cursor, jfrc_skip_any_field(at, cursor->end, field, depth));
}

/* All that `field` holds. */
__attribute__((always_inline)) static inline void jfrc_skip_field(struct jfrc_cursor *cursor,
                                                                  const struct jfrc_field *field)
{
    jfrc_skip_field_at(cursor, field, 0);
}

/* A value of `type` that is stored in place. */
__attribute__((always_inline)) static inline void jfrc_skip_value(struct jfrc_cursor *cursor,
                                                                  const struct jfrc_type *type)
{
    if (type->kind != JFRC_KIND_STRUCT)
        jfrc_skip_to(cursor, jfrc_skip_any_value(cursor->at, cursor->end, type));
    for (size_t i = 0; type->kind == JFRC_KIND_STRUCT && i < type->field_count; i++)
        jfrc_skip_field_at(cursor, &type->fields[i], 1);
}

#endif
