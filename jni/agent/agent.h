/* The ways in. entry.c gives them the names that the JVM looks for. */
#ifndef JFRC_AGENT_AGENT_H
#define JFRC_AGENT_AGENT_H

#include <jni.h>
#include <stdio.h>

#include "attach/request.h"

/* -agentpath. Fails only for a bad option, which stops the VM. */
jint jfrc_agent_on_load(JavaVM *vm, const char *options);

/*
 * jcmd JVMTI.agent_load, which fails if jfrcore stands aside or the recording cannot start; or a client of
 * jvm_dtrace.h.
 */
jint jfrc_agent_on_attach(JavaVM *vm, const char *options);

/* System.loadLibrary. Returns the JNI version. */
jint jfrc_agent_on_load_library(JavaVM *vm);

/*
 * A client's command, for whichever recorder is under jdk.jfr; if none is yet, that is now ours. On failure
 * it sets the thread's last error.
 */
bool jfrc_agent_run_command(JNIEnv *env, const struct jfrc_recording_command *command,
                            const struct jfrc_options *options, FILE *out);

#endif
