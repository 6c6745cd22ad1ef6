#ifndef JFRC_TRACE_INTERPOSE_H
#define JFRC_TRACE_INTERPOSE_H

#include "jni/jdk/jvm.h"

/* Once. From now on, each JVMTI environment that is made outside this library has our function table. */
void jfrc_trace_interpose(const struct jfrc_jvm *jvm);

#endif
