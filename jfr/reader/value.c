/* Decodes values on demand. Events and constants were checked whole, so a read here does not fail. */
#include "jfr/reader/value.h"

#include <string.h>

#include "jfr/format/text.h"
#include "jfr/reader/skip.h"
#include "jfr/reader/time.h"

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
__attribute__((always_inline)) static inline void resolve(struct jfrc_chunk *chunk,
                                                          const struct jfrc_field *layout, bool is_element,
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
            constant = jfrc_pools_find(chunk, type->id, jfrc_cursor_long_varint(&cursor));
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

/* Names are short, and most differ at once: a call of strcmp() would cost more. */
static inline const struct jfrc_field *find_field(const struct jfrc_type *type, const char *name)
{
    for (size_t i = 0; i < type->field_count; i++) {
        const char *own = type->fields[i].name;
        for (size_t at = 0; own[at] == name[at]; at++) {
            if (!own[at])
                return &type->fields[i];
        }
    }
    return NULL;
}

struct jfrc_value jfrc_value_field(struct jfrc_value value, const char *name)
{
    struct jfrc_value member = {.field =
                                    value.kind == JFRC_KIND_STRUCT ? find_field(value.type, name) : NULL};
    if (!member.field)
        return member;
    struct jfrc_cursor cursor = cursor_of(&value);
    for (const struct jfrc_field *field = value.type->fields; field < member.field; field++)
        jfrc_skip_field(&cursor, field);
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

__attribute__((always_inline)) static inline void
skip_member(struct jfrc_cursor *cursor, const struct jfrc_field *layout, bool is_element)
{
    if (!is_element)
        jfrc_skip_field(cursor, layout);
    else if (layout->is_pooled)
        jfrc_cursor_skip_varint(cursor);
    else
        jfrc_skip_value(cursor, layout->type);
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

    skip_member(&cursor, layout, array_field != NULL);
    members->opaque[MEMBERS_LAYOUT] = layout + !array_field;
    members->opaque[MEMBERS_BYTES] = cursor.at;
    return true;
}

static bool is_unsigned(const struct jfrc_value *value)
{
    return value->field && value->field->flags & JFRC_FIELD_IS_UNSIGNED;
}

static inline int64_t read_integer(struct jfrc_cursor *cursor, enum jfrc_kind kind, unsigned flags)
{
    uint64_t bits = kind <= JFRC_KIND_BYTE ? jfrc_cursor_byte(cursor) : jfrc_cursor_long_varint(cursor);
    bool has_sign = !(flags & JFRC_FIELD_IS_UNSIGNED);
    if (kind == JFRC_KIND_LONG)
        return (int64_t)bits;
    if (kind == JFRC_KIND_INT)
        return has_sign ? (int32_t)bits : (int64_t)(uint32_t)bits;
    if (kind == JFRC_KIND_BOOLEAN)
        return bits != 0;
    if (kind == JFRC_KIND_BYTE)
        return has_sign ? (int64_t)(bits ^ 0x80) - 0x80 : (int64_t)bits;
    return kind == JFRC_KIND_SHORT && has_sign ? (int16_t)bits : (int64_t)(uint16_t)bits;
}

int64_t jfrc_value_integer(struct jfrc_value value)
{
    if (value.kind < JFRC_KIND_BOOLEAN || value.kind > JFRC_KIND_LONG)
        return 0;
    struct jfrc_cursor cursor = cursor_of(&value);
    return read_integer(&cursor, value.kind, value.field ? value.field->flags : 0);
}

static inline double read_real(struct jfrc_cursor *cursor, enum jfrc_kind kind)
{
    const uint8_t *bytes = jfrc_cursor_take(cursor, kind == JFRC_KIND_FLOAT ? sizeof(float) : sizeof(double));
    union {
        uint32_t narrow_bits;
        uint64_t wide_bits;
        float narrow;
        double wide;
    } real = {.wide_bits = 0};
    if (bytes && kind == JFRC_KIND_FLOAT) {
        memcpy(&real, bytes, sizeof(float));
        real.narrow_bits = be32toh(real.narrow_bits);
        return real.narrow;
    }
    if (bytes)
        memcpy(&real, bytes, sizeof(double));
    real.wide_bits = be64toh(real.wide_bits);
    return real.wide;
}

double jfrc_value_double(struct jfrc_value value)
{
    if (value.kind != JFRC_KIND_FLOAT && value.kind != JFRC_KIND_DOUBLE) {
        int64_t integer = jfrc_value_integer(value);
        return is_unsigned(&value) ? (double)(uint64_t)integer : (double)integer;
    }
    struct jfrc_cursor cursor = cursor_of(&value);
    return read_real(&cursor, value.kind);
}

struct jfrc_time jfrc_value_time(struct jfrc_value value)
{
    if (value.kind < JFRC_KIND_BYTE || value.kind > JFRC_KIND_LONG || !value.field)
        return (struct jfrc_time){.seconds = INT64_MIN};
    return jfrc_time_of(&jfrc_value_chunk(&value)->clock, value.field, jfrc_value_integer(value));
}

/* Any member, the long way. */
__attribute__((noinline)) static bool decode_any(struct jfrc_chunk *chunk, const struct jfrc_field *layout,
                                                 bool is_element, const uint8_t *at, struct jfrc_decoded *out)
{
    struct jfrc_value value = {.field = out->field};
    resolve(chunk, layout, is_element, at, &value);
    struct jfrc_cursor cursor = {.at = value.opaque[JFRC_VALUE_BYTES], .end = chunk->end};
    out->kind = value.kind;
    out->constant = value.constant;
    if (value.kind >= JFRC_KIND_BOOLEAN && value.kind <= JFRC_KIND_LONG) {
        out->integer = read_integer(&cursor, value.kind, out->flags);
        if (out->flags & (JFRC_FIELD_IS_TIMESTAMP | JFRC_FIELD_IS_TIMESPAN))
            out->time = jfrc_time_of(&chunk->clock, out->field, out->integer);
    } else if (value.kind == JFRC_KIND_FLOAT || value.kind == JFRC_KIND_DOUBLE) {
        out->real = read_real(&cursor, value.kind);
    } else if (value.kind == JFRC_KIND_STRING) {
        out->length = jfrc_cursor_byte(&cursor) == JFRC_STRING_EMPTY ? 0 : jfrc_cursor_count(&cursor);
        out->text = (const char *)cursor.at;
        return jfrc_text_is_ascii(cursor.at, out->length);
    }
    return value.kind != JFRC_KIND_ARRAY && (value.kind != JFRC_KIND_STRUCT || value.constant);
}

/* The commonest fields of a struct. If it returns true, it has moved past the field. */
static inline bool decode_common(struct jfrc_chunk *chunk, const struct jfrc_field *field,
                                 struct jfrc_cursor *cursor, struct jfrc_decoded *out)
{
    out->kind = field->type->kind;
    out->constant = 0;
    if (field->storage > JFRC_STORED_VARINT) {
        out->integer = (int64_t)jfrc_cursor_long_varint(cursor);
        if (field->storage == JFRC_STORED_TIME)
            out->time = jfrc_time_of(&chunk->clock, field, out->integer);
        else if (field->storage == JFRC_STORED_KEY &&
                 !(out->constant = jfrc_pools_find(chunk, field->type->id, (uint64_t)out->integer)))
            out->kind = JFRC_KIND_NULL;
    } else if (field->storage == JFRC_STORED_DOUBLE) {
        out->real = read_real(cursor, JFRC_KIND_DOUBLE);
    } else if (field->storage == JFRC_STORED_STRING && jfrc_is_short_string(cursor) &&
               jfrc_text_is_ascii(cursor->at + 2, cursor->at[1])) {
        out->text = (const char *)cursor->at + 2;
        out->length = cursor->at[1];
        cursor->at += 2 + out->length;
    } else if (field->storage != JFRC_STORED_ANYHOW && out->kind <= JFRC_KIND_INT && !field->is_pooled &&
               !(field->flags & (JFRC_FIELD_IS_TIMESTAMP | JFRC_FIELD_IS_TIMESPAN))) {
        out->integer = read_integer(cursor, out->kind, field->flags);
    } else {
        return false;
    }
    return true;
}

size_t jfrc_members_decode(struct jfrc_members *members, struct jfrc_decoded *out, size_t capacity)
{
    if (members->left == 0 || capacity == 0)
        return 0;
    struct jfrc_chunk *chunk = (struct jfrc_chunk *)(uintptr_t)members->opaque[MEMBERS_CHUNK];
    const struct jfrc_field *layout = members->opaque[MEMBERS_LAYOUT];
    const struct jfrc_field *array_field = members->opaque[MEMBERS_ARRAY_FIELD];
    struct jfrc_cursor cursor = {.at = members->opaque[MEMBERS_BYTES], .end = chunk->end};
    struct jfrc_decoded *next = out;
    for (const struct jfrc_decoded *end = out + (members->left < capacity ? members->left : capacity);
         next < end; next++) {
        next->field = array_field ? array_field : layout;
        next->flags = next->field->flags;
        if (!array_field && decode_common(chunk, layout, &cursor, next)) {
            layout++;
        } else if (decode_any(chunk, layout, array_field != NULL, cursor.at, next)) {
            skip_member(&cursor, layout, array_field != NULL);
            layout += !array_field;
        } else {
            break;
        }
    }
    members->left -= (size_t)(next - out);
    members->opaque[MEMBERS_LAYOUT] = layout;
    members->opaque[MEMBERS_BYTES] = cursor.at;
    return (size_t)(next - out);
}

/* In one step if they end within a word, as the other fields of a frame do. */
static inline void skip_few_varints(struct jfrc_cursor *cursor, size_t count)
{
    uint64_t ends = count > 0 ? jfrc_cursor_ends(cursor) : 0;
    for (size_t i = 1; i < count; i++)
        ends &= ends - 1;
    if (ends)
        cursor->at += (unsigned)__builtin_ctzll(ends) / 8 + 1;
    for (; !ends && count > 0; count--)
        jfrc_cursor_skip_varint(cursor);
}

void jfrc_value_constants(struct jfrc_value array, const char *name, uint32_t *numbers, size_t count)
{
    struct jfrc_members members =
        jfrc_value_members(array.kind == JFRC_KIND_ARRAY ? array : (struct jfrc_value){0});
    const struct jfrc_field *layout = members.opaque[MEMBERS_LAYOUT];
    const struct jfrc_field *field =
        layout && !layout->is_pooled && !layout->type->is_simple ? find_field(layout->type, name) : NULL;
    if (!field || field->storage != JFRC_STORED_KEY || !layout->type->is_all_varints ||
        count > members.left) {
        struct jfrc_value element;
        for (size_t i = 0; i < count; i++)
            numbers[i] = jfrc_members_next(&members, &element) ? jfrc_value_field(element, name).constant : 0;
        return;
    }
    struct jfrc_chunk *chunk = jfrc_value_chunk(&array);
    struct jfrc_cursor cursor = {.at = members.opaque[MEMBERS_BYTES], .end = chunk->end};
    size_t gap = (size_t)(field - layout->type->fields);
    for (size_t i = 0; i < count; i++, gap = layout->type->field_count - 1) {
        skip_few_varints(&cursor, gap);
        numbers[i] = jfrc_pools_find(chunk, field->type->id, jfrc_cursor_long_varint(&cursor));
    }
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
