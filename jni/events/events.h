#ifndef JFRC_EVENTS_EVENTS_H
#define JFRC_EVENTS_EVENTS_H

#include "jfr/host/options.h"
#include "jni/jvm.h"

/* Acts on the options that concern the VM's events. If one is wrong, logs why and returns false. */
bool jfrc_events_take_options(const struct jfrc_jvm *jvm, const struct jfrc_options *options);

#endif
