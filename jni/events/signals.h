/*
 * Asks a thread that is running Java for its stack, with a signal.
 *
 * The signal is SIGURG, which is ignored by default: a program that resets the handler loses samples, and
 * not its life. Profilers leave it alone too. A handler that was there before gets the ones that are not
 * ours.
 */
#ifndef JFRC_EVENTS_SIGNALS_H
#define JFRC_EVENTS_SIGNALS_H

#include "jni/events/sampled_threads.h"
#include "jni/stacks/raw_stack.h"

/* All are the worker's. The handler stays for good, since a signal may be on its way. */
bool jfrc_signals_install(void);

/* Under the threads' lock. False if it has yet to answer, or too many others have. */
bool jfrc_signals_ask(struct jfrc_sampled_thread *thread);

/* `stack` is borrowed. It is broken and empty if the thread never answered. */
typedef void jfrc_answer_sink(JNIEnv *env, const struct jfrc_sampled_thread *thread, uint64_t ticks,
                              const struct jfrc_raw_stack *stack);

/* With `is_last`, no thread is left asked. */
void jfrc_signals_collect(JNIEnv *env, jfrc_answer_sink *sink, bool is_last);

#endif
