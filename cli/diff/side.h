/* All that diff knows of one of its two inputs. */
#ifndef JFRC_CLI_DIFF_SIDE_H
#define JFRC_CLI_DIFF_SIDE_H

#include "profile/profile.h"

enum side_profile {
    SIDE_SAMPLES,
    SIDE_ALLOCATION_SAMPLES,
    SIDE_NEW_BUFFERS, /* these two stand in where a JDK has no allocation samples */
    SIDE_OUTSIDE_BUFFERS,
    SIDE_PROFILE_COUNT,
};

/* The counters of a kind of event with a duration. All are doubles. */
enum {
    DURATION_COUNT,
    DURATION_SUM_NS,
    DURATION_SQUARES,
};

struct side {
    struct profile profiles[SIDE_PROFILE_COUNT];
    struct tally durations; /* by type and group, as text for a terminal */
    struct buffer times;    /* of each chunk, its selected start and end */
    double seconds;         /* that any chunk covers */
};

/* `query` is for the samples, and its selection for all. Returns as read_selected() does. */
int side_read(struct side *side, const struct sample_query *query, char *path);
void side_free(struct side *side);

#endif
