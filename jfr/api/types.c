/* The functions of jfrcore.h that declare event types and change their settings. */
#include "jfr/runtime/types.h"
#include "jfr/runtime/periodic.h"
#include "jfr/runtime/threads.h"
#include "jfr/sampler/launch.h"
#include "os/log.h"
#include "os/time.h"

enum jfrc_status jfrc_event_declare(const struct jfrc_event_def *def, struct jfrc_event_type **out)
{
    if (jfrc_thread_is_refused("cannot declare an event type: "))
        return JFRC_ERROR_BUSY;
    jfrc_launch_hurry();
    return jfrc_types_declare(def, false, out);
}

struct jfrc_event_type *jfrc_event_site_declare(struct jfrc_event_site *site,
                                                const struct jfrc_event_def *def)
{
    static const unsigned char refused = 0;
    struct jfrc_event_type *type = NULL;
    if (!site || __atomic_load_n(&site->flag, __ATOMIC_ACQUIRE) == &refused)
        return NULL;
    if (jfrc_event_declare(def, &type) == JFRC_ERROR_BUSY)
        return NULL; /* the next use tries again */
    /* Release: pairs with the acquires in JFRC_EVENT. */
    __atomic_store_n(&site->type, type, __ATOMIC_RELEASE);
    __atomic_store_n(&site->flag, type ? (const unsigned char *)(uintptr_t)&type->is_on : &refused,
                     __ATOMIC_RELEASE);
    return type;
}

/* A fork handler that is older than ours runs under the locks of the fork, which a change does not need. */
static enum jfrc_status begin_change(const struct jfrc_event_type *type)
{
    if (!jfrc_this_thread.is_forking && jfrc_thread_is_refused("cannot change a setting: "))
        return JFRC_ERROR_BUSY;
    return jfrc_types_begin_change(type);
}

enum jfrc_status jfrc_event_set_enabled(struct jfrc_event_type *type, bool enabled)
{
    enum jfrc_status status = begin_change(type);
    if (status == JFRC_OK) {
        type->is_enabled = enabled;
        jfrc_types_end_change(type);
    }
    return status;
}

enum jfrc_status jfrc_event_set_threshold(struct jfrc_event_type *type, uint64_t threshold_ns)
{
    enum jfrc_status status = begin_change(type);
    if (status == JFRC_OK) {
        type->threshold_ns = threshold_ns < INT64_MAX / 16 ? threshold_ns : INT64_MAX / 16; /* 18 years */
        jfrc_types_end_change(type);
    }
    return status;
}

enum jfrc_status jfrc_event_set_stack_trace(struct jfrc_event_type *type, bool with_stack_trace)
{
    enum jfrc_status status = begin_change(type);
    if (status == JFRC_OK) {
        type->has_stack_trace = type->expects_stack_trace = with_stack_trace;
        jfrc_types_end_change(type);
    }
    return status;
}

bool jfrc_event_is_enabled(const struct jfrc_event_type *type)
{
    return type && type->is_on;
}

enum jfrc_status jfrc_event_set_periodic(struct jfrc_event_type *type, uint64_t period_ms,
                                         jfrc_periodic_fn *emit, void *context)
{
    if (jfrc_thread_is_refused("cannot change a periodic function: "))
        return JFRC_ERROR_BUSY;
    if (!type || (emit && (period_ms == 0 || period_ms > INT64_MAX / JFRC_NS_PER_MS))) {
        jfrc_log(JFRC_LOG_ERROR, "a periodic event needs a type, and a period of at least 1 ms");
        return JFRC_ERROR_ARGUMENT;
    }
    if (jfrc_periodic_set(type, period_ms * JFRC_NS_PER_MS, emit, context))
        return JFRC_OK;
    jfrc_log(JFRC_LOG_ERROR, "cannot make %s periodic: out of memory or threads", type->def.name);
    return JFRC_ERROR_MEMORY;
}
