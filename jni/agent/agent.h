/* The ways in. entry.c gives them the names that the JVM looks for. */
#ifndef JFRC_AGENT_AGENT_H
#define JFRC_AGENT_AGENT_H

#include <jni.h>

/* -agentpath. Fails only for a bad option, which stops the VM. */
jint jfrc_agent_on_load(JavaVM *vm, const char *options);

/*
 * jcmd JVMTI.agent_load, which fails if the recording cannot start, or if jfrcore stands aside and was asked
 * for none; or a client of jvm_dtrace.h.
 */
jint jfrc_agent_on_attach(JavaVM *vm, const char *options);

/* System.loadLibrary. Returns the JNI version. */
jint jfrc_agent_on_load_library(JavaVM *vm);

#endif
