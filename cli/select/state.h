/* What a selection holds. */
#ifndef JFRC_CLI_SELECT_STATE_H
#define JFRC_CLI_SELECT_STATE_H

#include <pthread.h>

#include "select/fields.h"
#include "select/patterns.h"
#include "select/spans.h"
#include "support/tally.h"

struct selection {
    unsigned parts; /* a bit for each that was set */
    struct moment from;
    struct moment to;
    struct buffer threads; /* of char *, globs */
    struct patterns events;
    struct patterns subject;
    struct patterns during;
    char *categories;
    struct reference by;

    /* From the survey. */
    int64_t from_ns;
    int64_t to_ns;
    struct tally processes; /* by a chunk's struct jfrc_clock; counter 0 numbers its process */
    struct spans *during_spans;
    struct spans *by_spans; /* a label is 1 more than an index in `groups`, or 0 for no value */
    struct tally groups;

    /* Of the chunks that were glanced at, which is done by one thread at a time. */
    int64_t start_ns;
    int64_t end_ns;
    bool has_open_end;

    pthread_mutex_t lock; /* guards the doubts and what follows, and the tallies while the survey runs */
    bool has_doubts;
    bool has_checked;
    bool has_type; /* one that is wanted; only looked for with categories */
};

/* The number that the survey gave to the chunk's process, or 0 if it has not met the chunk. */
static inline uint32_t process_of(const struct selection *selection, const struct jfrc_chunk *chunk)
{
    const struct jfrc_clock *clock = &jfrc_chunk_info(chunk)->clock;
    const struct tally_entry *entry = tally_find(&selection->processes, clock, sizeof *clock);
    return entry ? (uint32_t)entry->counts[0] : 0;
}

#endif
