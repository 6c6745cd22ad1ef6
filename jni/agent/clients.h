/* The JVM's end of attach/wire.h: a thread for each client, which ends with its connection. */
#ifndef JFRC_JNI_AGENT_CLIENTS_H
#define JFRC_JNI_AGENT_CLIENTS_H

#include <jni.h>
#include <stdio.h>

#include "attach/request.h"

/*
 * A client's command, for whichever recorder is under jdk.jfr; if none is yet, that is now ours. On failure
 * it sets the thread's last error.
 */
typedef bool jfrc_command_fn(JNIEnv *env, const struct jfrc_recording_command *command,
                             const struct jfrc_options *options, FILE *out);

/* False if the client cannot be told anything; then the log says why, unless it has gone. */
bool jfrc_clients_connect(JavaVM *vm, const char *socket_path, jfrc_command_fn *run_command);

#endif
