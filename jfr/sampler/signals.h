/* Asks a running thread for its stack, with the signal of handler.h. */
#ifndef JFRC_SAMPLER_SIGNALS_H
#define JFRC_SAMPLER_SIGNALS_H

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

#include "jfr/sampler/threads.h"

struct jfrc_walker {
    void *(*create_stack)(void); /* for free(); NULL when out of memory */
    /* In the signal handler of the thread that was asked. False if it is to have no sample after all. */
    bool (*walk)(const void *walked, const ucontext_t *context, void *stack);
};

/*
 * For a thread that joins the runtime, and for one that leaves it. It may have been born with every signal
 * blocked, as the threads of many libraries are, and would never answer.
 */
void jfrc_signals_reach_thread(void);
void jfrc_signals_release_thread(void);

/* For one that is marked as ended. If it blocks the signal, that may come when the runtime has freed it. */
void jfrc_signals_decline(void);

/* The rest are the sampling thread's. The handler and the first walker stay for good, since a signal may be
 * on its way. */
bool jfrc_signals_install(const struct jfrc_walker *walker);

/* Under the threads' lock. False if it has yet to answer, or too many others have. */
bool jfrc_signals_ask(struct jfrc_sampled_thread *thread);

/* `stack` is borrowed. It is NULL if the thread never answered. */
typedef void jfrc_answer_sink(void *context, const struct jfrc_sampled_thread *thread, uint64_t ticks,
                              const void *stack);

/* With `is_last`, no thread is left asked. */
void jfrc_signals_collect(jfrc_answer_sink *sink, void *context, bool is_last);

#endif
