/* The recording of a program that `jfrc record` has started. The preloaded library tells what the program
 * does. */
#ifndef JFRC_SAMPLER_LAUNCH_H
#define JFRC_SAMPLER_LAUNCH_H

#include "jfrcore_launch.h"

/* The program has declared an event type, so a recording that is waiting to start must not. */
void jfrc_launch_hurry(void);

/*
 * False too in a JVM, and in a call that has interrupted the library. `hurries` starts one that waits;
 * without it, that counts too.
 */
bool jfrc_launch_has_recording(bool hurries);

#endif
