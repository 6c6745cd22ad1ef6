/* Runs the front end's own diagnostic commands, as jcmd would. A failure is logged, and that is all. */
#ifndef JFRC_AGENT_COMMANDS_H
#define JFRC_AGENT_COMMANDS_H

#include "jfr/host/options.h"
#include "jni/jvm.h"

bool jfrc_command_configure(const struct jfrc_jvm *jvm, JNIEnv *env, const struct jfrc_options *options);
bool jfrc_command_start(const struct jfrc_jvm *jvm, JNIEnv *env, const struct jfrc_options *options);

#endif
