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
    struct processes processes;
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

#endif
