#ifndef JFRC_TRACE_TRACE_H
#define JFRC_TRACE_TRACE_H

#include "jfr/runtime/options.h"
#include "jni/jdk/jvm.h"

/* Acts on the option jvmtitrace. If it is wrong, logs why and returns false. */
bool jfrc_trace_take_options(const struct jfrc_jvm *jvm, const struct jfrc_options *options);

#endif
