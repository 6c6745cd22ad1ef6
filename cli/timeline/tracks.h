/* The rows of a timeline. A viewer can stack a row's slices only if they nest. */
#ifndef JFRC_CLI_TIMELINE_TRACKS_H
#define JFRC_CLI_TIMELINE_TRACKS_H

#include <stdbool.h>

#include "support/tally.h"

struct track {
    uint32_t id;          /* 0 until the caller gives it one */
    struct buffer slices; /* the outermost so far, in the order of time */
};

/* Starts zeroed. */
struct tracks {
    struct tally keys;
    struct buffer items;
};

/* Makes it if it is new. Valid until the next call. */
struct track *tracks_get(struct tracks *tracks, uint32_t process, uint64_t key);
void tracks_free(struct tracks *tracks);

/* Slices come in the order of their ends. False, and not added, if this one is not known to nest. */
bool track_add(struct track *track, int64_t start_ns, int64_t end_ns);

#endif
