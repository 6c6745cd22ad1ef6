/* Stack filters: lists of methods whose frames are left out. */
#ifndef JFRC_STACKS_FILTERS_H
#define JFRC_STACKS_FILTERS_H

#include "jni/jdk/jvm.h"

enum {
    JFRC_NO_FILTER = -1
};

/* Returns its id, or JFRC_NO_FILTER. */
int64_t jfrc_stack_filter_add(JNIEnv *env, jobjectArray classes, jobjectArray methods);
void jfrc_stack_filter_remove(int64_t filter_id);

/* `method` must be on the caller's stack. */
bool jfrc_stack_filter_matches(const struct jfrc_jvm *jvm, JNIEnv *env, int64_t filter_id, jmethodID method);

#endif
