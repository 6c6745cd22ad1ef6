#include "jni/events/vm_event.h"

#include <math.h>
#include <string.h>

#include "jfr/api/utf8.h"
#include "jni/objects/threads.h"

static const struct jfrc_schema *_Atomic known_schema;

void jfrc_vm_types_learn(const uint8_t *descriptor, size_t size)
{
    struct jfrc_schema *parsed;
    const struct jfrc_schema *none = NULL;
    if (!known_schema && jfrc_schema_parse(descriptor, size, &parsed) == JFRC_OK &&
        !atomic_compare_exchange_strong(&known_schema, &none, parsed))
        jfrc_schema_destroy(parsed);
}

const char *jfrc_vm_type_name(int64_t type_id)
{
    const struct jfrc_schema *schema = known_schema;
    const struct jfrc_type *type =
        schema && jfrc_event_settings(type_id) ? jfrc_schema_find_id(schema, (uint64_t)type_id) : NULL;
    return type ? type->name : NULL;
}

static const struct jfrc_type *find(struct jfrc_vm_type *type)
{
    if (!type->was_sought && known_schema) {
        const struct jfrc_type *found = jfrc_schema_find_name(known_schema, type->name);
        type->found = found && found->id < JFRC_FIRST_JAVA_TYPE_ID ? found : NULL;
        type->was_sought = true;
    }
    return type->found;
}

const struct jfrc_event_settings *jfrc_vm_type_settings(struct jfrc_vm_type *type)
{
    const struct jfrc_type *found = find(type);
    return found ? jfrc_event_settings((int64_t)found->id) : NULL;
}

bool jfrc_vm_type_is_on(struct jfrc_vm_type *type)
{
    const struct jfrc_event_settings *settings = jfrc_vm_type_settings(type);
    return settings && (settings->enabled || settings->sampling_interval_ms > 0) &&
           jfrc_recorder_is_recording(jfrc_jvm_if_ready()->recorder);
}

struct values {
    const struct jfrc_vm_value *items;
    size_t count;
};

/* `outer` is the name of the structure that the field is in, or NULL. */
static const struct jfrc_vm_value *value_for(struct values values, const char *outer, const char *field)
{
    size_t skipped = outer ? strlen(outer) + 1 : 0;
    for (const struct jfrc_vm_value *value = values.items; value < values.items + values.count; value++) {
        bool is_inside =
            !outer || (strncmp(value->field, outer, skipped - 1) == 0 && value->field[skipped - 1] == '.');
        if (is_inside && strcmp(value->field + skipped, field) == 0)
            return value;
    }
    return NULL;
}

/* What the system hands us need not be UTF-8. As Latin-1, no byte of it is lost. */
static void put_text(struct jfrc_bytes *out, const struct jfrc_vm_value *value)
{
    const char *text = value && value->kind == JFRC_VM_TEXT ? value->text : NULL;
    size_t tag = out->size, length = text ? strlen(text) : 0;
    jfrc_bytes_put_utf8(out, text, length);
    if (length > 0 && !out->failed && !jfrc_utf8_is_valid(text, length))
        out->data[tag] = JFRC_STRING_LATIN1;
}

static jfrc_ref ref_for(enum jfrc_pool_id pool, const struct jfrc_vm_value *value)
{
    if (value && value->kind == JFRC_VM_TEXT && value->text && pool < JFRC_POOL_ID_COUNT)
        return JFRC_VM_CONSTANT(pool, JFRC_TEXT(jfrc_layouts[pool].parts[0].name, value->text));
    return value && value->kind == JFRC_VM_REF ? value->ref : 0;
}

jfrc_ref jfrc_vm_constant(enum jfrc_pool_id pool, const struct jfrc_vm_value *values, size_t count)
{
    struct jfrc_bytes out = {0};
    for (size_t i = 0; i < jfrc_layouts[pool].part_count; i++) {
        const struct jfrc_part *part = &jfrc_layouts[pool].parts[i];
        const struct jfrc_vm_value *value = value_for((struct values){values, count}, NULL, part->name);
        if (part->form == JFRC_PART_TEXT)
            put_text(&out, value);
        else if (part->form == JFRC_PART_KEY)
            jfrc_bytes_put_varint(&out, jfrc_ref_key(ref_for(part->target, value)));
        else
            jfrc_bytes_put_varint(&out, value ? (uint64_t)value->number : 0);
    }
    jfrc_ref ref = jfrc_constants_intern(jfrc_jvm_if_ready()->constants, pool, &out);
    jfrc_bytes_free(&out);
    return ref;
}

static enum jfrc_pool_id pool_of(const struct jfrc_type *type)
{
    size_t pool = 0;
    while (pool < JFRC_POOL_ID_COUNT && strcmp(type->name, jfrc_layouts[pool].type_name) != 0)
        pool++;
    return (enum jfrc_pool_id)pool;
}

