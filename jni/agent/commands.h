/*
 * Runs the front end's own diagnostic commands, as jcmd would. For a client, what they print goes to `out`,
 * and a failure sets the thread's last error. With NULL `out` a failure is logged, and that is all.
 */
#ifndef JFRC_AGENT_COMMANDS_H
#define JFRC_AGENT_COMMANDS_H

#include <stdio.h>

#include "attach/request.h"
#include "jni/jdk/jvm.h"

bool jfrc_command_configure(const struct jfrc_jvm *jvm, JNIEnv *env, const struct jfrc_options *options,
                            FILE *out);
bool jfrc_command_run(const struct jfrc_jvm *jvm, JNIEnv *env, const struct jfrc_recording_command *command,
                      const struct jfrc_options *options, FILE *out);

/* What the agent's options ask for: to configure, and to start. Failures are logged. */
bool jfrc_command_run_options(const struct jfrc_jvm *jvm, JNIEnv *env, const struct jfrc_options *options);

/* While the calling thread runs options that were a Java string. Else a file's name is the system's bytes. */
extern _Thread_local bool jfrc_command_has_utf8_names;

#endif
