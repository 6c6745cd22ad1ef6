#include "jfr/api/threads.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "jfr/constants/intern.h"

_Thread_local struct jfrc_thread jfrc_this_thread;
_Atomic uint64_t jfrc_threads_generation = 1;

static pthread_once_t exit_key_once = PTHREAD_ONCE_INIT;
static pthread_key_t exit_key;
static bool has_exit_key;

void jfrc_threads_ask_again(void)
{
    jfrc_threads_generation++;
}

static void on_os_thread_exit(void *unused __attribute__((unused)))
{
    jfrc_thread_exit();
}

static void create_exit_key(void)
{
    has_exit_key = pthread_key_create(&exit_key, on_os_thread_exit) == 0;
}

/* Again each time, since another key's destructor may record after ours has run. */
static void watch_exit(void)
{
    pthread_once(&exit_key_once, create_exit_key);
    if (has_exit_key)
        pthread_setspecific(exit_key, &jfrc_this_thread);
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
    const struct jfrc_front *front = self->is_named_by_host ? NULL : jfrc_process_front();
    struct jfrc_front_thread known = {0};
    if (front) {
        jfrc_writer_open_event(self->writer);
        known = front->thread();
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
    if (front)
        jfrc_writer_cancel_event(self->writer);
    return true;
}

void jfrc_thread_exit(void)
{
    struct jfrc_thread *self = &jfrc_this_thread;
    bool was_busy = self->is_busy;
    self->is_busy = true;
    jfrc_writer_destroy(self->writer);
    jfrc_thread_forget(&self->own);
    self->writer = NULL;
    self->last_ref = 0;
    self->carried = NULL;
    self->own.is_excluded = self->is_named_by_host = false;
    self->described_at = 0;
    atomic_signal_fence(memory_order_seq_cst);
    self->is_busy = was_busy;
}

void jfrc_threads_after_fork(void)
{
    jfrc_this_thread.writer = NULL; /* it is the parent's */
    jfrc_thread_exit();
}
