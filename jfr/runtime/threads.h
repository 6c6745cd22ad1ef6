/* The threads that write events through jfrcore.h. */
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
    enum jfrc_status event_status; /* these four are of the open event */
    struct jfrc_event_type *event_type;
    struct jfrc_buffer *event_buffer;
    uint8_t *event_start;
    jfrc_ref last_ref;     /* the thread of the last event, if that had one */
    uint64_t described_at; /* the value of jfrc_threads_generation that `own` holds for; 0 for none */
};

extern _Thread_local struct jfrc_thread jfrc_this_thread;
extern _Atomic uint64_t jfrc_threads_generation __attribute__((visibility("hidden")));

/* Makes threads ask the controller again who they are, and whether they are excluded. */
void jfrc_threads_ask_again(void);

static inline bool jfrc_thread_is_ready(const struct jfrc_thread *self)
{
    /* Relaxed: whoever excludes a thread and then lets it commit has ordered the two. */
    return self->writer &&
           self->described_at == atomic_load_explicit(&jfrc_threads_generation, memory_order_relaxed);
}

/* Gives it a buffer and an identity. False when out of memory. */
bool jfrc_thread_make_ready(struct jfrc_thread *self);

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
