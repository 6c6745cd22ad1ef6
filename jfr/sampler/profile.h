/* The profiler of the whole process, and its thread, jfrcore-sampler. Any thread may call these. */
#ifndef JFRC_SAMPLER_PROFILE_H
#define JFRC_SAMPLER_PROFILE_H

#include "jfr/sampler/host.h"

/* 0 is off. */
struct jfrc_intervals {
    uint64_t cpu_ns, wall_ns;
};

/* Logs what is wrong with them, if anything is. */
bool jfrc_profile_check(struct jfrc_intervals intervals);

/* Declares the event types that they need, which a JVM must know before it records. */
void jfrc_profile_declare(struct jfrc_intervals intervals);

/* Inside a recording: starts, changes or, with zeros, stops the profiler. It does so in a moment. */
void jfrc_profile_set(const struct jfrc_profile_host *host, struct jfrc_intervals intervals);

/*
 * Waits until that has happened, but not for long. With `ends_chunk`, all samples so far are written too, and
 * the events that each chunk has. False if it has given up.
 */
bool jfrc_profile_catch_up(bool ends_chunk);

/* The application's, at the last look. For the sampling thread. */
size_t jfrc_profile_thread_count(void);

#endif
