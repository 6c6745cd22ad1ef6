/* The recording of a program that `jfrc record` has started. The preloaded library tells what the program
 * does. */
#ifndef JFRC_SAMPLER_LAUNCH_H
#define JFRC_SAMPLER_LAUNCH_H

#include "jfrcore_launch.h"

/* The program has declared an event type, so a recording that is waiting to start must not. */
void jfrc_launch_hurry(void);

/*
 * The program's own jfrc_start() and jfrc_stop() share that recording, and its path gets a dump. Each returns
 * false if there is no such recording, and else sets `*status`.
 */
bool jfrc_launch_join(const char *path, enum jfrc_status *status);
bool jfrc_launch_leave(enum jfrc_status *status);

#endif
