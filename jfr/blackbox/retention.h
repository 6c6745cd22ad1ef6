/* How a folder's bound is shared out, and what gives way first. docs/blackbox.md has the rules. No I/O. */
#ifndef JFRC_BLACKBOX_RETENTION_H
#define JFRC_BLACKBOX_RETENTION_H

#include "jfr/blackbox/folder.h"

enum {
    JFRC_MAX_RECORDINGS = 256,
    JFRC_MAX_NOTES = 64,
};

struct jfrc_shares {
    uint64_t bound_bytes;                /* of all */
    uint64_t repository_bytes;           /* of each running process's chunks */
    uint64_t saved_bytes;                /* of all that is dead or saved */
    uint64_t packed_bytes, window_bytes; /* of one such file */
};

/* `asked_bytes` is 0 for the default. `new_box_bytes` is for a process that is about to join, or 0. */
struct jfrc_shares jfrc_shares_of(const struct jfrc_folder *folder, uint64_t asked_bytes,
                                  uint64_t new_box_bytes);

bool jfrc_starts_series(const struct jfrc_folder *folder, const struct jfrc_entry *entry);

/* What is lower is removed earlier. */
enum jfrc_worth {
    JFRC_WORTH_LITTLE,
    JFRC_WORTH_FIRST_OF_OLD_SERIES,
    JFRC_WORTH_RECENT,
    JFRC_WORTH_NEWEST_WINDOW,
    JFRC_WORTH_FIRST,
    JFRC_WORTH_NEWEST,
};

/* A recording or a dead box, which we may remove. */
bool jfrc_is_removable(const struct jfrc_entry *entry);

/* The one of those to go next, if it is worth at most `most`. Else NULL. */
struct jfrc_entry *jfrc_least_worth(const struct jfrc_folder *folder, enum jfrc_worth most, bool takes_boxes);

#endif
