/* Makes one compressed file of a box, or of its newest part. For a job of os/private_file.h. */
#ifndef JFRC_BLACKBOX_SAVING_H
#define JFRC_BLACKBOX_SAVING_H

#include "jfr/blackbox/life.h"
#include "jfr/blackbox/snapshot.h"

struct jfrc_saving {
    const char *box_path; /* the caller is its process, or has claimed it */
    const struct jfrc_snapshot *snapshot;
    const char *path;
    uint64_t since_ns;            /* events that ended earlier are left out */
    uint64_t most_bytes;          /* and so are the oldest, until the file has this size */
    bool is_guess;                /* the life's start is to be taken from the chunks */
    struct jfrc_life_record life; /* gets the last event, and what is missing */
};

/*
 * The file appears whole or not at all. Returns 0 or an errno, which is ENODATA if there is no chunk to
 * write.
 */
int jfrc_save(struct jfrc_saving *saving);

/* Gives `life` the time of its last event, and its start if that `is_guess`. Says if it has any chunk. */
bool jfrc_find_times(const char *box_path, const struct jfrc_snapshot *snapshot, bool is_guess,
                     struct jfrc_life_record *life);

#endif
