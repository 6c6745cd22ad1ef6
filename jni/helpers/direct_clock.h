/*
 * Lets compiled Java read our clock with a plain call. A JNI call costs about as much again as the reading,
 * for it leaves the VM and fences on the way back.
 *
 * It is what java.lang.foreign calls a critical downcall, made from that package's parts so that it needs no
 * preview flag or permission. Making it takes some 15 ms, so only a program that is busy with events gets it.
 */
#ifndef JFRC_HELPERS_DIRECT_CLOCK_H
#define JFRC_HELPERS_DIRECT_CLOCK_H

#include "jni/jvm.h"

/* Call when Java has filled a buffer. The work is done once, on a thread of its own. */
void jfrc_direct_clock_note_demand(const struct jfrc_jvm *jvm);

#endif
