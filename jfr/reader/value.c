/* Decodes values on demand. Events and constants were checked whole, so a read here does not fail. */
#include "jfr/reader/value.h"

#include <string.h>

#include "jfr/format/text.h"
#include "jfr/reader/skip.h"

enum {
    MEMBERS_CHUNK,
    MEMBERS_BYTES,
    MEMBERS_LAYOUT,      /* the next field of a struct, or the layout of an array */
    MEMBERS_ARRAY_FIELD, /* NULL for a struct */
};

static struct jfrc_cursor cursor_of(const struct jfrc_value *value)
{
    return (struct jfrc_cursor){.at = value->opaque[JFRC_VALUE_BYTES], .end = jfrc_value_chunk(value)->end};
}

/*
 * Describes what is stored at `at` as `layout` says, or as one element of it. Keys and wrappers are
 * followed to the value that they stand for; a circle of them is null.
 */
static void resolve(struct jfrc_chunk *chunk, const struct jfrc_field *layout, bool is_element,
                    const uint8_t *at, struct jfrc_value *value)
{
    const struct jfrc_type *type = layout->type;
    bool is_array = layout->is_array && !is_element;
    bool is_key = layout->is_pooled;
    uint32_t constant = 0;
    for (int step = 0; step < 2 * JFRC_VALUE_MAX_WRAPPERS; step++) {
        struct jfrc_cursor cursor = {.at = at, .end = chunk->end};
        if (!is_array && !is_key && type->kind == JFRC_KIND_STRING) {
            uint8_t tag = jfrc_cursor_byte(&cursor);
            if (tag == JFRC_STRING_NULL)
                break;
            is_key = tag == JFRC_STRING_POOLED;
        }
        if (!is_array && is_key) {
            constant = jfrc_pools_find(chunk, type->id, jfrc_cursor_varint(&cursor));
            if (!constant)
                break;
            type = chunk->pools.constants[constant - 1].type;
            at = chunk->pools.constants[constant - 1].at;
            is_key = false;
        } else if (!is_array && type->is_simple) {
            layout = &type->fields[0];
            type = layout->type;
            is_array = layout->is_array;
            is_key = layout->is_pooled;
        } else {
            value->kind = is_array ? JFRC_KIND_ARRAY : type->kind;
            value->constant = constant;
            value->type = is_array ? jfrc_field_type(layout) : type;
            value->opaque[JFRC_VALUE_CHUNK] = chunk;
            value->opaque[JFRC_VALUE_BYTES] = at;
            value->opaque[JFRC_VALUE_LAYOUT] = layout;
            return;
        }
    }
    *value = (struct jfrc_value){.field = value->field};
}

struct jfrc_value jfrc_value_field(struct jfrc_value value, const char *name)
{
    struct jfrc_value member = {0};
    if (value.kind != JFRC_KIND_STRUCT)
        return member;
    const struct jfrc_field *fields = value.type->fields;
    size_t index = 0;
    while (index < value.type->field_count &&
           (fields[index].name[0] != name[0] || strcmp(fields[index].name, name) != 0))
        index++;
    if (index == value.type->field_count)
        return member;

    struct jfrc_cursor cursor = cursor_of(&value);
    for (size_t i = 0; i < index; i++)
        jfrc_skip_field(&cursor, &fields[i]);
    member.field = &fields[index];
    resolve(jfrc_value_chunk(&value), member.field, false, cursor.at, &member);
    return member;
}

struct jfrc_members jfrc_value_members(struct jfrc_value value)
{
    struct jfrc_members members = {0};
    if (value.kind != JFRC_KIND_STRUCT && value.kind != JFRC_KIND_ARRAY)
        return members;
    struct jfrc_cursor cursor = cursor_of(&value);
    if (value.kind == JFRC_KIND_STRUCT) {
        members.left = value.type->field_count;
        members.opaque[MEMBERS_LAYOUT] = value.type->fields;
    } else {
        members.left = jfrc_cursor_count(&cursor);
        members.opaque[MEMBERS_LAYOUT] = value.opaque[JFRC_VALUE_LAYOUT];
        members.opaque[MEMBERS_ARRAY_FIELD] = value.field;
        /* Arrays are mostly stack traces, the bulk of the constants; a frame has about eight bytes. */
        jfrc_chunk_note_read(jfrc_value_chunk(&value), members.left * 8);
    }
    members.opaque[MEMBERS_CHUNK] = value.opaque[JFRC_VALUE_CHUNK];
    members.opaque[MEMBERS_BYTES] = cursor.at;
    return members;
}

