/* The functions of jfr_vm.h about a host's threads, and the events of their starts and ends. */
#include <stdlib.h>
#include <unistd.h>

#include "jfr/format/sized.h"
#include "jfr/runtime/threads.h"
#include "jfr/runtime/types.h"
#include "jfr/runtime/value_types.h"
#include "os/log.h"

static _Atomic bool has_types; /* declaring them twice does no harm */
static struct jfrc_event_type *_Atomic start_type, *_Atomic end_type;

static void declare_types(void)
{
    static const struct jfrc_field_def fields[] = {{"thread", "Thread", JFRC_VALUE_THREAD},
                                                   {"parentThread", "Parent Thread", JFRC_VALUE_THREAD}};
    struct jfrc_event_def def = {sizeof def, "jdk.ThreadStart", "Thread Start", "Runtime", NULL, fields, 2,
                                 NULL};
    struct jfrc_event_type *type;
    if (jfrc_types_declare(&def, true, &type) == JFRC_OK)
        start_type = type;
    def =
        (struct jfrc_event_def){sizeof def, "jdk.ThreadEnd", "Thread End", "Runtime", NULL, fields, 1, NULL};
    if (jfrc_types_declare(&def, true, &type) == JFRC_OK)
        end_type = type;
    has_types = true;
}

static struct jfrc_arg key_of(const struct jfr_vm_thread *thread)
{
    return jfrc_arg_unsigned(thread && thread->process == jfrc_process_if_any() ? jfrc_ref_key(thread->ref)
                                                                                : 0);
}

/* As an event of `thread` itself. */
static void record(struct jfrc_event_type *type, struct jfr_vm_thread *thread,
                   const struct jfr_vm_thread *parent)
{
    const struct jfrc_arg args[] = {key_of(thread), key_of(parent)};
    jfrc_this_thread.subject = thread;
    if (jfrc_event_is_enabled(type)) /* with an end it goes the long way, which looks at that */
        jfrc_event_commit_at(type, 0, jfrc_ticks(), args, type->def.field_count);
    jfrc_this_thread.subject = NULL;
}

static bool start(struct jfr_vm_thread *thread, const struct jfr_vm_thread_info *given, uint64_t os_id)
{
    struct jfr_vm_thread_info info = {0};
    if (!jfrc_read_sized(&info, sizeof info, given))
        return false;
    bool described = thread && info.name && info.id && jfrc_thread_describe(thread, &info, os_id);
    if (!described)
        jfrc_log(JFRC_LOG_ERROR, "cannot start a thread: %s",
                 info.name && info.id ? "out of memory" : "it needs a name and an id");
    if (!has_types)
        declare_types();
    return described;
}

struct jfr_vm_thread *jfr_vm_on_thread_start(const struct jfr_vm_thread_info *info)
{
    if (jfrc_thread_is_refused("cannot start a thread: "))
        return NULL;
    struct jfrc_thread *self = &jfrc_this_thread;
    if (!info) {
        jfrc_thread_join_runtime();
        return NULL;
    }
    self->is_named_by_host = start(&self->own, info, (uint64_t)gettid());
    if (!self->is_named_by_host)
        return NULL;
    record(start_type, &self->own, NULL);
    return &self->own;
}

struct jfr_vm_thread *jfr_vm_on_java_thread_start(const struct jfr_vm_thread *starter,
                                                  const struct jfr_vm_thread_info *started)
{
    if (jfrc_thread_is_refused("cannot start a thread: "))
        return NULL;
    struct jfr_vm_thread *thread = calloc(1, sizeof *thread);
    if (!start(thread, started, 0)) {
        free(thread);
        return NULL;
    }
    record(start_type, thread, starter);
    return thread;
}

void jfr_vm_on_thread_exit(struct jfr_vm_thread *thread)
{
    if (jfrc_thread_is_refused("cannot end a thread: "))
        return;
    struct jfrc_thread *self = &jfrc_this_thread;
    if (!thread || thread == &self->own) {
        if (self->is_named_by_host)
            record(end_type, &self->own, NULL);
        jfrc_thread_leave_runtime();
        return;
    }
    record(end_type, thread, NULL);
    if (self->carried == thread)
        self->carried = NULL;
    jfrc_thread_forget(thread);
    free(thread);
}

void jfr_vm_exclude_thread(struct jfr_vm_thread *thread)
{
    (thread ? thread : jfrc_thread_in_charge(&jfrc_this_thread))->is_excluded = true;
}

void jfr_vm_include_thread(struct jfr_vm_thread *thread)
{
    (thread ? thread : jfrc_thread_in_charge(&jfrc_this_thread))->is_excluded = false;
}

bool jfr_vm_is_excluded(const struct jfr_vm_thread *thread)
{
    return (thread ? thread : jfrc_thread_in_charge(&jfrc_this_thread))->is_excluded;
}
