#include "jfr/reader/skip.h"

static void skip_field(struct jfrc_cursor *cursor, const struct jfrc_field *field, int depth);

/* `count` is at most the number of bytes left, so the products below are small. */
static void skip_values(struct jfrc_cursor *cursor, const struct jfrc_type *type, size_t count, int depth)
{
    switch (type->kind) {
    case JFRC_KIND_BOOLEAN:
    case JFRC_KIND_BYTE:
        jfrc_cursor_take(cursor, count);
        break;
    case JFRC_KIND_FLOAT:
    case JFRC_KIND_DOUBLE:
        jfrc_cursor_take(cursor, count * (type->kind == JFRC_KIND_FLOAT ? 4 : 8));
        break;
    case JFRC_KIND_STRING:
        for (; count > 0 && !cursor->failed; count--)
            jfrc_cursor_skip_string(cursor);
        break;
    case JFRC_KIND_STRUCT:
        if (count > 0 && depth >= JFRC_VALUE_MAX_DEPTH) {
            jfrc_cursor_fail(cursor);
        } else if (type->is_all_varints) {
            jfrc_cursor_skip_varints(cursor, count * type->field_count);
        } else {
            for (; count > 0 && !cursor->failed; count--) {
                for (size_t i = 0; i < type->field_count && !cursor->failed; i++)
                    skip_field(cursor, &type->fields[i], depth + 1);
            }
        }
        break;
    default:
        jfrc_cursor_skip_varints(cursor, count);
    }
}

static void skip_field(struct jfrc_cursor *cursor, const struct jfrc_field *field, int depth)
{
    size_t count = field->is_array ? jfrc_cursor_count(cursor) : 1;
    if (!jfrc_field_holds_varints(field))
        skip_values(cursor, field->type, count, depth);
    else if (count == 1)
        jfrc_cursor_skip_varint(cursor);
    else
        jfrc_cursor_skip_varints(cursor, count);
}

const uint8_t *jfrc_skip_any_value(const uint8_t *at, const uint8_t *end, const struct jfrc_type *type)
{
    struct jfrc_cursor cursor = {.at = at, .end = end};
    skip_values(&cursor, type, 1, 0);
    return cursor.failed ? NULL : cursor.at;
}

const uint8_t *jfrc_skip_any_field(const uint8_t *at, const uint8_t *end, const struct jfrc_field *field,
                                   int depth)
{
    struct jfrc_cursor cursor = {.at = at, .end = end};
    skip_field(&cursor, field, depth);
    return cursor.failed ? NULL : cursor.at;
}
