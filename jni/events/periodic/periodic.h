/* The periodic events: about the VM, the process and the machine. */
#ifndef JFRC_JNI_EVENTS_PERIODIC_PERIODIC_H
#define JFRC_JNI_EVENTS_PERIODIC_PERIODIC_H

#include <jni.h>

#include "jfr/runtime/options.h"

/* Is it one that we write ourselves? */
bool jfrc_periodic_is_ours(int64_t type_id);

/* Writes the events of that type, if it is on. Says whether there were any. */
bool jfrc_periodic_emit(JNIEnv *env, int64_t type_id, uint64_t ticks);

/* Acts on the option secrets. If it is wrong, logs why and returns false. */
bool jfrc_periodic_take_options(const struct jfrc_options *options);

#endif
