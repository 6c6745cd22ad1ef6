/* Puts the gate of gate.h before the ways into jdk.jfr, by rewriting its classes as they load, and before
 * exit(). */
#ifndef JFRC_AGENT_ENTRANCES_H
#define JFRC_AGENT_ENTRANCES_H

#include "jni/jdk/jvm.h"

/* Returns what stands in the way, or NULL. Once only. */
const char *jfrc_entrances_guard(const struct jfrc_jvm *jvm, JNIEnv *env);

/* Once the gate is open: rewrites no more, and registers the event classes that could not wait. */
void jfrc_entrances_release(JNIEnv *env);

#endif
