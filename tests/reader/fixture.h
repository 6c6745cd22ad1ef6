/* A builder and a chunk for each test, freed when it ends. */
#ifndef JFRC_TESTS_FIXTURE_H
#define JFRC_TESTS_FIXTURE_H

#include <criterion/criterion.h>

#include "jfr/reader/chunk.h"
#include "jfrcore_reader.h"
#include "tests/reader/builder.h"

extern struct builder built;
extern struct jfrc_chunk *chunk;

/* Begins a chunk with these types. */
void begin_with(const char *types);

/* Ends the chunk being built, and makes it `chunk`. */
void open_built(void);

/* The chunk's event at `index` as stored, or a null value. */
struct jfrc_value event_at(size_t index);

size_t count_events(struct jfrc_chunk *counted);

/* A string's text, or "(null)"; valid until the next call. */
const char *text_of(struct jfrc_value value);

int64_t integer_of(struct jfrc_value owner, const char *name);

void expect_problem(const struct jfrc_problem *problem, enum jfrc_status status, uint64_t offset,
                    const char *words);

void tear_down(void);

#endif
