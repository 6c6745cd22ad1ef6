/* The VM's own events, as the rest of the library sees them. */
#ifndef JFRC_EVENTS_EVENTS_H
#define JFRC_EVENTS_EVENTS_H

#include <jni.h>
#include <jvmti.h>

#include "jfr/runtime/options.h"

/* Acts on the options that concern the VM's events. */
void jfrc_events_take_options(const struct jfrc_options *options);

/* Around recording. */
void jfrc_events_begin(JNIEnv *env);
void jfrc_events_end(JNIEnv *env);

/* After a type was enabled or disabled. */
void jfrc_events_follow_settings(JNIEnv *env);

/* Before a chunk ends: writes what has happened but is not yet an event. */
void jfrc_events_catch_up(JNIEnv *env);

/* For every platform thread, on itself. */
void jfrc_events_on_thread_start(JNIEnv *env, jthread thread);
void jfrc_events_on_thread_end(JNIEnv *env, jthread thread);

#endif
