#include "jfr/runtime/threads.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "buffers/writer.h"
#include "jfr/constants/intern.h"
#include "os/thread.h"

_Thread_local struct jfrc_thread jfrc_this_thread;
_Atomic uint64_t jfrc_threads_generation = 1;

void jfrc_threads_ask_again(void)
{
    jfrc_threads_generation++;
}

/* Again each time, since another key's destructor may record after ours has run. */
static void watch_exit(void)
{
    static _Thread_local struct jfrc_exit_hook hook = {.run = jfrc_thread_exit};
    jfrc_on_thread_exit(&hook);
}

void jfrc_thread_forget(struct jfr_vm_thread *thread)
{
    if (thread->ref && thread->process == jfrc_process_if_any())
        jfrc_constants_release(thread->process->constants, thread->ref);
    thread->ref = 0;
}

static void set_ref(struct jfr_vm_thread *thread, const struct jfrc_process *process, jfrc_ref ref)
{
    if (ref == thread->ref && process == thread->process)
        return;
    jfrc_thread_forget(thread);
    thread->process = process;
    thread->ref = jfrc_constants_hold(process->constants, ref) ? ref : 0;
}

static struct jfrc_text text_of(const char *text)
{
    return (struct jfrc_text){text, text ? strlen(text) : 0};
}

bool jfrc_thread_describe(struct jfr_vm_thread *thread, const struct jfr_vm_thread_info *info, uint64_t os_id)
{
    const struct jfrc_process *process = jfrc_process();
    if (!process)
        return false;
    if (os_id)
        watch_exit();
    /* No event is open, so if this thread stalls for some epochs the constant may be gone before it is held.
     */
    for (int tries = 0; tries < 3 && (tries == 0 || !thread->ref); tries++) {
        struct jfrc_thread_info constant = {
            .os_name = text_of(os_id ? info->name : NULL),
            .os_id = os_id,
            .java_name = text_of(info->id ? info->name : NULL),
            .java_id = info->id,
            .group = info->group ? jfrc_intern_thread_group(process->constants, 0, text_of(info->group)) : 0,
            .is_virtual = os_id == 0,
        };
        set_ref(thread, process, jfrc_intern_thread(process->constants, &constant));
    }
    return true;
}

bool jfrc_thread_make_ready(struct jfrc_thread *self)
{
    const struct jfrc_process *process = jfrc_process_if_any() ? jfrc_process_if_any() : jfrc_process();
    if (process && !self->writer) {
        watch_exit();
        self->writer = jfrc_writer_create(process->pool);
        if (self->writer)
            jfrc_writer_promise_uniform(self->writer);
    }
    if (!process || !self->writer)
        return false;

    self->described_at = jfrc_threads_generation;
    const struct jfrc_controller *controller = self->is_named_by_host ? NULL : jfrc_process_controller();
    struct jfrc_controller_thread known = {0};
    if (controller) {
        jfrc_writer_open_event(self->writer);
        known = controller->thread();
    }
    if (known.ref) {
        set_ref(&self->own, process, known.ref);
        self->own.is_excluded = known.is_excluded;
        if (known.is_carried)
            self->described_at = 0;
    } else if (!self->own.ref) {
        char name[16] = "";
        pthread_getname_np(pthread_self(), name, sizeof name);
        jfrc_thread_describe(&self->own, &(struct jfr_vm_thread_info){.name = name}, (uint64_t)gettid());
    }
    if (controller)
        jfrc_writer_cancel_event(self->writer);
    return true;
}

struct jfrc_writer *jfrc_thread_vm_writer(void)
{
    struct jfrc_thread *self = &jfrc_this_thread;
    if (!self->vm_writer && jfrc_process_if_any()) {
        watch_exit();
        self->vm_writer = jfrc_writer_create(jfrc_process_if_any()->pool);
    }
    return self->vm_writer;
}

void jfrc_thread_exit(void)
{
    struct jfrc_thread *self = &jfrc_this_thread;
    bool was_busy = self->is_busy;
    self->is_busy = true;
    jfrc_writer_destroy(self->writer);
    jfrc_writer_destroy(self->vm_writer);
    jfrc_thread_forget(&self->own);
    self->writer = self->vm_writer = NULL;
    self->last_ref = 0;
    self->carried = NULL;
    self->own.is_excluded = self->is_named_by_host = false;
    self->described_at = 0;
    atomic_signal_fence(memory_order_seq_cst);
    self->is_busy = was_busy;
}

JFRC_AFTER_FORK(2)
{
    jfrc_this_thread.writer = jfrc_this_thread.vm_writer = NULL; /* they are the parent's */
    jfrc_thread_exit();
}
