#include "jfr/runtime/threads.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <utlist.h>

#include "buffers/writer.h"
#include "jfr/constants/intern.h"
#include "os/cancellation.h"
#include "os/fork.h"
#include "os/lock.h"
#include "os/log.h"
#include "os/thread.h"
#include "os/time.h"

_Thread_local struct jfrc_thread jfrc_this_thread;
_Atomic uint64_t jfrc_threads_generation = 1;

void jfrc_threads_ask_again(void)
{
    jfrc_threads_generation++;
}

enum {
    LIVING_PER_SWEEP = 2, /* more than one, so that the dead are found faster than threads come */
};

/*
 * A thread may commit after its last destructor: in a signal handler, or in the C library's last calls of
 * free(). So what it holds is noted on the heap, and another thread gives that back once the kernel has
 * forgotten this one. Only the thread itself writes `os_id` and what follows it.
 */
struct jfrc_thread_entry {
    struct jfrc_thread_entry *prev, *next;
    uint64_t id; /* these two are of a prepared thread */
    _Atomic bool is_excluded;

    pid_t os_id;
    struct jfrc_writer *_Atomic writer, *_Atomic vm_writer;
    _Atomic jfrc_ref own_ref, guest_ref;
};

static pthread_mutex_t entries_lock = PTHREAD_MUTEX_INITIALIZER;
static struct jfrc_thread_entry *entries; /* the first is the next to be looked at */

/* A thread that is asking now either sees the first change of the generation, or is found on the list. */
void jfrc_threads_exclude(uint64_t id, bool is_excluded)
{
    jfrc_threads_ask_again();
    jfrc_lock(&entries_lock);
    for (struct jfrc_thread_entry *each = entries; each; each = each->next) {
        if (each->id == id)
            each->is_excluded = is_excluded;
    }
    jfrc_unlock(&entries_lock);
    jfrc_threads_ask_again();
}

static void note_holdings(void)
{
    const struct jfrc_thread *self = &jfrc_this_thread;
    struct jfrc_thread_entry *entry = self->entry;
    if (!entry)
        return;
    entry->writer = self->writer;
    entry->vm_writer = self->vm_writer;
    entry->own_ref = self->own.ref;
    entry->guest_ref = self->guest.ref;
}

/* Moves the living that it meets to the end. NULL once it has met enough of them. */
static struct jfrc_thread_entry *take_dead(void)
{
    struct jfrc_thread_entry *dead = NULL;
    jfrc_lock(&entries_lock);
    for (int i = 0; i < LIVING_PER_SWEEP && entries && !dead; i++) {
        struct jfrc_thread_entry *first = entries;
        DL_DELETE(entries, first);
        if (first != jfrc_this_thread.entry && syscall(SYS_tgkill, getpid(), first->os_id, 0) != 0 &&
            errno == ESRCH)
            dead = first;
        else
            DL_APPEND(entries, first);
    }
    jfrc_unlock(&entries_lock);
    return dead;
}

static void release(jfrc_ref ref)
{
    if (ref)
        jfrc_constants_release(jfrc_process_if_any()->constants, ref);
}

static void sweep(void)
{
    int saved_errno = errno;
    for (struct jfrc_thread_entry *dead; (dead = take_dead()); free(dead)) {
        jfrc_writer_destroy(dead->writer);
        jfrc_writer_destroy(dead->vm_writer);
        release(dead->own_ref);
        release(dead->guest_ref);
    }
    errno = saved_errno;
}

/* A prepared thread's handlers need its buffer to the very end. So it only goes to the front of the list. */
static void on_thread_exit(void)
{
    struct jfrc_thread *self = &jfrc_this_thread;
    if (!self->is_prepared) {
        jfrc_thread_exit();
        return;
    }
    sweep();
    jfrc_lock(&entries_lock);
    DL_DELETE(entries, self->entry);
    DL_PREPEND(entries, self->entry);
    jfrc_unlock(&entries_lock);
}

/* Again each time, since another key's destructor may record after ours has run. False when out of memory. */
static bool watch_exit(void)
{
    static _Thread_local struct jfrc_exit_hook hook = {.run = on_thread_exit};
    jfrc_on_thread_exit(&hook);
    struct jfrc_thread *self = &jfrc_this_thread;
    struct jfrc_thread_entry *entry = self->entry ? NULL : calloc(1, sizeof *entry);
    if (!entry || self->entry) { /* the application's calloc() may have committed */
        if (entry)
            free(entry);
        return self->entry != NULL;
    }
    entry->os_id = gettid();
    self->entry = entry;
    note_holdings();
    jfrc_lock(&entries_lock);
    DL_APPEND(entries, entry);
    jfrc_unlock(&entries_lock);
    sweep();
    return true;
}

