/* The ends of a process that do not go through exit(). All but the first are signal-safe. */
#ifndef JFRC_PRELOAD_ENDS_H
#define JFRC_PRELOAD_ENDS_H

#include <stdint.h>

#pragma GCC visibility push(hidden)

void watch_exits(void);

/*
 * Writes the file of a process that dies of that signal, or of _exit() for 0. Leaves all signals blocked, or
 * a handler or a timer could still change the status.
 */
void end_recording(int number);

/* Does not return while another thread is about to end the process. */
void await_death(void);

/* In the kernel's form, which has the C library's own signals too. Returns the old one. */
uint64_t swap_mask(uint64_t blocked);

#pragma GCC visibility pop

#endif
