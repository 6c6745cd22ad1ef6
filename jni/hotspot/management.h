/*
 * The interface under HotSpot's java.lang.management, which needs none of that module's classes. Call from
 * one of the VM's threads. No exception is left pending.
 */
#ifndef JFRC_JNI_HOTSPOT_MANAGEMENT_H
#define JFRC_JNI_HOTSPOT_MANAGEMENT_H

#include <jni.h>
#include <stdbool.h>
#include <stdint.h>

/* The numbers are HotSpot's. */
enum jfrc_vm_counter {
    JFRC_CLASSES_LOADED = 1,
    JFRC_CLASSES_UNLOADED = 2,
    JFRC_THREADS_STARTED = 3,
    JFRC_THREADS_LIVE = 4,
    JFRC_THREADS_PEAK = 5,
    JFRC_THREADS_DAEMON = 6,
    JFRC_VM_STARTED_MS = 7,
    JFRC_USABLE_MEMORY_BYTES = 202, /* a container's limit, or else the machine's */
};

/* These two give JFRC_UNKNOWN if the VM does not tell, as for a thread that has ended. Id 0 is the caller. */
int64_t jfrc_management_counter(JNIEnv *env, enum jfrc_vm_counter counter);
int64_t jfrc_management_thread_cpu_ns(JNIEnv *env, jlong java_id, bool with_system);

/* Replaces each thread id with the bytes that it has allocated, or -1. False if the VM does not tell. */
bool jfrc_management_allocated_bytes(JNIEnv *env, jlong *threads, jsize count);

/* The output of a jcmd command, or NULL. */
jstring jfrc_management_run(JNIEnv *env, const char *command);

#endif
