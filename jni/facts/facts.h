/* The periodic events: facts about the VM, the process and the machine, for jfr_emit_event(). */
#ifndef JFRC_FACTS_FACTS_H
#define JFRC_FACTS_FACTS_H

#include <jvmti.h>

#include "jfr/host/options.h"

/* Acts on the option secrets. If it is wrong, logs why and returns false. */
bool jfrc_facts_take_options(const struct jfrc_options *options);

/* Writes the last ThreadCPULoad of the calling platform thread, `thread`, if that type is on. */
void jfrc_facts_on_thread_end(JNIEnv *env, jthread thread);

#endif
