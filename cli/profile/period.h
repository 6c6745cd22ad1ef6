/* How much time one sample stands for, by the settings in the recording. */
#ifndef JFRC_CLI_PERIOD_H
#define JFRC_CLI_PERIOD_H

#include <jfrcore_reader.h>

#include "support/tally.h"

/* Starts zeroed. */
struct period {
    int64_t ns; /* 0 if it is not known, and -1 if there are several */
    bool is_cpu;
};

/* Adds what the chunk says of the types whose counter 0 is set in `types`. */
void period_read(struct period *period, struct jfrc_chunk *chunk, const struct tally *types);
void period_add(struct period *sum, struct period part);

#endif
