/* A source of the VM's events. It holds hooks in the VM only while one of its types is being recorded. */
#ifndef JFRC_JNI_EVENTS_SOURCE_SOURCE_H
#define JFRC_JNI_EVENTS_SOURCE_SOURCE_H

#include <jvmti.h>

#include "jfr/emit/vm_event.h"

struct jfrc_source {
    struct jfrc_vm_type *const *types; /* ends with NULL */
    /* Calls never overlap, and run no Java code. Returns what stands in the way, or NULL. */
    const char *(*turn)(JNIEnv *env, bool on);
    struct jfrc_method_wrapper *wrapper; /* if its events come from one */
};

#define JFRC_TYPES(...) ((struct jfrc_vm_type *const[]){__VA_ARGS__, NULL})

extern const struct jfrc_source jfrc_allocation_source, jfrc_class_load_source, jfrc_gc_source,
    jfrc_leak_source, jfrc_monitor_enter_source, jfrc_monitor_wait_source, jfrc_park_source,
    jfrc_sample_source, jfrc_shutdown_source, jfrc_sleep_source, jfrc_thread_source;

/* The sources' own environment. NULL until one has been turned on. */
extern jvmtiEnv *jfrc_source_jvmti;

#define JFRC_CALLBACK(name) offsetof(jvmtiEventCallbacks, name)

/*
 * Switches a JVMTI event. `callback_offset` is from JFRC_CALLBACK(). The capability, unless NULL, is taken
 * first. False if the VM refuses.
 */
bool jfrc_source_watch(jvmtiEvent event, size_t callback_offset, void *callback,
                       const jvmtiCapabilities *capability, bool on);

#endif
