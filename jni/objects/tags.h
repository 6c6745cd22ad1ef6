/* What the recorder notes about a Java object, in its JVMTI tag. It goes when the object does. */
#ifndef JFRC_OBJECTS_TAGS_H
#define JFRC_OBJECTS_TAGS_H

#include "jni/jdk/jvm.h"

enum jfrc_mark {
    JFRC_MARK_EXCLUDED = 1,      /* a thread */
    JFRC_MARK_EXAMINED = 2,      /* a class that was considered for the list of event classes */
    JFRC_MARK_RETRANSFORMED = 4, /* a class that the front end has instrumented */
};

/* A number that no other object has had or will have. 0 for NULL, or if the VM is going down. */
uint64_t jfrc_object_serial(const struct jfrc_jvm *jvm, jobject object);

/* Likewise, but counted apart and so smaller. */
uint32_t jfrc_class_ordinal(const struct jfrc_jvm *jvm, jclass class);

bool jfrc_object_has_mark(const struct jfrc_jvm *jvm, jobject object, enum jfrc_mark mark);

/* Returns whether that changed anything. */
bool jfrc_object_set_mark(const struct jfrc_jvm *jvm, jobject object, enum jfrc_mark mark, bool on);

#endif
