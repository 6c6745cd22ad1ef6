/*
 * Writing one event from C. On a prepared thread, only a stack or a type that came later leads to the
 * controller or the heap. All the rest is signal-safe, and takes a lock only if the thread holds none.
 *
 * The machinery of jfrcore_encode.h is defined here and not in jfr/api, where each event would pay for a
 * jump. So is jfr_vm_on_set_current_thread(), since only this file's thread-local storage is signal-safe.
 */
#include "jfr/emit/commit.h"

#include <errno.h>

#include "buffers/writer.h"
#include "jfr/emit/backtrace.h"
#include "jfr/format/event.h"
#include "jfr/runtime/gate.h"
#include "jfr/runtime/threads.h"
#include "jfr/runtime/types.h"
#include "os/cancellation.h"
#include "os/clock.h"
#include "os/lock.h"
#include "os/log.h"

static inline uint64_t start_of_event(uint64_t given_ticks, uint64_t now)
{
    if (given_ticks == 0)
        return now;
    uint64_t ticks = given_ticks + atomic_load_explicit(&jfrc_clock_jump, memory_order_relaxed);
    return ticks > now ? now : ticks;
}

__attribute__((cold)) static enum jfrc_status complain(struct jfrc_event_type *type, enum jfrc_status status)
{
    static const char *const causes[] = {
        [JFRC_ERROR_ARGUMENT] = ": an event was left out, because its arguments do not match its fields",
        [JFRC_ERROR_STATE] = ": an event was dropped, because the JVM had yet to learn of its type",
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

static bool refill(const struct jfrc_thread *self, size_t wanted_bytes)
{
    if (!self->is_prepared)
        return jfrc_writer_refill(self->writer, 0, wanted_bytes);
    struct jfrc_cancellation before = jfrc_cancellation_shut_out();
    bool has_room = jfrc_writer_refill(self->writer, 0, wanted_bytes);
    jfrc_cancellation_let_in(before);
    return has_room;
}

/* The application's errno is its own, in a signal handler and outside. */
__attribute__((cold)) static enum jfrc_status
make_room(struct jfrc_thread *self, struct jfrc_event_type *type, size_t max_bytes, bool has_stack_trace)
{
    bool may_ask = !self->is_prepared || has_stack_trace;
    if (!may_ask && !jfrc_thread_is_ready(self))
        jfrc_thread_catch_up(self);
    if (!may_ask && jfrc_buffer_room(jfrc_writer_buffer(self->writer)) >= max_bytes)
        return JFRC_OK;
    if (jfrc_holds_a_lock())
        return drop(type, max_bytes, JFRC_ERROR_BUSY);
    if (max_bytes > JFRC_RECORD_MAX_BYTES)
        return drop(type, max_bytes, JFRC_ERROR_LIMIT);
    int saved_errno = errno;
    enum jfrc_status status = JFRC_OK;
    if (may_ask && !jfrc_thread_is_ready(self) && !jfrc_thread_make_ready(self))
        status = drop(type, max_bytes, JFRC_ERROR_MEMORY);
    else if (jfrc_buffer_room(jfrc_writer_buffer(self->writer)) < max_bytes && !refill(self, max_bytes))
        status = complain(type, JFRC_ERROR_MEMORY); /* the refill has counted it */
    errno = saved_errno;
    return status;
}

__attribute__((cold)) static uint64_t stack_key(const void *top)
{
    int saved_errno = errno, cancellation = jfrc_cancellation_off();
    uint64_t key = jfrc_ref_key(jfrc_backtrace_ref(jfrc_process_if_any(), top));
    jfrc_cancellation_restore(cancellation);
    errno = saved_errno;
    return key;
}

__attribute__((cold)) static void bind_types(void)
{
    int saved_errno = errno, cancellation = jfrc_cancellation_off();
    if (jfrc_process_controller())
        jfrc_process_controller()->bind_types();
    jfrc_cancellation_restore(cancellation);
    errno = saved_errno;
}

/* Hands the type to the controller, which may turn out not to record it. */
static bool introduce(const struct jfrc_event_type *type)
{
    bind_types();
    return type->is_on && type->id;
}

static struct jfrc_slot no_event(enum jfrc_status status)
{
    return (struct jfrc_slot){NULL, status};
}

/* Notes where the event starts, which spares its end a chain of loads. */
static inline bool find_room(struct jfrc_thread *self, size_t max_bytes)
{
    struct jfrc_buffer *buffer = self->event_buffer = jfrc_writer_buffer(self->writer);
    /* Relaxed: it is our own store. */
    self->event_start = (uint8_t *)atomic_load_explicit(&buffer->committed, memory_order_relaxed);
    return (size_t)(buffer->data + buffer->capacity - self->event_start) >= max_bytes;
}

/* These write the event before its declared fields, but for its size and its stack. */
JFRC_INLINE_ uint8_t *put_head(uint8_t *at, uint64_t id, uint64_t start_ticks, uint64_t duration_ticks,
                               jfrc_ref thread)
{
    at = jfrc_put_wide_(jfrc_put_number_(at, id), start_ticks);
    return jfrc_put_number_(jfrc_put_number_(at, duration_ticks), jfrc_ref_key(thread));
}

__attribute__((noinline)) static struct jfrc_slot
reserve_in_any_case(struct jfrc_event_type *type, uint64_t start_ticks, uint64_t end_ticks, size_t max_bytes,
                    const void *top, struct jfrc_thread *self)
{
    if (jfrc_threads_are_inherited())
        return no_event(JFRC_OK);
    if (self->is_busy)
        return no_event(drop(type, max_bytes, JFRC_ERROR_BUSY));
    uint64_t now = jfrc_clock_ticks();
    if (end_ticks) /* which is kept between the start and the present, as a start is */
        now = start_of_event(end_ticks > start_ticks ? end_ticks : start_ticks, now);
    start_ticks = start_of_event(start_ticks, now);
    if (type->id == 0 && ((self->is_prepared && type->own_id < self->known_type_end) || jfrc_holds_a_lock()))
        return no_event(drop(type, max_bytes, JFRC_ERROR_STATE));
    if ((type->id == 0 && !introduce(type)) || now - start_ticks < type->threshold_ticks)
        return no_event(JFRC_OK);

    jfrc_thread_set_busy(self, true);
    enum jfrc_status status = JFRC_OK;
    /* A JVM's recording may turn stacks on at any time. A prepared thread relies on what C has set. */
    bool has_stack_trace = type->has_stack_trace && (!self->is_prepared || type->expects_stack_trace) &&
                           !jfrc_holds_a_lock(); /* as in the application's malloc(), when we call it */
    if (!jfrc_thread_is_ready(self) || jfrc_buffer_room(jfrc_writer_buffer(self->writer)) < max_bytes)
        status = make_room(self, type, max_bytes, has_stack_trace);
    const struct jfr_vm_thread *thread =
        type->is_own && self->subject ? self->subject : jfrc_thread_in_charge(self);
    if (status != JFRC_OK || thread->is_excluded) {
        jfrc_thread_set_busy(self, false);
        return no_event(status);
    }
    find_room(self, max_bytes);
    self->event_type = type;
    jfrc_ref ref = thread->process == self->own.process ? thread->ref : 0;
    if (has_stack_trace || ref != self->last_ref)
        jfrc_writer_note_mixed(self->writer);
    self->last_ref = self->is_forking ? JFRC_NO_LAST_REF : ref;
    uint8_t *at = put_head(jfrc_record_begin(self->event_start, max_bytes), type->id, start_ticks,
                           now - start_ticks, ref);
    return (struct jfrc_slot){jfrc_varint_put(at, has_stack_trace ? stack_key(top) : 0), (uintptr_t)self};
}

/* Is the event the same thread's as the one before? A carried one may date from before a fork. */
static inline bool has_same_thread(const struct jfrc_thread *self)
{
    const struct jfr_vm_thread *carried = self->carried;
    if (JFRC_UNLIKELY(carried))
        return carried->ref == self->last_ref && carried->process == self->own.process &&
               !atomic_load_explicit(&carried->is_excluded, memory_order_relaxed);
    return self->own.ref == self->last_ref &&
           !atomic_load_explicit(&self->own.is_excluded, memory_order_relaxed);
}

/* The usual event, with room, no stack and the same thread, needs no call and so saves no register. */
struct jfrc_slot jfrc_event_reserve(struct jfrc_event_type *type, uint64_t start_ticks, size_t text_bytes,
                                    const void *top)
{
    if (JFRC_UNLIKELY(!type || !atomic_load_explicit(&type->is_on, memory_order_acquire)))
        return no_event(JFRC_OK);
    struct jfrc_thread *self = &jfrc_this_thread;
    __asm__("" : "+r"(self)); /* or the compiler asks the dynamic linker for it at each use */
    size_t max_bytes = type->max_fixed_bytes + text_bytes;
    uint64_t id = atomic_load_explicit(&type->id, memory_order_relaxed);
    if (JFRC_UNLIKELY(self->is_busy || id == 0 || !jfrc_clock_is_inline() ||
                      atomic_load_explicit(&type->has_stack_trace, memory_order_relaxed)))
        return reserve_in_any_case(type, start_ticks, 0, max_bytes, top, self);

    jfrc_thread_set_busy(self, true);
    if (JFRC_UNLIKELY(!jfrc_thread_is_ready(self) || !has_same_thread(self) || !find_room(self, max_bytes))) {
        jfrc_thread_set_busy(self, false);
        return reserve_in_any_case(type, start_ticks, 0, max_bytes, top, self);
    }
    uint64_t now = jfrc_clock_ticks_inline();
    start_ticks = start_of_event(start_ticks, now);
    if (now - start_ticks < atomic_load_explicit(&type->threshold_ticks, memory_order_relaxed)) {
        jfrc_thread_set_busy(self, false);
        return no_event(JFRC_OK);
    }
    self->event_type = type;
    uint8_t *at = put_head(jfrc_record_begin(self->event_start, max_bytes), id, start_ticks,
                           now - start_ticks, self->last_ref);
    *at = 0;
    return (struct jfrc_slot){at + 1, (uintptr_t)self};
}

struct jfrc_slot jfrc_event_reserve_at(struct jfrc_event_type *type, uint64_t start_ticks, uint64_t end_ticks,
                                       size_t text_bytes, const void *top)
{
    if (!type || !atomic_load_explicit(&type->is_on, memory_order_acquire))
        return no_event(JFRC_OK);
    return reserve_in_any_case(type, start_ticks, end_ticks, type->max_fixed_bytes + text_bytes, top,
                               &jfrc_this_thread);
}

void jfrc_event_check_text(struct jfrc_slot slot, uint8_t *tag, size_t length)
{
    struct jfrc_thread *self = (struct jfrc_thread *)slot.token;
    if (!jfrc_text_settle(tag, slot.at - length, length))
        self->event_status = complain(self->event_type, JFRC_ERROR_FORMAT);
}

static inline enum jfrc_status finish(struct jfrc_thread *self)
{
    enum jfrc_status status = self->event_status;
    self->event_status = JFRC_OK;
    jfrc_thread_set_busy(self, false);
    return status;
}

__attribute__((noinline)) static enum jfrc_status publish_long(struct jfrc_thread *self, uint8_t *start,
                                                               const uint8_t *end)
{
    jfrc_record_end(start, end);
    jfrc_buffer_commit(jfrc_writer_buffer(self->writer), end);
    int saved_errno = errno;
    if (jfrc_writer_is_oversized(self->writer) && !jfrc_holds_a_lock())
        refill(self, 0);
    errno = saved_errno;
    return finish(self);
}

enum jfrc_status jfrc_event_publish(struct jfrc_slot slot)
{
    struct jfrc_thread *self = (struct jfrc_thread *)slot.token;
    struct jfrc_buffer *buffer = self->event_buffer;
    uint8_t *start = self->event_start;
    if (jfrc_record_is_long(start))
        return publish_long(self, start, slot.at);
    jfrc_record_end(start, slot.at);
    jfrc_buffer_commit(buffer, slot.at);
    return finish(self);
}

enum jfrc_status jfrc_commit_values(struct jfrc_event_type *type, uint64_t start_ticks, uint64_t end_ticks,
                                    const struct jfrc_arg *args, size_t count, const void *top)
{
    if (!type || count != type->def.field_count || (!args && count > 0))
        return complain(type, JFRC_ERROR_ARGUMENT);
    size_t text_bytes = 0;
    for (size_t i = 0; i < count; i++) {
        if (type->encodings[i] == JFRC_ENCODE_STRING && args[i].as.text)
            text_bytes += args[i].length < JFRC_RECORD_MAX_BYTES ? args[i].length : JFRC_RECORD_MAX_BYTES;
    }
    struct jfrc_slot slot = end_ticks ? jfrc_event_reserve_at(type, start_ticks, end_ticks, text_bytes, top)
                                      : jfrc_event_reserve(type, start_ticks, text_bytes, top);
    if (!slot.at)
        return (enum jfrc_status)slot.token;
    if (type->is_own) /* only those have threads among their fields */
        jfrc_writer_note_mixed(((struct jfrc_thread *)slot.token)->writer);
    bool is_utf8 = true;
    for (size_t i = 0; i < count; i++)
        slot.at = jfrc_field_put(slot.at, type->encodings[i], &args[i], &is_utf8);
    if (!is_utf8)
        ((struct jfrc_thread *)slot.token)->event_status = complain(type, JFRC_ERROR_FORMAT);
    return jfrc_event_publish(slot);
}

void jfr_vm_on_set_current_thread(struct jfr_vm_thread *thread)
{
    jfrc_this_thread.carried = thread;
}

enum jfrc_status jfrc_commit_prepare(void)
{
    if (jfrc_threads_are_inherited()) {
        jfrc_log_last_words("cannot prepare the thread: ", "jfrcore's own fork handlers have yet to run");
        return JFRC_ERROR_STATE;
    }
    uint64_t type_end = jfrc_types_end();
    if (jfrc_gate_is_closed() || jfrc_process_is_recording())
        bind_types();
    jfrc_clock_ticks();
    struct jfrc_thread *self = &jfrc_this_thread;
    if (self->is_busy)
        return JFRC_ERROR_BUSY;
    jfrc_thread_set_busy(self, true);
    self->known_type_end = type_end;
    bool is_ready = jfrc_thread_make_prepared(self);
    jfrc_thread_set_busy(self, false);
    if (!is_ready)
        jfrc_log(JFRC_LOG_ERROR, "out of memory: this thread has no buffer");
    return is_ready ? JFRC_OK : JFRC_ERROR_MEMORY;
}
