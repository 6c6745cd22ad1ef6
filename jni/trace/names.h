/* The names of JVMTI's constants, and of what lives in the VM. */
#ifndef JFRC_TRACE_NAMES_H
#define JFRC_TRACE_NAMES_H

#include <jvmti.h>

#include "jni/trace/text.h"

/* Each list ends with a NULL name. */
struct jfrc_constant_name {
    jint value;
    const char *name;
};

extern const struct jfrc_constant_name jfrc_error_names[], jfrc_mode_names[], jfrc_filter_names[],
    jfrc_phase_names[], jfrc_verbose_names[], jfrc_location_format_names[], jfrc_timer_names[],
    jfrc_thread_state_names[], jfrc_class_status_names[];

/* NULL if it has none. */
const char *jfrc_trace_constant_name(const struct jfrc_constant_name *names, jint value);

void jfrc_trace_put_capabilities(struct jfrc_trace_text *text, const jvmtiCapabilities *capabilities);

/* A stay in the VM, through an environment that is not traced. `env` is NULL where there may be none. */
struct jfrc_trace_visit {
    jvmtiEnv *jvmti;
    JNIEnv *env;
};

/* The agent's local references and pending exception stay as they are. */
struct jfrc_trace_visit jfrc_trace_visit_begin(bool may_enter);
void jfrc_trace_visit_end(struct jfrc_trace_visit visit);

/* These put nothing and return false if the VM will not say. NULL `thread` is the calling one. */
bool jfrc_trace_put_thread(struct jfrc_trace_text *text, struct jfrc_trace_visit visit, jthread thread);
bool jfrc_trace_put_group(struct jfrc_trace_text *text, struct jfrc_trace_visit visit, jthreadGroup group);
bool jfrc_trace_put_class(struct jfrc_trace_text *text, struct jfrc_trace_visit visit, jclass class);
bool jfrc_trace_put_object(struct jfrc_trace_text *text, struct jfrc_trace_visit visit, jobject object);
bool jfrc_trace_put_method(struct jfrc_trace_text *text, struct jfrc_trace_visit visit, jmethodID method);
bool jfrc_trace_put_field(struct jfrc_trace_text *text, struct jfrc_trace_visit visit, jclass class,
                          jfieldID field);

#endif
