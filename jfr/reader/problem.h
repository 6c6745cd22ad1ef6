/* A problem together with the room for its text. */
#ifndef JFRC_READER_PROBLEM_H
#define JFRC_READER_PROBLEM_H

#include "jfrcore_reader.h"

/* Starts zeroed, and must not be moved once it is set. */
struct jfrc_problem_slot {
    struct jfrc_problem problem;
    char text[256];
};

/* Does nothing if the slot is taken: later problems are mostly consequences. Returns `status`. */
__attribute__((format(printf, 4, 5))) enum jfrc_status jfrc_problem_set(struct jfrc_problem_slot *slot,
                                                                        enum jfrc_status status,
                                                                        uint64_t offset, const char *format,
                                                                        ...);

static inline const struct jfrc_problem *jfrc_problem_get(const struct jfrc_problem_slot *slot)
{
    return slot->problem.status ? &slot->problem : NULL;
}

#endif
