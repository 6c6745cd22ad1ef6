/* Arguments as text. */
#ifndef JFRC_TRACE_VALUES_H
#define JFRC_TRACE_VALUES_H

#include "jni/trace/names.h"

/* The forms that a value is shown in, each with its C type. */
/* clang-format off */
#define JFRC_TRACE_FORMS(SAME, AS) \
    SAME(char) SAME(jboolean) SAME(jint) SAME(jlong) SAME(jlocation) SAME(jfloat) SAME(jdouble) SAME(jvalue) \
    SAME(jobject) SAME(jclass) SAME(jthread) SAME(jthreadGroup) SAME(jmethodID) SAME(jfieldID) \
    SAME(jvmtiError) SAME(jvmtiEvent) SAME(jvmtiEventMode) SAME(jvmtiHeapObjectFilter) SAME(jvmtiPhase) \
    SAME(jvmtiVerboseFlag) SAME(jvmtiJlocationFormat) SAME(jvmtiTimerKind) \
    AS(hidden, void *) AS(address, const void *) AS(text, const char *) AS(string, char *) \
    AS(byte, unsigned char) AS(bits, jint) AS(thread_state, jint) AS(class_status, jint) \
    /* The structures, from here on. */ \
    SAME(jvmtiCapabilities) SAME(jvmtiEventCallbacks) SAME(jvmtiThreadInfo) SAME(jvmtiThreadGroupInfo) \
    SAME(jvmtiMonitorUsage) SAME(jvmtiMonitorStackDepthInfo) SAME(jvmtiFrameInfo) SAME(jvmtiStackInfo) \
    SAME(jvmtiLineNumberEntry) SAME(jvmtiLocalVariableEntry) SAME(jvmtiClassDefinition) SAME(jvmtiTimerInfo) \
    SAME(jvmtiExtensionFunctionInfo) SAME(jvmtiExtensionEventInfo)

#define JFRC_FORM_NAME(form, ...) JFRC_FORM_##form,
#define JFRC_FORM_TYPE(form, type) typedef type jfrc_form_##form;
#define JFRC_FORM_SAME_TYPE(form) JFRC_FORM_TYPE(form, form)
/* clang-format on */

enum jfrc_trace_form {
    JFRC_TRACE_FORMS(JFRC_FORM_NAME, JFRC_FORM_NAME)
};

JFRC_TRACE_FORMS(JFRC_FORM_SAME_TYPE, JFRC_FORM_TYPE)

/* A list of these ends with a NULL name. */
struct jfrc_trace_argument {
    const char *name;
    const void *place; /* of the parameter */
    const jint *count; /* of a list's items, or of the bytes of jvmtiEventCallbacks */
    enum jfrc_trace_form form;
    unsigned char depth; /* how many pointers lie between the parameter and the value */
    bool is_output;
    bool is_list;
};

/* Puts "name=value, ..." for the inputs or the outputs. `in_detail` opens lists and structures. */
void jfrc_trace_put_arguments(struct jfrc_trace_text *text, struct jfrc_trace_visit visit,
                              const struct jfrc_trace_argument *arguments, bool outputs, bool in_detail);

#endif
