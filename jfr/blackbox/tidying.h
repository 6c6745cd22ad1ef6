/*
 * Keeps a folder of black boxes within its bound. Any number of processes may do so at once, and each may be
 * killed at any step: a box is claimed before it is changed, a file appears whole, and what it was made of is
 * removed last.
 */
#ifndef JFRC_BLACKBOX_TIDYING_H
#define JFRC_BLACKBOX_TIDYING_H

#include "jfr/blackbox/retention.h"

/* Starts zeroed but for the first three. */
struct jfrc_tidying {
    const char *directory;
    uint64_t asked_bytes;    /* 0 for the default */
    const char *spared_path; /* NULL, or a box that is neither packed nor removed */

    uint64_t new_box_bytes;
    struct jfrc_folder folder;
    struct jfrc_shares shares; /* zeroed if the folder cannot be read */
    bool has_failed;           /* to pack a box */
    bool is_unfinished;        /* it has stopped to let a warning be logged */
    bool has_warning;
    struct jfrc_bytes messages;
};

/* These five are for jobs of os/private_file.h. The first only finds the shares. */
bool jfrc_tidy_survey(struct jfrc_tidying *tidying);

/* Finds the shares, and says whether the volume has room for a box of that size as it is. */
bool jfrc_tidy_has_spare_volume(struct jfrc_tidying *tidying, uint64_t box_bytes);

/* Does as little as lets a box of that size be made. Mostly, that is one look at the folder. */
void jfrc_tidy_for_box(struct jfrc_tidying *tidying, uint64_t box_bytes);

/* Packs the dead boxes if it `packs`, and removes what does not fit. */
void jfrc_tidy_all(struct jfrc_tidying *tidying, bool packs);

/* Only removes packed files and windows that do not fit. */
void jfrc_tidy_saved(struct jfrc_tidying *tidying);

/* After the job: logs what it did, and frees all but the shares. */
void jfrc_tidy_finish(struct jfrc_tidying *tidying);

#endif
