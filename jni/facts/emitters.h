/* One function for each periodic event type. Several may run at once, and none runs Java code. */
#ifndef JFRC_FACTS_EMITTERS_H
#define JFRC_FACTS_EMITTERS_H

#include "jni/events/vm_event.h"
#include "jni/jvm.h"

struct jfrc_fact {
    const struct jfrc_jvm *jvm;
    JNIEnv *env; /* with a local frame that ends with the request */
    struct jfrc_vm_type *type;
    uint64_t ticks;
    bool was_written;
};

/* Writes one event of the requested type. */
#define JFRC_FACT(fact, ...)                                     \
    do {                                                         \
        JFRC_VM_EVENT((fact)->type, (fact)->ticks, __VA_ARGS__); \
        (fact)->was_written = true;                              \
    } while (0)

typedef void jfrc_emitter(struct jfrc_fact *fact);

/* flags.c */
jfrc_emitter jfrc_emit_flags, jfrc_emit_gc_configuration, jfrc_emit_heap_configuration;

/* machine.c */
jfrc_emitter jfrc_emit_os, jfrc_emit_cpu, jfrc_emit_cpu_load, jfrc_emit_time_stamp_counter;

/* memory.c */
jfrc_emitter jfrc_emit_physical_memory, jfrc_emit_swap_space, jfrc_emit_resident_set;

/* process.c */
jfrc_emitter jfrc_emit_jvm, jfrc_emit_properties, jfrc_emit_environment, jfrc_emit_libraries,
    jfrc_emit_class_counts;

/* threads.c */
jfrc_emitter jfrc_emit_thread_counts, jfrc_emit_thread_dump, jfrc_emit_thread_allocations,
    jfrc_emit_thread_loads;

#endif
