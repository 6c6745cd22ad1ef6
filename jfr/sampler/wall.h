/*
 * Wall-clock samples, for which no thread is ever sent a signal. All is the sampling thread's.
 *
 * A blocked thread's stack is walked from outside, once: while its CPU clock stands still, it is where it
 * was. A running thread's intervals go to the stack of its next CPU sample. Each beat deals with a bounded
 * number of threads, in turn, and an event says how many intervals it stands for.
 */
#ifndef JFRC_SAMPLER_WALL_H
#define JFRC_SAMPLER_WALL_H

#include "jfr/sampler/task_list.h"

/* Declares jfrcore.WallSample. Repeatable, on any thread. */
void jfrc_wall_declare(void);

/* With an interval of 0, the rest does nothing. False when out of memory. */
bool jfrc_wall_open(const struct jfrc_profile_host *host, uint64_t interval_ns, size_t own_bytes);
void jfrc_wall_close(void);

/* Takes the samples of an interval, and returns when the next are. */
uint64_t jfrc_wall_beat(uint64_t now_ns);

/* The thread has had a CPU sample with that stack. */
void jfrc_wall_note_running(struct jfrc_listed_thread *thread, jfrc_ref stack);

/* Writes the intervals that have waited for a second, or all. */
void jfrc_wall_settle(bool settles_all);
void jfrc_wall_end_thread(struct jfrc_listed_thread *thread);

#endif
