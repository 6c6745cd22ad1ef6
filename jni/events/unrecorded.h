/*
 * One warning for each type that is asked for by name, and that nothing can record.
 *
 * The natives are not told where a setting comes from. A type counts as not named if many such types are on,
 * and one of the JDK's own .jfc files switches it on.
 */
#ifndef JFRC_JNI_EVENTS_UNRECORDED_H
#define JFRC_JNI_EVENTS_UNRECORDED_H

#include "jni/jdk/jvm.h"

/* Once the front end has sent a whole batch of settings. */
void jfrc_warn_of_unrecorded(const struct jfrc_jvm *jvm, bool (*is_recorded)(int64_t type_id));

#endif
