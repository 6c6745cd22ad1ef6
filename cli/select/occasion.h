/* When an event happened, and on which thread. */
#ifndef JFRC_CLI_OCCASION_H
#define JFRC_CLI_OCCASION_H

#include <jfrcore_reader.h>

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

/* When the chunk ends by its header, in ns since 1970. */
int64_t chunk_end_ns(const struct jfrc_chunk *chunk);

#endif
