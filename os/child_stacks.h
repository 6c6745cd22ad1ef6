/*
 * The stacks of our threads in a forked child. glibc would give them those of the parent's other threads, and
 * unmap more of those as ours end. But a child that starts no thread itself may still read them: the
 * arguments for its exec(), say, or each thread's counters.
 */
#ifndef JFRC_OS_CHILD_STACKS_H
#define JFRC_OS_CHILD_STACKS_H

#include <pthread.h>

struct jfrc_child_stack;

/* Puts one of their size into the attributes. NULL when out of memory. */
struct jfrc_child_stack *jfrc_child_stack_take(pthread_attr_t *attributes);

/* That of a thread which is yet to be joined. NULL if it has none. */
struct jfrc_child_stack *jfrc_child_stack_of(pthread_t thread);

/* The others accept NULL. The first two are for its own thread, and the second for one that is detached. */
void jfrc_child_stack_enter(struct jfrc_child_stack *stack);
void jfrc_child_stack_leave(struct jfrc_child_stack *stack);

/* Once its thread is joined, or has failed to start. */
void jfrc_child_stack_release(struct jfrc_child_stack *stack);

/* In the child of a fork: frees all but the caller's. */
void jfrc_child_stacks_inherit(void);

#endif
