/* The VM's own events, as the rest of the library sees them. */
#ifndef JFRC_EVENTS_EVENTS_H
#define JFRC_EVENTS_EVENTS_H

#include <jni.h>
#include <jvmti.h>

#include "jfr/runtime/options.h"
#include "jni/jdk/jvm.h"

/* Acts on the options that concern the VM's events. */
void jfrc_events_take_options(const struct jfrc_options *options);

/* As the front end creates the recorder: decides where the VM's events come from. */
void jfrc_events_choose_source(const struct jfrc_jvm *jvm, JNIEnv *env);

/* Around recording. */
void jfrc_events_begin(JNIEnv *env);
void jfrc_events_end(JNIEnv *env);

/* After a type was enabled or disabled. */
void jfrc_events_follow_settings(JNIEnv *env);

/* Before a flush: takes what HotSpot's recorder has. */
void jfrc_events_flush(JNIEnv *env);

/* Before a chunk ends: writes what has happened but is not yet an event. */
void jfrc_events_end_chunk(JNIEnv *env);

/* Likewise, if no shutdown hook has ended the recording. It waits six seconds at most. */
void jfrc_events_on_vm_death(JNIEnv *env);

/* For every platform thread, on itself. */
void jfrc_events_on_thread_start(JNIEnv *env, jthread thread);
void jfrc_events_on_thread_end(JNIEnv *env, jthread thread);

#endif
