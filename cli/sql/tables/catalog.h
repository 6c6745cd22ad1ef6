/* The tables: one for each event type, with the fields that any chunk gives it, joined by name. */
#ifndef JFRC_CLI_SQL_CATALOG_H
#define JFRC_CLI_SQL_CATALOG_H

#include <jfrcore_reader.h>

#include "select/selection.h"
#include "sql/tables/columns.h"
#include "support/tally.h"

enum {
    ALL_EVENTS = -1,
};

struct event_table {
    const char *name;
    char *label;
    bool is_selected; /* the selection lets events of it pass */
    int64_t index;    /* in the catalog, or ALL_EVENTS */
    struct column row;
};

/* Starts zeroed but for `is_for_export`. */
struct catalog {
    bool is_for_export; /* keeps to the types that all readers of Parquet have */
    struct tally names; /* of event types */
    struct event_table **tables;
    size_t table_count;
    struct event_table all_events; /* the fields that most types have */
    size_t column_count;
};

void catalog_add(struct catalog *catalog, struct jfrc_chunk *chunk, const struct selection *selection);

/* Adds those tables and columns of `list` that no chunk had. view-types.txt shows the format. */
void catalog_expect(struct catalog *catalog, const char *list);

/* Adds the derived columns and names them all. Nothing is added after this. */
void catalog_finish(struct catalog *catalog);
void catalog_free(struct catalog *catalog);

/* By the exact name of a type, or NULL. */
struct event_table *catalog_get(const struct catalog *catalog, const char *name);

/* Also in another case, or without the package, if only one type fits. */
const struct event_table *catalog_find(const struct catalog *catalog, const char *name);

#endif
