/*
 * Small JNI conveniences. Unless said, they accept NULL objects, give NULL or 0 on any failure, and
 * leave no exception pending: a mishap in the recorder must not surface in the application.
 */
#ifndef JFRC_JNI_JAVA_JAVA_H
#define JFRC_JNI_JAVA_JAVA_H

#include <jvmti.h>
#include <stdbool.h>

#include "jfr/constants/intern.h"

#define JFRC_JVM_CLASS "jdk/jfr/internal/JVM"
#define JFRC_EVENT_CLASS "jdk/jfr/Event"
#define JFRC_BASE_EVENT_CLASS "jdk/internal/event/Event" /* its superclass in java.base, after 11.0.1 */

enum {
    JFRC_ACC_PUBLIC = 0x1,
    JFRC_ACC_PRIVATE = 0x2,
    JFRC_ACC_STATIC = 0x8,
    JFRC_ACC_FINAL = 0x10,
    JFRC_ACC_SUPER = 0x20,
    JFRC_ACC_TRANSIENT = 0x80,
    JFRC_ACC_NATIVE = 0x100,
    JFRC_ACC_ABSTRACT = 0x400,
    JFRC_ACC_SYNTHETIC = 0x1000,
};

/* Clears a pending exception, and says whether there was one. */
bool jfrc_java_failed(JNIEnv *env);

/* Around calls that are made while the application's own exception may be pending. */
jthrowable jfrc_java_set_exception_aside(JNIEnv *env);
void jfrc_java_put_exception_back(JNIEnv *env, jthrowable exception);

/* Makes room for local references. If true, end with PopLocalFrame. */
bool jfrc_java_push_frame(JNIEnv *env, jint capacity);

/* Owns up to local references that a JVMTI function has just made, or -Xcheck:jni complains of them. */
void jfrc_java_count_references(JNIEnv *env, jint count);

/* Loads a class by its internal name without initialising it. NULL `loader` is the boot loader. */
jclass jfrc_java_load(JNIEnv *env, const char *name, jobject loader);

static inline jclass jfrc_java_class(JNIEnv *env, const char *name)
{
    return jfrc_java_load(env, name, NULL);
}

/* False if that fails. It waits for another thread that is at it. */
bool jfrc_java_initialise(JNIEnv *env, jclass class);

/* These initialise the class. */
jfieldID jfrc_java_field(JNIEnv *env, jclass class, const char *name, const char *descriptor);
jobject jfrc_java_get_static(JNIEnv *env, jclass class, const char *name, const char *descriptor);
jobject jfrc_java_new(JNIEnv *env, const char *class_name, const char *descriptor, ...);

jobject jfrc_java_get(JNIEnv *env, jobject object, const char *name, const char *descriptor);

/* For methods that return an object, a boolean or nothing. */
jvalue jfrc_java_call(JNIEnv *env, jobject object, const char *name, const char *descriptor, ...);

/* These two leave an exception pending. */
jobject jfrc_java_call_static(JNIEnv *env, const char *class_name, const char *name, const char *descriptor,
                              ...);
void jfrc_java_throw(JNIEnv *env, const char *class_name, const char *message);

/* Turns the VM's modified UTF-8 into the standard form, which is never longer. */
struct jfrc_text jfrc_java_text_in_place(char *modified_utf8);

/* Standard UTF-8, NUL-terminated. Free it with jfrc_text_free(). */
struct jfrc_text jfrc_java_text(JNIEnv *env, jstring string);
void jfrc_text_free(struct jfrc_text text);

/* From standard UTF-8. */
jstring jfrc_java_string(JNIEnv *env, const char *utf8);

/* The same two for a file's name, which has the locale's encoding. One that has not is logged. */
struct jfrc_text jfrc_java_path(JNIEnv *env, jstring string);
jstring jfrc_java_path_string(JNIEnv *env, const char *path);

bool jfrc_java_bind(JNIEnv *env, jclass class, const JNINativeMethod *natives, jint count);

/* A JNINativeMethod from constant strings. */
#define jfrc_java_native(name, descriptor, function) \
    ((JNINativeMethod){(char *)(uintptr_t)(name), (char *)(uintptr_t)(descriptor), (void *)(function)})

/* Frees what a JVMTI function allocated. */
static inline void jfrc_jvmti_free(jvmtiEnv *jvmti, void *memory)
{
    (*jvmti)->Deallocate(jvmti, memory);
}

#endif