static void put_real(struct jfrc_bytes *out, enum jfrc_kind kind, const struct jfrc_vm_value *value)
{
    double real = value && value->kind == JFRC_VM_REAL ? value->real : NAN;
    union {
        double wide;
        float narrow;
        uint64_t wide_bits;
        uint32_t narrow_bits;
    } as;
    if (kind == JFRC_KIND_DOUBLE) {
        as.wide = real;
        jfrc_bytes_put_big_endian(out, as.wide_bits, sizeof as.wide);
    } else {
        as.narrow = (float)real;
        jfrc_bytes_put_big_endian(out, as.narrow_bits, sizeof as.narrow);
    }
}

static void put_number(struct jfrc_bytes *out, const struct jfrc_field *field,
                       const struct jfrc_vm_value *value)
{
    bool is_known = value && value->kind == JFRC_VM_NUMBER && value->number != JFRC_UNKNOWN;
    uint64_t number = is_known ? (uint64_t)value->number : 0;
    enum jfrc_kind kind = field->type->kind;
    if (kind == JFRC_KIND_BOOLEAN || kind == JFRC_KIND_BYTE)
        jfrc_bytes_put_byte(out, kind == JFRC_KIND_BYTE ? (uint8_t)number : number != 0);
    else if (kind == JFRC_KIND_LONG)
        jfrc_bytes_put_varint(out, is_known || strcmp(field->name, "duration") == 0 ? number
                                                                                    : (uint64_t)INT64_MIN);
    else
        jfrc_bytes_put_varint(out,
                              is_known || kind != JFRC_KIND_INT ? (uint32_t)number : (uint32_t)INT32_MIN);
}

static void put_field(struct jfrc_bytes *out, const struct jfrc_field *field, struct values values,
                      const char *outer)
{
    const struct jfrc_vm_value *value = value_for(values, outer, field->name);
    enum jfrc_kind kind = field->type->kind;
    if (field->is_array) {
        jfrc_bytes_put_varint(out, 0);
    } else if (field->is_pooled) {
        bool is_label = value && value->kind == JFRC_VM_TEXT;
        jfrc_bytes_put_varint(
            out, jfrc_ref_key(ref_for(is_label ? pool_of(field->type) : JFRC_POOL_ID_COUNT, value)));
    } else if (kind == JFRC_KIND_STRUCT) {
        for (size_t i = 0; !outer && i < field->type->field_count; i++)
            put_field(out, &field->type->fields[i], values, field->name);
        out->failed |= outer != NULL; /* none of the VM's types nests deeper */
    } else if (kind == JFRC_KIND_STRING) {
        put_text(out, value);
    } else if (kind == JFRC_KIND_FLOAT || kind == JFRC_KIND_DOUBLE) {
        put_real(out, kind, value);
    } else {
        put_number(out, field, value);
    }
}

bool jfrc_vm_event_open(void)
{
    struct jfrc_java_thread *self = jfrc_java_thread();
    if (self && !self->vm_writer)
        self->vm_writer = jfrc_writer_create(jfrc_jvm_if_ready()->pool);
    if (self && self->vm_writer)
        jfrc_writer_open_event(self->vm_writer);
    return self && self->vm_writer;
}

static void commit(struct jfrc_writer *writer, const struct jfrc_bytes *body)
{
    size_t size = body->size + (body->size < 127 ? 1 : JFRC_PADDED_BYTES);
    if (body->failed || size > JFRC_RECORD_MAX_BYTES) {
        jfrc_pool_add_loss(jfrc_jvm_if_ready()->pool, size);
        jfrc_writer_cancel_event(writer);
        return;
    }
    if (jfrc_buffer_room(jfrc_writer_buffer(writer)) < size && !jfrc_writer_refill(writer, 0, size))
        return;
    struct jfrc_buffer *buffer = jfrc_writer_buffer(writer);
    uint8_t *start = buffer->data + jfrc_buffer_end(buffer);
    if (size == body->size + 1)
        *start = (uint8_t)size;
    else
        jfrc_padded_put(start, size);
    memcpy(start + size - body->size, body->data, body->size);
    jfrc_buffer_commit(buffer, start + size);
    if (jfrc_writer_is_oversized(writer))
        jfrc_writer_refill(writer, 0, 0);
}

void jfrc_vm_event_write(struct jfrc_vm_type *type, uint64_t start_ticks, const struct jfrc_vm_value *values,
                         size_t count)
{
    struct jfrc_writer *writer = jfrc_java_thread()->vm_writer;
    const struct jfrc_type *found = find(type);
    if (!found) {
        jfrc_writer_cancel_event(writer);
        return;
    }
    struct jfrc_bytes body = {0};
    jfrc_bytes_put_varint(&body, found->id);
    jfrc_bytes_put_varint(&body, start_ticks);
    for (size_t i = 1; i < found->field_count; i++)
        put_field(&body, &found->fields[i], (struct values){values, count}, NULL);
    commit(writer, &body);
    jfrc_bytes_free(&body);
}