/* A signal handler's event has the old constant or the new one. */
static void replace_ref(struct jfr_vm_thread *thread, const struct jfrc_process *process, jfrc_ref held)
{
    jfrc_ref old = thread->process == jfrc_process_if_any() ? thread->ref : 0;
    thread->ref = held;
    thread->process = process;
    note_holdings();
    release(old);
}

void jfrc_thread_forget(struct jfr_vm_thread *thread)
{
    replace_ref(thread, thread->process, 0);
}

static void set_ref(struct jfr_vm_thread *thread, const struct jfrc_process *process, jfrc_ref ref)
{
    if (ref != thread->ref || process != thread->process)
        replace_ref(thread, process, jfrc_constants_hold(process->constants, ref) ? ref : 0);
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
    jfrc_recorder_reclaim_if_idle(process->recorder);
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

static void take_os_name(struct jfrc_thread *self)
{
    char name[sizeof self->os_name] = "";
    prctl(PR_GET_NAME, name);
    if (self->own.ref && memcmp(name, self->os_name, sizeof name) == 0)
        return;
    memcpy(self->os_name, name, sizeof name);
    jfrc_thread_describe(&self->own, &(struct jfr_vm_thread_info){.name = name}, (uint64_t)gettid());
}

static void set_guest(struct jfrc_thread *self, bool is_here)
{
    if (is_here)
        self->carried = &self->guest;
    else if (self->carried == &self->guest)
        self->carried = NULL;
}

/* True if the controller knows the thread itself, and not just one that it carries. */
static bool ask(struct jfrc_thread *self, const struct jfrc_process *process,
                const struct jfrc_controller *controller)
{
    int cancellation = jfrc_cancellation_off();
    jfrc_writer_open_event(self->writer);
    struct jfrc_controller_thread known;
    do {
        self->described_at = jfrc_threads_generation;
        known = controller->thread(self->is_prepared);
        if (!self->is_prepared)
            break;
        jfrc_lock(&entries_lock);
        self->entry->id = known.id;
        self->entry->is_excluded = known.is_excluded;
        jfrc_unlock(&entries_lock);
    } while (self->described_at != jfrc_threads_generation);
    self->has_guest = known.ref && known.is_carried;
    self->mount = known.mount;
    set_guest(self, self->has_guest);
    if (self->has_guest)
        self->described_at = 0;
    if (known.ref) {
        struct jfr_vm_thread *thread = self->has_guest ? &self->guest : &self->own;
        set_ref(thread, process, known.ref);
        thread->is_excluded = known.is_excluded;
    }
    jfrc_writer_cancel_event(self->writer);
    jfrc_cancellation_restore(cancellation);
    return known.ref && !self->has_guest;
}

bool jfrc_thread_make_ready(struct jfrc_thread *self)
{
    const struct jfrc_process *process = jfrc_process_if_any() ? jfrc_process_if_any() : jfrc_process();
    if (process && !self->writer && watch_exit()) {
        self->writer = jfrc_writer_create(process->pool);
        note_holdings();
        if (self->writer)
            jfrc_writer_promise_uniform(self->writer);
    }
    if (!process || !self->writer)
        return false;

    self->described_at = jfrc_threads_generation;
    const struct jfrc_controller *controller = jfrc_process_controller();
    if (self->is_named_by_host && self->own.ref)
        return true;
    if (!(controller && ask(self, process, controller)) && !(self->has_guest && self->own.ref))
        take_os_name(self);
    return true;
}

bool jfrc_thread_make_prepared(struct jfrc_thread *self)
{
    self->is_prepared = watch_exit();
    self->is_prepared = self->is_prepared && jfrc_thread_make_ready(self);
    if (self->is_prepared)
        jfrc_writer_beware_of_handlers(self->writer);
    return self->is_prepared;
}

/* An event of a virtual thread that we cannot name without the runtime goes to its carrier. */
void jfrc_thread_catch_up(struct jfrc_thread *self)
{
    uint64_t generation = jfrc_threads_generation;
    if (self->has_guest) {
        self->guest.is_excluded = self->entry->is_excluded;
        set_guest(self, self->mount && jfrc_process_controller()->is_still_mounted(self->mount));
        return;
    }
    if (self->entry->id)
        self->own.is_excluded = self->entry->is_excluded;
    self->described_at = generation;
}

static void forget_identity(struct jfrc_thread *self)
{
    jfrc_thread_forget(&self->own);
    jfrc_thread_forget(&self->guest);
    set_guest(self, false);
    self->has_guest = self->is_named_by_host = false;
    self->described_at = 0;
}

void jfrc_thread_join_runtime(void)
{
    struct jfrc_thread *self = &jfrc_this_thread;
    bool was_busy = self->is_busy;
    jfrc_thread_set_busy(self, true);
    forget_identity(self);
    if (self->is_prepared)
        jfrc_thread_make_ready(self);
    jfrc_thread_set_busy(self, was_busy);
}

void jfrc_thread_leave_runtime(void)
{
    struct jfrc_thread *self = &jfrc_this_thread;
    if (!self->is_prepared) {
        jfrc_thread_exit();
        return;
    }
    bool was_busy = self->is_busy;
    jfrc_thread_set_busy(self, true);
    forget_identity(self);
    self->carried = NULL;
    jfrc_lock(&entries_lock);
    self->entry->id = 0;
    jfrc_unlock(&entries_lock);
    self->own.is_excluded = false;
    take_os_name(self);
    jfrc_thread_set_busy(self, was_busy);
}

struct jfrc_writer *jfrc_thread_vm_writer(void)
{
    struct jfrc_thread *self = &jfrc_this_thread;
    if (!self->vm_writer && jfrc_process_if_any() && watch_exit()) {
        self->vm_writer = jfrc_writer_create(jfrc_process_if_any()->pool);
        note_holdings();
    }
    return self->vm_writer;
}

void jfrc_thread_exit(void)
{
    struct jfrc_thread *self = &jfrc_this_thread;
    bool was_busy = self->is_busy;
    jfrc_thread_set_busy(self, true);
    jfrc_writer_destroy(self->writer);
    jfrc_writer_destroy(self->vm_writer);
    forget_identity(self);
    if (self->entry) {
        jfrc_lock(&entries_lock);
        DL_DELETE(entries, self->entry);
        jfrc_unlock(&entries_lock);
        free(self->entry);
    }
    self->entry = NULL;
    self->writer = self->vm_writer = NULL;
    self->last_ref = 0;
    self->carried = NULL;
    self->own.is_excluded = self->is_prepared = false;
    jfrc_thread_set_busy(self, was_busy);
}

JFRC_AFTER_FORK(2)
{
    jfrc_keep_reachable(entries);
    entries_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    entries = jfrc_this_thread.entry = NULL;
    jfrc_this_thread.writer = jfrc_this_thread.vm_writer = NULL; /* they are the parent's */
    jfrc_thread_exit();
}

static _Atomic int fork_count;    /* that are under way */
static _Atomic pid_t own_process; /* and not the forking one, which may be a child of vfork() */

bool jfrc_threads_are_inherited(void)
{
    return fork_count > 0 && !jfrc_is_this_process(own_process);
}

bool jfrc_thread_is_refused(const char *refusal)
{
    enum {
        PATIENCE_MS = 1000 /* an older handler has started this thread, and may be waiting for it */
    };
    if (jfrc_holds_a_lock()) {
        jfrc_log_last_words(refusal, "the call has interrupted jfrcore");
        return true;
    }
    for (int ms = 0; jfrc_threads_are_inherited(); ms++) {
        if (ms == PATIENCE_MS || jfrc_this_thread.is_forking) {
            jfrc_log_last_words(refusal, "jfrcore's fork handlers have not run yet");
            return true;
        }
        jfrc_sleep_until(jfrc_monotonic_ns() + JFRC_NS_PER_MS);
    }
    return false;
}

static void begin_fork(void)
{
    struct jfrc_thread *self = &jfrc_this_thread;
    self->is_forking = true;
    fork_count++;
    if (!self->is_busy) /* else its commits go the long way as it is, and the open one needs this */
        self->last_ref = JFRC_NO_LAST_REF;
}

static void end_fork_in_parent(void)
{
    fork_count--;
    jfrc_this_thread.is_forking = false;
}

static void end_fork_in_child(void)
{
    own_process = getpid();
    fork_count = 0;
    jfrc_this_thread.is_forking = false;
}

/* After every JFRC_AFTER_FORK, and before the child of daemon() takes the recording over. */
__attribute__((constructor(109))) static void watch_whole_forks(void)
{
    own_process = getpid();
    pthread_atfork(begin_fork, end_fork_in_parent, end_fork_in_child);
}
