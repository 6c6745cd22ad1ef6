/* Writing one event. Unless a stack is taken or the thread is new, all of this is signal-safe. */
#include <endian.h>
#include <errno.h>

#include "buffers/os.h"
#include "jfr/api/native_stack.h"
#include "jfr/api/threads.h"
#include "jfr/api/types.h"
#include "jfr/api/utf8.h"
#include "jfr/log.h"
#include "jfr/recorder/clock.h"

enum {
    SHORT_EVENT_BYTES = 127, /* its size fits in one byte */
};

struct event {
    struct jfrc_event_type *type;
    const struct jfrc_arg *args;
    uint64_t start_ticks, duration_ticks;
    size_t arg_count, max_bytes;
};

uint64_t jfrc_ticks(void)
{
    return jfrc_clock_ticks();
}

__attribute__((cold)) static enum jfrc_status complain(struct jfrc_event_type *type, enum jfrc_status status)
{
    static const char *const causes[] = {
        [JFRC_ERROR_ARGUMENT] = ": an event was left out, because its arguments do not match its fields",
        [JFRC_ERROR_MEMORY] = ": an event was dropped, for lack of memory",
        [JFRC_ERROR_FORMAT] = ": a string is not UTF-8, and was recorded as Latin-1",
        [JFRC_ERROR_LIMIT] = ": an event was dropped, because it is over 256 MiB",
        [JFRC_ERROR_BUSY] = ": an event was dropped, because its signal handler interrupted jfrcore",
    };
    static _Atomic unsigned logged_without_type;
    if (!(atomic_fetch_or(type ? &type->logged_statuses : &logged_without_type, 1U << status) & 1U << status))
        jfrc_log_warning_safely(type ? type->def.name : "NULL", causes[status]);
    return status;
}

/* The loss is counted with the size that the event might have had. */
__attribute__((cold)) static enum jfrc_status drop(const struct event *event, enum jfrc_status status)
{
    const struct jfrc_process *process = jfrc_process_if_any();
    if (process)
        jfrc_pool_add_loss(process->pool, event->max_bytes);
    return complain(event->type, status);
}

static inline size_t max_bytes_of(const struct jfrc_event_type *type, const struct jfrc_arg *args,
                                  size_t count)
{
    size_t bytes = type->max_fixed_bytes;
    for (size_t i = 0; i < count; i++) {
        if (type->encodings[i] == JFRC_ENCODE_STRING && args[i].as.text)
            bytes += args[i].length < JFRC_RECORD_MAX_BYTES ? args[i].length : JFRC_RECORD_MAX_BYTES;
    }
    return bytes;
}

/* Like jfrc_varint_put(), without a loop. It may also zero up to seven bytes beyond the end. */
static inline uint8_t *put_number(uint8_t *at, uint64_t value)
{
    if (value < 0x80 || value >> 56)
        return jfrc_varint_put(at, value);
    unsigned last = (unsigned)(63 - __builtin_clzll(value)) / 7;
    value = (value & 0x000000000fffffff) | (value & 0x00fffffff0000000) << 4;
    value = (value & 0x00003fff00003fff) | (value & 0x0fffc0000fffc000) << 2;
    value = (value & 0x007f007f007f007f) | (value & 0x3f803f803f803f80) << 1;
    value = htole64(value | UINT64_C(0x8080808080808080) >> (64 - 8 * last));
    memcpy(at, &value, sizeof value);
    return at + last + 1;
}

static inline uint8_t *put_string(uint8_t *at, const struct jfrc_arg *arg, bool *is_valid)
{
    if (!arg->as.text || arg->length == 0) {
        *at = arg->as.text ? JFRC_STRING_EMPTY : JFRC_STRING_NULL;
        return at + 1;
    }
    size_t length = arg->length;
    uint8_t *text = put_number(at + 1, length);
    bool is_utf8 =
        jfrc_copy_and_check_ascii(text, arg->as.text, length) || jfrc_utf8_is_valid((char *)text, length);
    *is_valid &= is_utf8;
    *at = is_utf8 ? JFRC_STRING_UTF8 : JFRC_STRING_LATIN1;
    return text + length;
}

static inline uint8_t *put_field(uint8_t *at, enum jfrc_encoding encoding, const struct jfrc_arg *arg,
                                 bool *is_valid)
{
    union {
        float single;
        uint32_t bits32;
        uint64_t bits64;
    } number;
    switch (encoding) {
    case JFRC_ENCODE_LONG:
        return put_number(at, (uint64_t)arg->as.integer);
    case JFRC_ENCODE_INT:
        return put_number(at, (uint32_t)arg->as.integer);
    case JFRC_ENCODE_BOOLEAN:
        return put_number(at, arg->as.integer != 0);
    case JFRC_ENCODE_FLOAT:
        number.single = (float)arg->as.real;
        number.bits32 = htobe32(number.bits32);
        return mempcpy(at, &number, sizeof number.bits32);
    case JFRC_ENCODE_DOUBLE:
        number.bits64 = htobe64((uint64_t)arg->as.integer);
        return mempcpy(at, &number, sizeof number.bits64);
    case JFRC_ENCODE_STRING:
        break;
    }
    return put_string(at, arg, is_valid);
}

