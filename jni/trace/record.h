/* Calls and events as timed events in the recording. */
#ifndef JFRC_TRACE_RECORD_H
#define JFRC_TRACE_RECORD_H

#include "jni/jdk/jvm.h"
#include "jni/trace/call.h"

/* Once, before the first of the other. If it fails, that is logged, and nothing will be recorded. */
void jfrc_trace_prepare_recording(const struct jfrc_jvm *jvm);

/* The event ends now. `error` may be NULL. Calls no JNI or JVMTI function unless it `may_enter` the VM. */
void jfrc_trace_record(const struct jfrc_trace_report *report, bool is_event, const char *error,
                       bool may_enter);

#endif
