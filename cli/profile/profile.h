/* The distinct stacks of all inputs with their weights, and the formats they are written in. */
#ifndef JFRC_CLI_PROFILE_H
#define JFRC_CLI_PROFILE_H

#include "profile/period.h"
#include "profile/samples.h"

/* The counters of a stack. */
enum {
    STACK_WEIGHT,
    STACK_EVENTS,
    STACK_SQUARES, /* a double */
};

/* Starts zeroed but for the query. */
struct profile {
    struct sample_query query;
    struct samples samples;
    struct tally stacks;  /* a key is an array of struct frame, outermost first */
    struct period period; /* only for a query with threads, which is for pprof */
    int64_t start_ns;     /* of the selected time */
    int64_t end_ns;
    const char *title;
};

/* Returns the profile of one chunk, for profile_absorb(). */
struct profile *profile_of_chunk(const struct sample_query *query, struct jfrc_chunk *chunk);

/* Frees `part`. */
void profile_absorb(struct profile *profile, struct profile *part);

/* Puts the methods in the order of their names and the stacks in the order of their methods. */
void profile_sort(struct profile *profile);
void profile_free(struct profile *profile);

static inline const struct frame *stack_frames(const struct tally_entry *stack, size_t *count)
{
    *count = stack->key_bytes / sizeof(struct frame);
    return (const void *)stack->key;
}

/* The last part of `path`, which may be NULL. Pages get passed around, so the folders are left out. */
void put_input_title(struct buffer *title, const char *path);

/* Each writes a sorted profile to the program's output. */
void write_collapsed(const struct profile *profile);
void write_html(const struct profile *profile);
void write_pprof(const struct profile *profile);
void write_svg(const struct profile *profile);

/* How a page compares two profiles. Index 0 is before, and 1 is after. */
struct difference {
    double seconds[2];
    double noise_errors;
    bool is_by_rate;
};

/* The profiles are not sorted. It has the title of `after`. */
void write_html_difference(const struct profile *before, const struct profile *after,
                           const struct difference *difference);

#endif
