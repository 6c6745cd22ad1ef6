/* The values of one field, and their figures. */
#ifndef JFRC_CLI_STATS_SERIES_H
#define JFRC_CLI_STATS_SERIES_H

#include "select/literals.h"
#include "support/buffer.h"

enum {
    PERCENTILE_COUNT = 4,
    FIGURE_COUNT = PERCENTILE_COUNT + 4, /* with the sum, mean, least and most */
};

/* Starts zeroed. */
struct series {
    uint64_t event_count;
    struct buffer values; /* of double; fewer than the events, where some have none */
    long double sum;
    long double least;
    long double most;
    enum dimension dimension;
};

void series_add(struct series *series, const struct series *more);

const char *figure_name(size_t index);

/* A percentile is the least value that so many do not exceed. False if there are no values. */
bool series_figures(struct series *series, long double figures[FIGURE_COUNT]);

#endif
