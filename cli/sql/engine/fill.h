/* Writes events into the vectors of a batch of rows. One thread at a time. */
#ifndef JFRC_CLI_SQL_FILL_H
#define JFRC_CLI_SQL_FILL_H

#include "sql/engine/duckdb.h"
#include "sql/tables/dataset.h"

struct filler;

/* The caller destroys the result. */
struct duck_type *type_of_column(const struct column *column);

/* The batch's vectors are for `columns`, in that order. One that is NULL is asked for only to count rows. */
struct filler *filler_create(const struct column *const *columns, size_t count);
void filler_destroy(struct filler *filler);

/* A batch holds events of one chunk. */
void filler_begin(struct filler *filler, struct duck_batch *batch, const struct part *part,
                  struct jfrc_chunk *chunk);

/* False if the batch should end after this row. */
bool filler_add(struct filler *filler, struct jfrc_value event);

/* Returns the number of rows. */
size_t filler_end(struct filler *filler);

/* With U+FFFD for half a surrogate pair, which Java allows and SQL does not. */
void assign_text(struct duck_vector *vector, size_t row, const char *text, size_t length);

#endif
