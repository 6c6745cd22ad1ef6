#include "jfr/constants/named.h"

#include <math.h>
#include <string.h>

#include "jfr/constants/store.h"
#include "jfr/format/event.h"

struct values {
    struct jfrc_constants *constants;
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

static struct jfrc_arg text_of(const struct jfrc_vm_value *value)
{
    return jfrc_arg_string(value && value->kind == JFRC_VM_TEXT ? value->text : NULL);
}

static struct jfrc_arg key_of(struct values values, enum jfrc_pool_id pool, const struct jfrc_vm_value *value)
{
    jfrc_ref ref = value && value->kind == JFRC_VM_REF ? value->ref : 0;
    if (text_of(value).as.text && pool < JFRC_SCHEMA_POOLS)
        ref = jfrc_intern_named(values.constants, pool,
                                JFRC_VM_VALUES(JFRC_TEXT(jfrc_layouts[pool].parts[0].name, value->text)));
    return jfrc_arg_unsigned(jfrc_ref_key(ref));
}

jfrc_ref jfrc_intern_named(struct jfrc_constants *constants, enum jfrc_pool_id pool,
                           const struct jfrc_vm_value *values, size_t count)
{
    const struct values all = {constants, values, count};
    struct jfrc_bytes out = {0};
    for (size_t i = 0; i < jfrc_layouts[pool].part_count; i++) {
        const struct jfrc_part *part = &jfrc_layouts[pool].parts[i];
        const struct jfrc_vm_value *value = value_for(all, NULL, part->name);
        enum jfrc_encoding encoding = part->form == JFRC_PART_TEXT ? JFRC_ENCODE_STRING : JFRC_ENCODE_LONG;
        struct jfrc_arg arg = part->form == JFRC_PART_TEXT  ? text_of(value)
                              : part->form == JFRC_PART_KEY ? key_of(all, part->target, value)
                                                            : jfrc_arg_integer(value ? value->number : 0);
        uint8_t *at = jfrc_bytes_extend(&out, jfrc_field_bytes(encoding, &arg) + JFRC_VARINT_MAX_BYTES);
        if (at)
            out.size = (size_t)(jfrc_field_put(at, encoding, &arg, &(bool){0}) - out.data);
    }
    jfrc_ref ref = jfrc_constants_intern(constants, pool, &out);
    jfrc_bytes_free(&out);
    return ref;
}

static bool add(struct jfrc_flat_event *event, enum jfrc_encoding encoding, struct jfrc_arg value)
{
    if (event->count == JFRC_MAX_FLAT_FIELDS)
        return false;
    event->size_bytes += jfrc_field_bytes(encoding, &value);
    event->encodings[event->count] = (uint8_t)encoding;
    event->values[event->count++] = value;
    return true;
}

static bool add_number(struct jfrc_flat_event *event, const struct jfrc_field *field,
                       const struct jfrc_vm_value *value)
{
    enum jfrc_kind kind = field->type->kind;
    int64_t unknown = kind == JFRC_KIND_INT                                            ? INT32_MIN
                      : kind == JFRC_KIND_LONG && strcmp(field->name, "duration") != 0 ? INT64_MIN
                                                                                       : 0;
    bool is_known = value && value->kind == JFRC_VM_NUMBER && value->number != JFRC_UNKNOWN;
    return add(event,
               kind == JFRC_KIND_BOOLEAN ? JFRC_ENCODE_BOOLEAN
               : kind == JFRC_KIND_BYTE  ? JFRC_ENCODE_BYTE
               : kind == JFRC_KIND_LONG  ? JFRC_ENCODE_LONG
                                         : JFRC_ENCODE_INT,
               jfrc_arg_integer(is_known ? value->number : unknown));
}

static bool add_field(struct jfrc_flat_event *event, const struct jfrc_field *field, struct values values,
                      const char *outer)
{
    const struct jfrc_vm_value *value = value_for(values, outer, field->name);
    enum jfrc_kind kind = field->type->kind;
    if (field->is_array)
        return add(event, JFRC_ENCODE_INT, jfrc_arg_integer(0));
    if (field->is_pooled)
        return add(event, JFRC_ENCODE_LONG,
                   key_of(values,
                          text_of(value).as.text ? jfrc_pool_of_type(field->type->name) : JFRC_POOL_ID_COUNT,
                          value));
    if (kind == JFRC_KIND_STRING)
        return add(event, JFRC_ENCODE_STRING, text_of(value));
    if (kind == JFRC_KIND_FLOAT || kind == JFRC_KIND_DOUBLE)
        return add(event, kind == JFRC_KIND_FLOAT ? JFRC_ENCODE_FLOAT : JFRC_ENCODE_DOUBLE,
                   jfrc_arg_real(value && value->kind == JFRC_VM_REAL ? value->real : NAN));
    if (kind != JFRC_KIND_STRUCT)
        return add_number(event, field, value);
    bool fits = !outer; /* none of the VM's types nests deeper */
    for (size_t i = 0; fits && i < field->type->field_count; i++)
        fits = add_field(event, &field->type->fields[i], values, field->name);
    return fits;
}

bool jfrc_flat_event_make(struct jfrc_flat_event *event, struct jfrc_constants *constants,
                          const struct jfrc_type *type, uint64_t start_ticks,
                          const struct jfrc_vm_value *values, size_t count)
{
    event->count = 0;
    event->size_bytes = 1;
    bool fits = add(event, JFRC_ENCODE_LONG, jfrc_arg_unsigned(type->id)) &&
                add(event, JFRC_ENCODE_LONG, jfrc_arg_unsigned(start_ticks));
    for (size_t i = 1; fits && i < type->field_count; i++)
        fits = add_field(event, &type->fields[i], (struct values){constants, values, count}, NULL);
    if (event->size_bytes > JFRC_SHORT_RECORD_BYTES)
        event->size_bytes += JFRC_PADDED_BYTES - 1;
    return fits && event->size_bytes <= JFRC_RECORD_MAX_BYTES;
}

uint8_t *jfrc_flat_event_put(const struct jfrc_flat_event *event, uint8_t *start)
{
    uint8_t *at = jfrc_record_begin(start, event->size_bytes);
    for (size_t i = 0; i < event->count; i++)
        at = jfrc_field_put(at, event->encodings[i], &event->values[i], &(bool){0});
    jfrc_record_end(start, at);
    return at;
}