/* The application's errno is its own, in a signal handler and outside. */
__attribute__((noinline)) static enum jfrc_status make_room(struct jfrc_thread *self,
                                                            const struct event *event)
{
    if (jfrc_holds_a_lock())
        return drop(event, JFRC_ERROR_BUSY);
    if (event->max_bytes > JFRC_RECORD_MAX_BYTES)
        return drop(event, JFRC_ERROR_LIMIT);
    int saved_errno = errno;
    enum jfrc_status status = JFRC_OK;
    if (!jfrc_thread_is_ready(self) && !jfrc_thread_make_ready(self))
        status = drop(event, JFRC_ERROR_MEMORY);
    else if (jfrc_buffer_room(jfrc_writer_buffer(self->writer)) < event->max_bytes &&
             !jfrc_writer_refill(self->writer, 0, event->max_bytes))
        status = complain(event->type, JFRC_ERROR_MEMORY); /* which counts it */
    errno = saved_errno;
    return status;
}

__attribute__((noinline)) static uint64_t stack_key(const void *top)
{
    int saved_errno = errno;
    uint64_t key = jfrc_ref_key(jfrc_native_stack_ref(jfrc_process_if_any(), top));
    errno = saved_errno;
    return key;
}

static inline enum jfrc_status write_event(struct jfrc_thread *self, const struct event *event, uint64_t id,
                                           const void *top)
{
    if (!jfrc_thread_is_ready(self) ||
        jfrc_buffer_room(jfrc_writer_buffer(self->writer)) < event->max_bytes) {
        enum jfrc_status status = make_room(self, event);
        if (status != JFRC_OK)
            return status;
    }
    const struct jfr_vm_thread *thread = jfrc_thread_in_charge(self);
    if (atomic_load_explicit(&thread->is_excluded, memory_order_relaxed))
        return JFRC_OK;

    const struct jfrc_event_type *type = event->type;
    struct jfrc_buffer *buffer = jfrc_writer_buffer(self->writer);
    uint8_t *start = buffer->data + jfrc_buffer_end(buffer);
    bool is_short = event->max_bytes <= SHORT_EVENT_BYTES;
    uint8_t *at = put_number(start + (is_short ? 1 : JFRC_PADDED_BYTES), id);
    at = put_number(at, event->start_ticks);
    at = put_number(at, event->duration_ticks);
    at = put_number(
        at, thread == &self->own || thread->process == self->own.process ? jfrc_ref_key(thread->ref) : 0);
    at = put_number(at,
                    atomic_load_explicit(&type->has_stack_trace, memory_order_relaxed) ? stack_key(top) : 0);
    bool is_valid = true;
    for (size_t i = 0, count = event->arg_count; i < count; i++)
        at = put_field(at, type->encodings[i], &event->args[i], &is_valid);
    if (is_short)
        *start = (uint8_t)(at - start);
    else
        jfrc_padded_put(start, (size_t)(at - start));
    jfrc_buffer_commit(buffer, at);

    if (!is_short && jfrc_writer_is_oversized(self->writer) && !jfrc_holds_a_lock())
        jfrc_writer_refill(self->writer, 0, 0);
    return is_valid ? JFRC_OK : complain(event->type, JFRC_ERROR_FORMAT);
}

/* Returns the id, or 0 if the type turns out not to be recorded. */
__attribute__((cold)) static uint64_t introduce(const struct jfrc_event_type *type)
{
    int saved_errno = errno;
    if (jfrc_process_front())
        jfrc_process_front()->bind_types();
    errno = saved_errno;
    return type->is_on ? type->id : 0;
}

enum jfrc_status jfrc_event_commit(struct jfrc_event_type *type, uint64_t start_ticks,
                                   const struct jfrc_arg *args, size_t count)
{
    if (!type || count != type->def.field_count || (!args && count > 0))
        return complain(type, JFRC_ERROR_ARGUMENT);
    if (!atomic_load_explicit(&type->is_on, memory_order_acquire))
        return JFRC_OK;
    uint64_t now = jfrc_clock_ticks();
    bool has_begun = start_ticks != 0 && start_ticks < now;
    struct event event = {type,
                          args,
                          has_begun ? start_ticks : now,
                          has_begun ? now - start_ticks : 0,
                          count,
                          max_bytes_of(type, args, count)};
    struct jfrc_thread *self = &jfrc_this_thread;
    __asm__("" : "+r"(self)); /* or the compiler asks the dynamic linker for it at each use */
    if (self->is_busy)
        return drop(&event, JFRC_ERROR_BUSY);
    uint64_t id = atomic_load_explicit(&type->id, memory_order_relaxed);
    if ((id == 0 && (id = introduce(type)) == 0) ||
        event.duration_ticks < atomic_load_explicit(&type->threshold_ticks, memory_order_relaxed))
        return JFRC_OK;

    self->is_busy = true;
    atomic_signal_fence(memory_order_seq_cst);
    enum jfrc_status status = write_event(self, &event, id, __builtin_return_address(0));
    atomic_signal_fence(memory_order_seq_cst);
    self->is_busy = false;
    return status;
}

enum jfrc_status jfrc_thread_prepare(void)
{
    if (jfrc_process_front() && jfrc_is_recording())
        jfrc_process_front()->bind_types();
    jfrc_clock_ticks();
    struct jfrc_thread *self = &jfrc_this_thread;
    if (self->is_busy)
        return JFRC_ERROR_BUSY;
    self->is_busy = true;
    atomic_signal_fence(memory_order_seq_cst);
    bool is_ready = jfrc_thread_make_ready(self);
    atomic_signal_fence(memory_order_seq_cst);
    self->is_busy = false;
    if (!is_ready)
        jfrc_log(JFRC_LOG_ERROR, "out of memory: this thread has no buffer");
    return is_ready ? JFRC_OK : JFRC_ERROR_MEMORY;
}
