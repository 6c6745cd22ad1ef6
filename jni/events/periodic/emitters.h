/* One function for each periodic event type. Several may run at once, and none runs Java code. */
#ifndef JFRC_JNI_EVENTS_PERIODIC_EMITTERS_H
#define JFRC_JNI_EVENTS_PERIODIC_EMITTERS_H

#include "jfr/emit/vm_event.h"
#include "jni/jdk/jvm.h"

/* With a local frame that ends with the request. */
struct jfrc_jvm_request {
    const struct jfrc_jvm *jvm;
    JNIEnv *env;
    struct jfrc_vm_type *type;
    uint64_t ticks;
    bool was_written;
};

typedef void jfrc_emitter(struct jfrc_jvm_request *request);

/* flags.c */
jfrc_emitter jfrc_emit_flags, jfrc_emit_gc_configuration, jfrc_emit_heap_configuration;

/* memory.c */
jfrc_emitter jfrc_emit_physical_memory;

/* process.c */
jfrc_emitter jfrc_emit_jvm, jfrc_emit_properties, jfrc_emit_class_counts;

/* threads.c */
jfrc_emitter jfrc_emit_thread_counts, jfrc_emit_thread_dump, jfrc_emit_thread_allocations,
    jfrc_emit_thread_loads;

/* Writes the last ThreadCPULoad of the calling platform thread, `thread`, if that type is on. */
void jfrc_periodic_on_thread_end(JNIEnv *env, jthread thread);

#endif
