/* When an event happened, and on which thread. */
#ifndef JFRC_CLI_OCCASION_H
#define JFRC_CLI_OCCASION_H

#include <jfrcore_reader.h>

#include "support/tally.h"

enum {
    LAYOUT_SLOTS = 256,
    THREAD_OS_BITS = 23, /* Linux's ids have 22 */
};

/* In ticks. Both ends belong to it. */
struct interval {
    int64_t start;
    int64_t end;
};

/* Reads the events of one chunk. Starts zeroed but for the clock. */
struct occasions {
    struct jfrc_clock clock;
    struct layout {
        const struct jfrc_type *type;
        const char *thread_field;
        bool has_duration;
        bool is_duration_ticks;
    } layouts[LAYOUT_SLOTS];
};

struct interval event_interval(struct occasions *occasions, struct jfrc_value event);

/* The thread that a sample was taken of, or else the one that wrote the event, or that it is about. */
struct jfrc_value event_thread(struct occasions *occasions, struct jfrc_value event);

/*
 * The same for a thread in every chunk of its process, whoever wrote them, and 0 if it is unknown. The low
 * THREAD_OS_BITS are its id in the system, or 0 where the writer did not know it; the rest is never 0.
 */
uint64_t thread_identity(struct jfrc_value thread);

/* Since 1970, rounded as the JDK does. */
int64_t ticks_to_time(const struct jfrc_clock *clock, int64_t ticks);

/* True if the two count the same ticks, as the chunks of one process do. */
bool is_same_clock(const struct jfrc_clock *a, const struct jfrc_clock *b);

/* True if a chunk with the clock `next` can follow, in one process, one with `clock` that ended then. */
bool continues_process(const struct jfrc_clock *clock, int64_t end_ns, const struct jfrc_clock *next);

/* When the chunk ends by its header, in ns since 1970. */
int64_t chunk_end_ns(const struct jfrc_chunk *chunk);

/*
 * Tells which chunks are of one process, since processes number their threads alike. One file is taken for
 * one, as a profiler may add chunks with a clock of its own; so are files that continue each other.
 * Starts zeroed.
 */
struct processes {
    struct tally chunks; /* by struct jfrc_clock; counter 0 is the process */
    uint32_t count;
    /* Of the chunk before. */
    struct buffer name;
    struct jfrc_clock clock;
    int64_t end_ns;
    uint32_t process;
};

/* For each chunk in the input's order. Processes count from 1. */
uint32_t processes_note(struct processes *processes, const char *name, const struct jfrc_chunk *chunk);

/* 0 for a chunk that was not noted. */
uint32_t processes_find(const struct processes *processes, const struct jfrc_chunk *chunk);
void processes_free(struct processes *processes);

#endif
