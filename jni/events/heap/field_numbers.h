/*
 * JVMTI's heap walk names a field by a number: first come the fields of all the interfaces that its class
 * has, then those of each class from Object down. Both calls take room for their own local references.
 */
#ifndef JFRC_JNI_EVENTS_HEAP_FIELD_NUMBERS_H
#define JFRC_JNI_EVENTS_HEAP_FIELD_NUMBERS_H

#include <jvmti.h>

/* The number of the first field that is not an interface's. */
jint jfrc_first_field_number(jvmtiEnv *jvmti, JNIEnv *env, jclass class);

/* NULL if there is no such field. Free it with jfrc_jvmti_free(). */
char *jfrc_field_name_by_number(jvmtiEnv *jvmti, JNIEnv *env, jclass class, jint number, jint *modifiers);

#endif
