/* Writing one event. Unless a stack is taken or the thread is new, all of this is signal-safe. */
#include <errno.h>

#include "buffers/os.h"
#include "jfr/api/encode.h"
#include "jfr/api/native_stack.h"
#include "jfr/api/threads.h"
#include "jfr/api/types.h"
#include "jfr/log.h"
#include "jfr/recorder/clock.h"

enum {
    SHORT_EVENT_BYTES = 127, /* its size fits in one byte */
};

#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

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
__attribute__((cold)) static enum jfrc_status drop(struct jfrc_event_type *type, size_t max_bytes,
                                                   enum jfrc_status status)
{
    const struct jfrc_process *process = jfrc_process_if_any();
    if (process)
        jfrc_pool_add_loss(process->pool, max_bytes);
    return complain(type, status);
}

static inline size_t max_bytes_of(const struct jfrc_event_type *type, const struct jfrc_arg *args)
{
    size_t bytes = type->max_fixed_bytes;
    for (uint64_t rest = type->string_fields; rest; rest &= rest - 1) {
        const struct jfrc_arg *arg = &args[__builtin_ctzll(rest)];
        if (arg->as.text) /* NOLINT(clang-analyzer-core.NullDereference): a type with strings has arguments */
            bytes += arg->length < JFRC_RECORD_MAX_BYTES ? arg->length : JFRC_RECORD_MAX_BYTES;
    }
    return bytes;
}

/* The application's errno is its own, in a signal handler and outside. */
__attribute__((cold)) static enum jfrc_status make_room(struct jfrc_thread *self,
                                                        struct jfrc_event_type *type, size_t max_bytes)
{
    if (jfrc_holds_a_lock())
        return drop(type, max_bytes, JFRC_ERROR_BUSY);
    if (max_bytes > JFRC_RECORD_MAX_BYTES)
        return drop(type, max_bytes, JFRC_ERROR_LIMIT);
    int saved_errno = errno;
    enum jfrc_status status = JFRC_OK;
    if (!jfrc_thread_is_ready(self) && !jfrc_thread_make_ready(self))
        status = drop(type, max_bytes, JFRC_ERROR_MEMORY);
    else if (jfrc_buffer_room(jfrc_writer_buffer(self->writer)) < max_bytes &&
             !jfrc_writer_refill(self->writer, 0, max_bytes))
        status = complain(type, JFRC_ERROR_MEMORY); /* the refill has counted it */
    errno = saved_errno;
    return status;
}

__attribute__((cold)) static uint64_t stack_key(const void *top)
{
    int saved_errno = errno;
    uint64_t key = jfrc_ref_key(jfrc_native_stack_ref(jfrc_process_if_any(), top));
    errno = saved_errno;
    return key;
}

__attribute__((noinline)) static void finish_long_event(struct jfrc_writer *writer, uint8_t *start,
                                                        const uint8_t *end)
{
    jfrc_padded_put(start, (size_t)(end - start));
    jfrc_buffer_commit(jfrc_writer_buffer(writer), end);
    int saved_errno = errno;
    if (jfrc_writer_is_oversized(writer) && !jfrc_holds_a_lock())
        jfrc_writer_refill(writer, 0, 0);
    errno = saved_errno;
}

/* All but the declared fields, from `at` on. */
JFRC_ALWAYS_INLINE uint8_t *encode_head(uint8_t *at, const struct jfrc_event_type *type, uint64_t start_ticks,
                                        uint64_t duration_ticks, uint64_t thread_key, const void *top)
{
    at = jfrc_encode_number(at, atomic_load_explicit(&type->id, memory_order_relaxed));
    at = jfrc_encode_wide(at, start_ticks);
    at = jfrc_encode_number(at, duration_ticks);
    at = jfrc_encode_number(at, thread_key);
    if (UNLIKELY(atomic_load_explicit(&type->has_stack_trace, memory_order_relaxed)))
        return jfrc_varint_put(at, stack_key(top));
    return jfrc_encode_number(at, 0);
}

JFRC_ALWAYS_INLINE enum jfrc_status write_event(struct jfrc_thread *self, struct jfrc_event_type *type,
                                                const struct jfrc_arg *args, size_t count,
                                                uint64_t start_ticks, uint64_t duration_ticks,
                                                const void *top)
{
    enum jfrc_status status = JFRC_OK;
    size_t max_bytes = max_bytes_of(type, args);
    if (UNLIKELY(!jfrc_thread_is_ready(self) ||
                 jfrc_buffer_room(jfrc_writer_buffer(self->writer)) < max_bytes) &&
        (status = make_room(self, type, max_bytes)) != JFRC_OK)
        return status;
    const struct jfr_vm_thread *thread = jfrc_thread_in_charge(self);
    if (UNLIKELY(atomic_load_explicit(&thread->is_excluded, memory_order_relaxed)))
        return JFRC_OK;

    struct jfrc_buffer *buffer = jfrc_writer_buffer(self->writer);
    uint8_t *start =
        (uint8_t *)atomic_load_explicit(&buffer->committed, memory_order_relaxed); /* our own store */
    bool is_long = max_bytes > SHORT_EVENT_BYTES;
    uint8_t *at = encode_head(start + (is_long ? JFRC_PADDED_BYTES : 1), type, start_ticks, duration_ticks,
                              thread->process == self->own.process ? jfrc_ref_key(thread->ref) : 0, top);
    for (const uint8_t *encoding = type->encodings; count > 0; count--)
        at = jfrc_encode_field(at, *encoding++, args++, &status);
    if (is_long) {
        finish_long_event(self->writer, start, at);
    } else {
        *start = (uint8_t)(at - start);
        jfrc_buffer_commit(buffer, at);
    }
    return UNLIKELY(status != JFRC_OK) ? complain(type, status) : JFRC_OK;
}

/* Hands the type to the front, which may turn out not to record it. */
__attribute__((cold)) static bool introduce(const struct jfrc_event_type *type)
{
    int saved_errno = errno;
    if (jfrc_process_front())
        jfrc_process_front()->bind_types();
    errno = saved_errno;
    return type->is_on && type->id;
}

enum jfrc_status jfrc_event_commit(struct jfrc_event_type *type, uint64_t start_ticks,
                                   const struct jfrc_arg *args, size_t count)
{
    if (UNLIKELY(!type || count != type->def.field_count || (!args && count > 0)))
        return complain(type, JFRC_ERROR_ARGUMENT);
    if (!atomic_load_explicit(&type->is_on, memory_order_acquire))
        return JFRC_OK;
    struct jfrc_thread *self = &jfrc_this_thread;
    __asm__("" : "+r"(self)); /* or the compiler asks the dynamic linker for it at each use */
    if (UNLIKELY(self->is_busy))
        return drop(type, max_bytes_of(type, args), JFRC_ERROR_BUSY);
    uint64_t now = jfrc_clock_ticks();
    if (start_ticks == 0 || start_ticks > now)
        start_ticks = now;
    if (UNLIKELY(atomic_load_explicit(&type->id, memory_order_relaxed) == 0 && !introduce(type)) ||
        now - start_ticks < atomic_load_explicit(&type->threshold_ticks, memory_order_relaxed))
        return JFRC_OK;

    self->is_busy = true;
    atomic_signal_fence(memory_order_seq_cst);
    enum jfrc_status status =
        write_event(self, type, args, count, start_ticks, now - start_ticks, __builtin_return_address(0));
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
