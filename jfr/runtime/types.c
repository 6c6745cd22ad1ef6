#include "jfr/runtime/types.h"

#include <pthread.h>
#include <string.h>

#include "jfr/recorder/recorder.h"
#include "jfr/runtime/definition.h"
#include "jfr/runtime/descriptor.h"
#include "jfr/runtime/gate.h"
#include "jfr/runtime/process.h"
#include "jfr/runtime/threads.h"
#include "jfr/runtime/unrecorded.h"
#include "os/clock.h"
#include "os/lock.h"
#include "os/log.h"
#include "os/thread.h"
#include "os/time.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct jfrc_event_type *_Atomic first;
static _Atomic uint64_t end_id;
static bool is_recording; /* without a controller */

struct jfrc_event_type *jfrc_types_first(void)
{
    return first;
}

uint64_t jfrc_types_end(void)
{
    return end_id;
}

/* Needs the lock. */
static void offer_metadata(void)
{
    struct jfrc_bytes descriptor = {0};
    jfrc_descriptor_write(first, &descriptor);
    if (descriptor.failed || jfrc_recorder_set_metadata(jfrc_process_if_any()->recorder, descriptor.data,
                                                        descriptor.size, false) != JFRC_OK)
        jfrc_log(JFRC_LOG_ERROR, "out of memory: new event types will be missing from the recording");
    jfrc_bytes_free(&descriptor);
}

/* Needs the lock. A controller that has been offered the type switches it itself. */
static void update(struct jfrc_event_type *type)
{
    if (jfrc_process_controller()) {
        if (!type->was_offered)
            type->is_on = !type->is_own && (jfrc_gate_is_closed() || jfrc_process_is_recording());
        return;
    }
    type->id = type->own_id;
    if (is_recording)
        type->threshold_ticks = (uint64_t)((double)type->threshold_ns / JFRC_NS_PER_SECOND *
                                           (double)jfrc_clock_ticks_per_second());
    type->is_on = is_recording && type->is_enabled;
}

/* Needs the lock. */
static enum jfrc_status find_or_add(const struct jfrc_event_def *def, bool is_own,
                                    struct jfrc_event_type **out)
{
    size_t count = 0;
    struct jfrc_event_type *_Atomic *end = &first;
    for (struct jfrc_event_type *type; (type = *end); end = &type->next, count++) {
        if (strcmp(type->def.name, def->name) != 0)
            continue;
        if (!jfrc_definition_equals(&type->def, def))
            return JFRC_ERROR_ARGUMENT;
        *out = type;
        return JFRC_OK;
    }
    struct jfrc_event_type *type = count < JFRC_MAX_EVENT_TYPES ? jfrc_definition_make_type(def) : NULL;
    if (!type)
        return count < JFRC_MAX_EVENT_TYPES ? JFRC_ERROR_MEMORY : JFRC_ERROR_LIMIT;
    type->own_id = JFRC_FIRST_OWN_EVENT_ID + count;
    type->is_own = is_own;
    *end = *out = type;
    end_id = type->own_id + 1;
    if (is_recording)
        offer_metadata();
    update(type);
    return JFRC_OK;
}

enum jfrc_status jfrc_types_declare(const struct jfrc_event_def *given, bool is_own,
                                    struct jfrc_event_type **out)
{
    struct jfrc_definition read;
    const char *fault = jfrc_definition_read(&read, given, is_own);
    if (!fault && !out)
        fault = "`out` is NULL";
    enum jfrc_status status =
        read.def.field_count > JFRC_MAX_EVENT_FIELDS ? JFRC_ERROR_LIMIT : JFRC_ERROR_ARGUMENT;
    if (!fault) {
        jfrc_lock(&lock);
        status = find_or_add(&read.def, is_own, out);
        jfrc_unlock(&lock);
        fault = status == JFRC_ERROR_ARGUMENT ? "another type has that name" : jfrc_status_text(status);
    }
    if (status != JFRC_OK)
        jfrc_log(JFRC_LOG_ERROR, "cannot declare the event type '%.200s': %s",
                 read.def.name ? read.def.name : "", fault);
    else if (!is_own)
        jfrc_unrecorded_note_type();
    return status;
}

enum jfrc_status jfrc_types_begin_change(const struct jfrc_event_type *type)
{
    if (!type) {
        jfrc_log(JFRC_LOG_ERROR, "cannot change a setting of the event type NULL");
        return JFRC_ERROR_ARGUMENT;
    }
    /* In a fork, the holder may be waiting for it, or have stayed with the parent. */
    if (!jfrc_this_thread.is_forking) {
        jfrc_lock(&lock);
    } else if (!jfrc_lock_until(&lock, jfrc_monotonic_ns() + 2 * JFRC_NS_PER_SECOND)) {
        jfrc_log_last_words("cannot change a setting: ", "fork() has interrupted another use of the types");
        return JFRC_ERROR_BUSY;
    }
    if (!type->was_offered)
        return JFRC_OK;
    jfrc_unlock(&lock);
    if (jfrc_this_thread.is_forking)
        jfrc_log_last_words("only the JVM's recording can change the settings of ", type->def.name);
    else
        jfrc_log(JFRC_LOG_WARNING, "the settings of %s are the JVM's now: change them in its recording",
                 type->def.name);
    return JFRC_ERROR_STATE;
}

void jfrc_types_end_change(struct jfrc_event_type *type)
{
    update(type);
    jfrc_unlock(&lock);
}

void jfrc_types_offer_metadata(void)
{
    jfrc_lock(&lock);
    offer_metadata();
    jfrc_unlock(&lock);
}

void jfrc_types_set_recording(bool recording)
{
    jfrc_lock(&lock);
    is_recording = recording;
    if (recording)
        offer_metadata(); /* again, if a type came in between */
    for (struct jfrc_event_type *type = first; type; type = type->next)
        update(type);
    jfrc_unlock(&lock);
}

void jfrc_types_unbind(void)
{
    jfrc_lock(&lock);
    for (struct jfrc_event_type *type = first; type; type = type->next) {
        type->id = 0;
        update(type);
    }
    jfrc_unlock(&lock);
}

void jfrc_type_bind(struct jfrc_event_type *type, uint64_t id, bool is_on)
{
    jfrc_lock(&lock);
    /* A commit that sees the id goes on without another look at the switch. */
    type->is_on = is_on && type->is_on;
    type->id = id;
    type->is_on = is_on;
    type->was_offered = true; /* last, since a commit waits for it */
    jfrc_unlock(&lock);
}

struct jfrc_event_type *jfrc_types_find(uint64_t id)
{
    struct jfrc_event_type *type = first;
    while (type && !(type->was_offered && type->id == id))
        type = type->next;
    return type;
}

JFRC_AFTER_FORK(2)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    is_recording = false;
    for (struct jfrc_event_type *type = first; type; type = type->next) {
        type->was_offered = false;
        type->has_stack_trace = type->expects_stack_trace;
        update(type);
    }
}
