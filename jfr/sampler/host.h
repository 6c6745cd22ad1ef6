/* What the profiler needs of whoever runs the recording: a JVM, or jfrc_start(). */
#ifndef JFRC_SAMPLER_HOST_H
#define JFRC_SAMPLER_HOST_H

#include "jfr/emit/vm_event.h"
#include "jfr/sampler/ring.h"

struct jfrc_profile_host {
    struct jfrc_vm_type *execution_type;
    bool has_generated_code; /* where native unwinding stops, and the host goes on */

    /* Signal-safe. They add the host's stack to a sample that has its native one. The second may be NULL. */
    void (*walk_interrupted)(struct jfrc_sample *sample, const ucontext_t *context);
    void (*walk_blocked)(struct jfrc_sample *sample);

    /* Signal-safe, after the first of those, once the sample is out of the thread's hands. May be NULL. */
    void (*resume_interrupted)(void);

    /* The rest is called on the sampling thread. The first returns what stands in the way, or NULL. */
    const char *(*join)(size_t *own_bytes);
    void (*leave)(void);
    void (*hold_threads)(bool holds); /* around walk_blocked(): none may end meanwhile. May be NULL */

    /* Passes on a sample's stack, inside an open event, to `sink`: at once, or in a later end_round(). */
    void (*describe)(const struct jfrc_sample *sample,
                     void (*sink)(const struct jfrc_sample *sample, jfrc_ref stack));
    void (*end_round)(bool ends_chunk);

    /* These may be NULL. The first gives 0 for a thread that it does not know, and false for an excluded one.
     */
    bool (*find_thread)(pid_t thread, uint64_t ticks, jfrc_ref *ref);
    const char *(*blocked_state)(pid_t thread); /* NULL if it knows no better than STATE_SLEEPING */
};

#endif
