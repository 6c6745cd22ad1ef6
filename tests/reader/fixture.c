#include "tests/reader/fixture.h"

#include <stdio.h>
#include <string.h>

struct builder built;
struct jfrc_chunk *chunk;

void begin_with(const char *types)
{
    begin_chunk(&built);
    add_metadata(&built, types);
}

void open_built(void)
{
    end_chunk(&built);
    struct jfrc_reader *reader;
    cr_assert_eq(jfrc_reader_open_memory(built.bytes.data, built.bytes.size, NULL, &reader), JFRC_OK);
    chunk = jfrc_reader_next(reader);
    jfrc_reader_destroy(reader);
    cr_assert_not_null(chunk);
}

struct jfrc_value event_at(size_t index)
{
    struct jfrc_events *events;
    cr_assert_eq(jfrc_events_create(chunk, NULL, &events), JFRC_OK);
    struct jfrc_value event = {0};
    for (size_t i = 0; i <= index; i++) {
        if (!jfrc_events_next(events, &event))
            event = (struct jfrc_value){0};
    }
    jfrc_events_destroy(events);
    return event;
}

size_t count_events(struct jfrc_chunk *counted)
{
    struct jfrc_events *events;
    if (jfrc_events_create(counted, NULL, &events) != JFRC_OK)
        return 0;
    size_t count = 0;
    for (struct jfrc_value event; jfrc_events_next(events, &event);)
        count++;
    jfrc_events_destroy(events);
    return count;
}

const char *text_of(struct jfrc_value value)
{
    static char copy[256];
    size_t length;
    const char *text = jfrc_value_string(value, &length);
    if (!text)
        return "(null)";
    snprintf(copy, sizeof copy, "%.*s", (int)length, text);
    return copy;
}

int64_t integer_of(struct jfrc_value owner, const char *name)
{
    return jfrc_value_integer(jfrc_value_field(owner, name));
}

void expect_problem(const struct jfrc_problem *problem, enum jfrc_status status, uint64_t offset,
                    const char *words)
{
    cr_assert_not_null(problem);
    if (!problem)
        return;
    cr_expect_eq(problem->status, status, "status %d: %s", problem->status, problem->text);
    cr_expect_eq(problem->offset, offset, "offset %llu: %s", (unsigned long long)problem->offset,
                 problem->text);
    cr_expect_not_null(strstr(problem->text, words), "%s", problem->text);
}

void tear_down(void)
{
    jfrc_chunk_destroy(chunk);
    builder_free(&built);
    chunk = NULL;
}
