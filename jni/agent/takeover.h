/*
 * Putting jfrcore under jdk.jfr, by rewriting jdk.jfr.internal.JVM as it loads. If that cannot be done,
 * one message says why and nothing is changed.
 */
#ifndef JFRC_AGENT_TAKEOVER_H
#define JFRC_AGENT_TAKEOVER_H

#include "jfr/runtime/process.h"
#include "jni/jdk/jvm.h"

/* Starts to watch classes load; calls `hook` when a VM that is starting can run Java. Once only. */
void jfrc_takeover_begin(const struct jfrc_jvm *jvm, const struct jfrc_controller *controller,
                         bool (*hook)(JNIEnv *env));

/* In the live phase: loads the class if nobody has. True if jdk.jfr now runs on jfrcore. Repeatable. */
bool jfrc_takeover_finish(const struct jfrc_jvm *jvm, JNIEnv *env);

/* Loads the class, and its module if need be. False if the JVM does not have them. */
bool jfrc_takeover_find_front_end(JNIEnv *env);

/* Once jfrc_takeover_finish() has given false. */
const char *jfrc_takeover_why_aside(void);

#endif
