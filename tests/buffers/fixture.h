/* A region and a pool for each test, with events of the tests' own simple format. */
#ifndef JFRC_TESTS_BUFFERS_FIXTURE_H
#define JFRC_TESTS_BUFFERS_FIXTURE_H

#include <criterion/criterion.h>

#include "buffers/pool.h"
#include "buffers/writer.h"

enum {
    THREAD_BYTES = 1024,
    MEMORY_BYTES = 64 << 10,
    MAX_WRITERS = 8,
};

extern struct jfrc_region *region;
extern struct jfrc_pool *pool;

void set_up(void);
void tear_down(void);

/* Every event starts with this, and goes on with bytes that are made from its number. */
struct event {
    uint32_t bytes;
    uint32_t writer;
    uint32_t number;
};

/* Writes the head, then asks for the rest, as Java does. Returns the event's end, not yet committed. */
const uint8_t *build_event(struct jfrc_writer *writer, struct event event);
void commit_event(struct jfrc_writer *writer, struct event event);

/* Starts zeroed. */
struct tally {
    uint64_t count, bytes;
    uint32_t first[MAX_WRITERS], next[MAX_WRITERS];
    uint64_t gaps;
};

/* Checks that the events are whole, and that each writer's numbers rise. */
void count_events(struct tally *tally, const uint8_t *events, size_t size);

/* Counts all that is queued. */
void drain(struct tally *tally);

#endif
