#include "jfr/emit/vm_event.h"

#include "buffers/writer.h"
#include "jfr/format/event.h"
#include "jfr/runtime/threads.h"
#include "os/log.h"

static const struct jfrc_schema *_Atomic known_schema;
_Atomic bool jfrc_vm_events_are_imported;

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

int64_t jfrc_vm_type_id(struct jfrc_vm_type *type)
{
    const struct jfrc_type *found = find(type);
    return found ? (int64_t)found->id : 0;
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
           jfrc_process_is_recording() && (!jfrc_vm_events_are_imported || type->is_never_imported);
}

jfrc_ref jfrc_vm_constant(enum jfrc_pool_id pool, const struct jfrc_vm_value *values, size_t count)
{
    return jfrc_intern_named(jfrc_process_if_any()->constants, pool, values, count);
}

bool jfrc_vm_event_open(void)
{
    static _Atomic bool has_warned;
    struct jfrc_writer *writer = jfrc_thread_vm_writer();
    if (writer)
        jfrc_writer_open_event(writer);
    else if (jfrc_process_if_any() && !atomic_exchange(&has_warned, true))
        jfrc_log_warning_safely("no room for a thread's buffer: ", "some samples and VM events are dropped");
    return writer;
}

void jfrc_vm_event_cancel(void)
{
    jfrc_writer_cancel_event(jfrc_thread_vm_writer());
}

static void put(struct jfrc_writer *writer, const struct jfrc_flat_event *event)
{
    size_t room_bytes = event->size_bytes + JFRC_VARINT_MAX_BYTES;
    if (jfrc_buffer_room(jfrc_writer_buffer(writer)) < room_bytes &&
        !jfrc_writer_refill(writer, 0, room_bytes))
        return;
    struct jfrc_buffer *buffer = jfrc_writer_buffer(writer);
    jfrc_buffer_commit(buffer, jfrc_flat_event_put(event, buffer->data + jfrc_buffer_end(buffer)));
    if (jfrc_writer_is_oversized(writer))
        jfrc_writer_refill(writer, 0, 0);
}

void jfrc_vm_event_write(struct jfrc_vm_type *type, uint64_t start_ticks, const struct jfrc_vm_value *values,
                         size_t count)
{
    const struct jfrc_process *process = jfrc_process_if_any();
    struct jfrc_writer *writer = jfrc_thread_vm_writer();
    const struct jfrc_type *found = find(type);
    struct jfrc_flat_event event;
    if (!found || !jfrc_flat_event_make(&event, process->constants, found, start_ticks, values, count)) {
        jfrc_pool_add_loss(process->pool, found ? event.size_bytes : 0);
        jfrc_writer_cancel_event(writer);
        return;
    }
    put(writer, &event);
}

void jfrc_vm_event_write_declared(const struct jfrc_event_type *type, uint64_t start_ticks,
                                  uint64_t duration_ticks, jfrc_ref thread, jfrc_ref stack,
                                  const struct jfrc_arg *args)
{
    const uint64_t head[] = {type->id, start_ticks, duration_ticks, jfrc_ref_key(thread),
                             jfrc_ref_key(stack)};
    struct jfrc_flat_event event = {.size_bytes = JFRC_PADDED_BYTES};
    for (size_t i = 0; i < JFRC_COUNT(head) + type->def.field_count; i++, event.count++) {
        bool is_head = i < JFRC_COUNT(head);
        event.encodings[i] = is_head ? JFRC_ENCODE_LONG : type->encodings[i - JFRC_COUNT(head)];
        event.values[i] = is_head ? jfrc_arg_unsigned(head[i]) : args[i - JFRC_COUNT(head)];
        event.size_bytes += jfrc_field_bytes(event.encodings[i], &event.values[i]);
    }
    if (head[0] && type->is_on)
        put(jfrc_thread_vm_writer(), &event);
    else
        jfrc_vm_event_cancel();
}
