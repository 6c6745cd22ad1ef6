/* What differs between two sides, and whether chance could explain it. */
#ifndef JFRC_CLI_DIFF_CHANGES_H
#define JFRC_CLI_DIFF_CHANGES_H

#include "diff/side.h"

enum {
    BEFORE,
    AFTER,
};

/* A change is noise if it is less than this many of its standard errors. */
#define NOISE_ERRORS 3.0

/* What samples or events add up to. */
struct amount {
    double count;
    double sum;
    double squares;
};

struct change {
    const char *name;
    struct amount amounts[2];
    bool has_callees; /* for a method's total: it differs from its self */
    /* From changes_judge(). */
    double values[2]; /* NAN for the mean of no events */
    double growth;    /* what changes are ranked by */
    bool is_noise;
};

enum measure {
    MEASURE_SHARE,
    MEASURE_RATE, /* for each second */
    MEASURE_MEAN,
};

/* Starts zeroed. */
struct changes {
    struct tally names;
    struct buffer items; /* of struct change */
    struct amount totals[2];
    enum dimension dimension;
};

/* Adds each stack to its top method, or with `counts_callers` to each of its methods. */
void changes_add_profile(struct changes *changes, int side, const struct profile *profile,
                         bool counts_callers);
void changes_add_durations(struct changes *changes, int side, const struct tally *durations);

/* Then growth beyond noise comes first, then such shrinking, and then the noise. */
void changes_judge(struct changes *changes, enum measure measure, const double seconds[2]);

static inline struct change *changes_get(const struct changes *changes, size_t index)
{
    return (struct change *)(void *)changes->items.data + index;
}

void changes_free(struct changes *changes);

#endif
