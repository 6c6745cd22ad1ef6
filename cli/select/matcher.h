/* Tries patterns on the types and events of one chunk. */
#ifndef JFRC_CLI_MATCHER_H
#define JFRC_CLI_MATCHER_H

#include <jfrcore_reader.h>

#include "select/patterns.h"
#include "support/tally.h"

/* True if the type has the name, and fields that suit the conditions. Else `doubt`, if given, says why not.
 */
bool pattern_fits(const struct pattern *pattern, const struct jfrc_type *type, struct doubt *doubt);

/* True if any of them fits. */
bool patterns_fit(const struct patterns *patterns, const struct jfrc_type *type);

/* Starts zeroed but for the patterns. */
struct matcher {
    const struct patterns *patterns;
    struct tally types; /* by address; the counters are a start and a count in `fitting` */
    const struct tally_entry *last_type;
    struct buffer fitting;  /* of size_t, the indexes of patterns */
    struct buffer verdicts; /* for each pattern, a buffer with a byte for each condition and constant */
    struct buffer text;
};

bool matcher_takes(struct matcher *matcher, struct jfrc_value event);
void matcher_free(struct matcher *matcher);

#endif
