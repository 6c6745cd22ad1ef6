/* The option `background`: the recording starts on a thread of ours, beside the application's main(). */
#ifndef JFRC_AGENT_BACKGROUND_H
#define JFRC_AGENT_BACKGROUND_H

#include "jfr/runtime/options.h"
#include "jni/jdk/jvm.h"

void jfrc_background_take_options(const struct jfrc_jvm *jvm, const struct jfrc_options *options);

/*
 * At VMInit, after the takeover: has that thread run the options that wait. False if it is not wanted or
 * cannot be done, and then that is the caller's job.
 */
bool jfrc_background_start(const struct jfrc_jvm *jvm, JNIEnv *env);

/* To be called as a list of options is run. Until then, the application could take them for its own. */
void jfrc_background_note_options_taken(void);

#endif
