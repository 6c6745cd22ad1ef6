/*
 * The threads that write events through jfrcore.h.
 *
 * Any commit of a prepared thread may be in a signal handler or a JNI critical region. So nothing ever takes
 * its buffer or its identity away, and it never asks for them in a commit: changes are brought to it.
 */
#ifndef JFRC_RUNTIME_THREADS_H
#define JFRC_RUNTIME_THREADS_H

#include "jfr/runtime/event_type.h"
#include "jfr/runtime/process.h"
#include "jfr_vm.h"

struct jfr_vm_thread {
    jfrc_ref ref; /* held; 0 if it could not be described */
    _Atomic bool is_excluded;
    const struct jfrc_process *process; /* whose constant that is; another after a fork */
};

/* One OS thread's state. Only it, and its signal handlers, use it. */
struct jfrc_thread {
    volatile bool is_busy; /* it is in the middle of a change, which a signal handler must stay out of */
    struct jfrc_writer *writer;
    struct jfrc_writer *vm_writer; /* for the VM's events, which may come in the middle of another */
    struct jfr_vm_thread *carried; /* set by the host, or NULL */
    struct jfr_vm_thread own;
    bool is_named_by_host;
    bool is_prepared;
    bool is_forking;               /* so each commit must ask jfrc_threads_are_inherited() */
    enum jfrc_status event_status; /* these four are of the open event */
    struct jfrc_event_type *event_type;
    struct jfrc_buffer *event_buffer;
    uint8_t *event_start;
    jfrc_ref last_ref;     /* the thread of the last event, if that had one */
    uint64_t described_at; /* the value of jfrc_threads_generation that `own` holds for; 0 for none */

    struct jfr_vm_thread guest; /* the controller's virtual thread that was here when it was last asked */
    bool has_guest;
    const void *mount;
    struct jfrc_thread_entry *entry; /* it has one while it has a writer */
    uint64_t known_type_end;         /* the types below this own id were there when it was prepared */
    char os_name[16];
    const struct jfr_vm_thread *subject; /* whose start or end is being recorded, or NULL */
};

extern _Thread_local struct jfrc_thread jfrc_this_thread;
extern _Atomic uint64_t jfrc_threads_generation __attribute__((visibility("hidden")));

/* Makes the threads that are not prepared find out again who they are. */
void jfrc_threads_ask_again(void);

/* After the controller has changed its answer for the thread with that id. */
void jfrc_threads_exclude(uint64_t id, bool is_excluded);

/* A `last_ref` that no thread has, and so sends the next commit the long way. */
#define JFRC_NO_LAST_REF UINT64_MAX

/*
 * Is this a child whose fork handlers have yet to reach ours? A signal handler or an earlier fork handler may
 * commit then, and the parent's black box is not mapped. Signal-safe.
 */
bool jfrc_threads_are_inherited(void);

/*
 * For a public function that takes locks. True, with such a warning, if the calling thread holds one: in the
 * application's malloc() or log function, or in a destructor after exit() from there or from a handler. And
 * in a child whose fork handlers of ours have not run within a second.
 */
bool jfrc_thread_is_refused(const char *refusal);

static inline void jfrc_thread_set_busy(struct jfrc_thread *self, bool is_busy)
{
    atomic_signal_fence(memory_order_seq_cst);
    self->is_busy = is_busy;
    atomic_signal_fence(memory_order_seq_cst);
}

static inline bool jfrc_thread_is_ready(const struct jfrc_thread *self)
{
    /* Relaxed: whoever excludes a thread and then lets it commit has ordered the two. */
    return self->writer &&
           self->described_at == atomic_load_explicit(&jfrc_threads_generation, memory_order_relaxed);
}

/* Gives it a buffer and an identity. False when out of memory. */
bool jfrc_thread_make_ready(struct jfrc_thread *self);

/* Likewise, and from now on the next will do. */
bool jfrc_thread_make_prepared(struct jfrc_thread *self);

/* For a prepared thread that is not ready. Signal-safe. */
void jfrc_thread_catch_up(struct jfrc_thread *self);

/* The calling thread has joined the runtime, or is leaving it. */
void jfrc_thread_join_runtime(void);
void jfrc_thread_leave_runtime(void);

/* The calling thread's `vm_writer`, made if need be. NULL when out of memory. */
struct jfrc_writer *jfrc_thread_vm_writer(void);

static inline struct jfr_vm_thread *jfrc_thread_in_charge(struct jfrc_thread *self)
{
    return self->carried ? self->carried : &self->own;
}

/* Describes `thread` afresh. `os_id` is 0 for one that is carried. */
bool jfrc_thread_describe(struct jfr_vm_thread *thread, const struct jfr_vm_thread_info *info,
                          uint64_t os_id);
void jfrc_thread_forget(struct jfr_vm_thread *thread);

/* Hands the calling thread's buffer back, and forgets who it is. */
void jfrc_thread_exit(void);

#endif