bool jfrc_members_next(struct jfrc_members *members, struct jfrc_value *member)
{
    if (members->left == 0)
        return false;
    struct jfrc_chunk *chunk = (struct jfrc_chunk *)(uintptr_t)members->opaque[MEMBERS_CHUNK];
    const struct jfrc_field *layout = members->opaque[MEMBERS_LAYOUT];
    const struct jfrc_field *array_field = members->opaque[MEMBERS_ARRAY_FIELD];
    struct jfrc_cursor cursor = {.at = members->opaque[MEMBERS_BYTES], .end = chunk->end};
    member->field = array_field ? array_field : layout;
    resolve(chunk, layout, array_field != NULL, cursor.at, member);
    if (--members->left == 0)
        return true;

    if (!array_field) {
        jfrc_skip_field(&cursor, layout);
        members->opaque[MEMBERS_LAYOUT] = layout + 1;
    } else if (layout->is_pooled) {
        jfrc_cursor_skip_varint(&cursor);
    } else {
        jfrc_skip_value(&cursor, layout->type);
    }
    members->opaque[MEMBERS_BYTES] = cursor.at;
    return true;
}

static bool is_unsigned(const struct jfrc_value *value)
{
    return value->field && value->field->flags & JFRC_FIELD_IS_UNSIGNED;
}

int64_t jfrc_value_integer(struct jfrc_value value)
{
    if (value.kind < JFRC_KIND_BOOLEAN || value.kind > JFRC_KIND_LONG)
        return 0;
    struct jfrc_cursor cursor = cursor_of(&value);
    uint64_t bits = value.kind <= JFRC_KIND_BYTE ? jfrc_cursor_byte(&cursor) : jfrc_cursor_varint(&cursor);
    switch (value.kind) {
    case JFRC_KIND_BOOLEAN:
        return bits != 0;
    case JFRC_KIND_BYTE:
        return is_unsigned(&value) ? (int64_t)bits : (int64_t)(bits ^ 0x80) - 0x80;
    case JFRC_KIND_CHAR:
        return (uint16_t)bits;
    case JFRC_KIND_SHORT:
        return is_unsigned(&value) ? (int64_t)(uint16_t)bits : (int16_t)bits;
    case JFRC_KIND_INT:
        return is_unsigned(&value) ? (int64_t)(uint32_t)bits : (int32_t)bits;
    default:
        return (int64_t)bits;
    }
}

double jfrc_value_double(struct jfrc_value value)
{
    if (value.kind != JFRC_KIND_FLOAT && value.kind != JFRC_KIND_DOUBLE) {
        int64_t integer = jfrc_value_integer(value);
        return is_unsigned(&value) ? (double)(uint64_t)integer : (double)integer;
    }
    struct jfrc_cursor cursor = cursor_of(&value);
    uint64_t bits = 0;
    for (int i = value.kind == JFRC_KIND_FLOAT ? 4 : 8; i > 0; i--)
        bits = bits << 8 | jfrc_cursor_byte(&cursor);
    float narrow;
    double wide;
    memcpy(&narrow, &(uint32_t){(uint32_t)bits}, sizeof narrow);
    memcpy(&wide, &bits, sizeof wide);
    return value.kind == JFRC_KIND_FLOAT ? narrow : wide;
}

const char *jfrc_value_string(struct jfrc_value value, size_t *length)
{
    *length = 0;
    if (value.kind != JFRC_KIND_STRING)
        return NULL;
    struct jfrc_chunk *chunk = jfrc_value_chunk(&value);
    struct jfrc_cursor cursor = cursor_of(&value);
    uint8_t tag = jfrc_cursor_byte(&cursor);
    const char *text = jfrc_text_decode(&cursor, tag, &chunk->text, length);
    if (text)
        return text;
    jfrc_problem_set(&chunk->problem, JFRC_ERROR_MEMORY,
                     jfrc_chunk_locate(chunk, value.opaque[JFRC_VALUE_BYTES]),
                     "a string does not fit in memory");
    return "";
}

uint64_t jfrc_value_key(struct jfrc_value value)
{
    return value.constant ? jfrc_value_chunk(&value)->pools.constants[value.constant - 1].key : 0;
}

uint32_t jfrc_chunk_constant_count(struct jfrc_chunk *chunk)
{
    if (jfrc_chunk_load(chunk) == JFRC_OK)
        jfrc_pools_index(chunk);
    return chunk->pools.count;
}

struct jfrc_value jfrc_chunk_constant(struct jfrc_chunk *chunk, uint32_t number)
{
    struct jfrc_value value = {0};
    if (number == 0 || number > jfrc_chunk_constant_count(chunk))
        return value;
    const struct jfrc_constant *constant = &chunk->pools.constants[number - 1];
    resolve(chunk, &(struct jfrc_field){.type = constant->type}, false, constant->at, &value);
    jfrc_chunk_note_read(chunk, 64); /* roughly, the distance to the next one */
    if (value.kind == JFRC_KIND_ARRAY)
        value.field = value.opaque[JFRC_VALUE_LAYOUT]; /* a wrapper's own field */
    else
        value.opaque[JFRC_VALUE_LAYOUT] = NULL;
    value.constant = value.kind ? number : 0;
    return value;
}
