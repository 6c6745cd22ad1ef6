/*
 * The stacks of our threads in a forked child. glibc would give them those of the parent's other threads, and
 * unmap more of those as ours end. But a child that starts no thread itself may still read them: the
 * arguments for its exec(), say, or each thread's counters.
 */
#ifndef JFRC_OS_CHILD_STACKS_H
#define JFRC_OS_CHILD_STACKS_H

#include <pthread.h>

/* In the child of a fork. */
void jfrc_child_stacks_begin(void);

/* As pthread_create(), in any process, but it may change `attributes`. Without `thread`, nobody joins it. */
int jfrc_child_stacks_start(pthread_t *thread, pthread_attr_t *attributes, void *(*run)(void *),
                            void *context);

void jfrc_child_stacks_join(pthread_t thread);

#endif
