/*
 * Events that have happened but are not written yet.
 *
 * The VM calls us in the middle of allocating, locking or collecting, where running Java code could
 * deadlock, and describing a class runs Java code. So the thread notes raw facts, and the worker
 * (worker.h) turns them into an event.
 */
#ifndef JFRC_JNI_EVENTS_SOURCE_PENDING_H
#define JFRC_JNI_EVENTS_SOURCE_PENDING_H

#include <jni.h>

#include "jfr/emit/vm_event.h"
#include "jni/jdk/frames.h"

enum {
    JFRC_MAX_PENDING_VALUES = 10,
};

struct jfrc_pending {
    struct jfrc_pending *next;
    struct jfrc_vm_type *type;
    uint64_t start_ticks;
    struct jfrc_raw_stack *stack; /* owned */
    jclass class;                 /* a global reference */
    const char *class_field, *loader_field;
    size_t value_count;
    struct jfrc_vm_value values[JFRC_MAX_PENDING_VALUES]; /* their constants are held */
    char text[64];                                        /* for a value to point at */
};

/* Calls neither JNI nor JVMTI. NULL, and a counted loss, if the worker is too far behind. */
struct jfrc_pending *jfrc_pending_create(struct jfrc_vm_type *type, uint64_t start_ticks);

/* With the calling thread and, if the type's settings ask, its stack. NULL also if it is not recorded. */
struct jfrc_pending *jfrc_pending_of_caller(JNIEnv *env, struct jfrc_vm_type *type, uint64_t start_ticks);

/* The calling thread's constant, which is not held. 0 if its events are not recorded. */
jfrc_ref jfrc_pending_caller(JNIEnv *env);

void jfrc_pending_add(struct jfrc_pending *event, const struct jfrc_vm_value *values, size_t count);

#define JFRC_PENDING_ADD(event, ...) jfrc_pending_add(event, JFRC_VM_VALUES(__VA_ARGS__))

/* NULL `class` leaves the field null. */
void jfrc_pending_set_class(JNIEnv *env, struct jfrc_pending *event, const char *field, jclass class);

/* Hands the event over. Never waits. */
void jfrc_pending_submit(struct jfrc_pending *event);
void jfrc_pending_destroy(JNIEnv *env, struct jfrc_pending *event);

/* Those that have been created and not destroyed. */
size_t jfrc_pending_count(void);

/* The worker's. Says whether there was any. */
bool jfrc_pending_write_all(JNIEnv *env);

#endif
