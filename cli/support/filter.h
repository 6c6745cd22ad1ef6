/* Selects event types as --events and --categories do. */
#ifndef JFRC_CLI_FILTER_H
#define JFRC_CLI_FILTER_H

#include <jfrcore_reader.h>

#define FILTER_HELP                                                                    \
    "  --events LIST      only these event types: full or simple names, with commas\n" \
    "                     between them; * and ? are wildcards\n"                       \
    "  --categories LIST  only event types in these categories\n"

/* Each is a comma-separated list of patterns, or NULL for no restriction. A type must pass both. */
struct filter {
    const char *events;
    const char *categories;
};

bool filter_accepts(const struct filter *filter, const struct jfrc_type *type);

/* What follows the last dot. */
const char *simple_name(const char *name);

#endif
