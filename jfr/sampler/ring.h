/*
 * Samples on their way from signal handlers to the sampling thread.
 *
 * A handler takes a free slot, fills it and marks it ready; the sampling thread frees it. Nobody waits:
 * without a slot the sample is counted as lost. The memory stays for good, since a signal may be on its way.
 */
#ifndef JFRC_SAMPLER_RING_H
#define JFRC_SAMPLER_RING_H

#include <sys/types.h>

#include "os/unwind/unwind.h"

struct jfrc_sample {
    pid_t thread;
    uint32_t count; /* of intervals */
    uint64_t ticks;
    char name[16];      /* the thread's */
    bool awaits_frames; /* of hosted.h */
    void *own;          /* room for the runtime's own stack, or NULL */
    struct jfrc_unwound native;
};

/* Repeatable, but the room for a runtime's stack never grows: returns what it is, or -1 without memory. */
ptrdiff_t jfrc_ring_create(size_t own_bytes);

/* These two are signal-safe. The second says whether it is time to empty the ring. */
struct jfrc_sample *jfrc_ring_reserve(void);
bool jfrc_ring_publish(struct jfrc_sample *sample);

/*
 * Gives `sink` the samples that are ready at the start, the oldest first, after calling `prepare`. Returns
 * how many were lost since the last time.
 */
uint64_t jfrc_ring_drain(void (*prepare)(void), void (*sink)(const struct jfrc_sample *sample));

#endif
