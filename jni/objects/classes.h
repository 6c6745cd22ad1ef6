/*
 * Classes as constants, with their loaders, packages and modules. All is read when a class is first
 * met, so nothing needs doing when it is unloaded. Call inside an open event (jfr/constants/store.h).
 */
#ifndef JFRC_OBJECTS_CLASSES_H
#define JFRC_OBJECTS_CLASSES_H

#include "jfr/constants/value.h"
#include "jni/jdk/jvm.h"

/* The first word of a query in the cache of names. */
enum jfrc_name_query {
    JFRC_QUERY_OBJECT,
    JFRC_QUERY_METHOD,
    JFRC_QUERY_FRAME,
    JFRC_QUERY_FILTER,
};

/* Also for primitives and arrays. 0 for NULL and on failure. */
jfrc_ref jfrc_class_ref(const struct jfrc_jvm *jvm, JNIEnv *env, jclass class);

/* NULL is the boot loader. */
jfrc_ref jfrc_loader_ref(const struct jfrc_jvm *jvm, JNIEnv *env, jobject loader);

/* The name as the VM spells it, such as java/lang/String, in modified UTF-8. Free with jfrc_jvmti_free(). */
char *jfrc_class_name(const struct jfrc_jvm *jvm, jclass class);

/* The symbol for text from the VM, which is overwritten. 0 for NULL. */
jfrc_ref jfrc_symbol_ref(const struct jfrc_jvm *jvm, char *modified_utf8);

/* Is it, or does it descend from, jdk.jfr.Event or its twin in java.base? */
bool jfrc_class_is_event(const struct jfrc_jvm *jvm, JNIEnv *env, jclass class);

/* Likewise for one class, by its internal name. */
bool jfrc_class_descends_from(const struct jfrc_jvm *jvm, JNIEnv *env, jclass class, const char *ancestor);

#endif
