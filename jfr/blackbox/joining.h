/*
 * Lets several lives follow each other in one recording. The JDK's reader goes by the first chunk's clock,
 * remembers what each type id meant, and keeps each chunk's constants for the next. So later lives are
 * rewritten in the first one's ticks and ids, and each follows a chunk without constants.
 */
#ifndef JFRC_BLACKBOX_JOINING_H
#define JFRC_BLACKBOX_JOINING_H

#include "jfr/blackbox/output.h"
#include "jfr/blackbox/type_ids.h"

/* Starts zeroed. Lives are recovered into `input`. */
struct jfrc_joint {
    struct jfrc_output input; /* first */
    struct jfrc_output *output;
    struct jfrc_header first;
    struct jfrc_type_ids type_ids; /* the owner frees them */
    uint64_t life_count;           /* of those that had a chunk */
    bool is_new_life, needs_gap;
    const char *path; /* for notes */
};

/* Before each life, and after it. */
void jfrc_joint_begin(struct jfrc_joint *joint, struct jfrc_output *output, const char *path);
void jfrc_joint_end(struct jfrc_joint *joint);

#endif
