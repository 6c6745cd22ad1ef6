/* Checks that a chunk stands alone. */
#include <inttypes.h>

#include "jfr/reader/references.h"
#include "jfr/reader/value.h"

struct verifier {
    struct jfrc_chunk *chunk;
    jfrc_finding_fn *report;
    void *context;
};

static void check_key(void *context, const struct jfrc_reference *use)
{
    const struct verifier *verifier = context;
    if (use->key == 0 || jfrc_pools_find(verifier->chunk, use->pool->id, use->key))
        return;
    struct jfrc_problem_slot slot = {0};
    jfrc_problem_set(&slot, JFRC_ERROR_FORMAT, jfrc_chunk_locate(verifier->chunk, use->at),
                     "%s%s%s uses key %" PRIu64 ", which the pool of %s lacks", use->owner->name,
                     use->field ? "." : "", use->field ? use->field->name : "", use->key, use->pool->name);
    verifier->report(verifier->context, JFRC_FINDING_MISSING_KEY, &slot.problem);
}

static void check_root(struct verifier *verifier, const struct jfrc_type *type, const uint8_t *at)
{
    struct jfrc_cursor cursor = {.at = at, .end = verifier->chunk->end};
    jfrc_references_walk(&cursor, type, check_key, verifier);
    jfrc_chunk_note_read(verifier->chunk, (size_t)(cursor.at - at));
}

/* This reader finds checkpoints by scanning, but most follow the chain from the header. */
static void check_chain(const struct verifier *verifier)
{
    const struct jfrc_chunk *chunk = verifier->chunk;
    uint64_t expected = chunk->header.checkpoint_offset;
    for (size_t i = jfrc_offsets_count(&chunk->checkpoints); i-- > 0;) {
        size_t offset = jfrc_offsets_get(&chunk->checkpoints, i);
        struct jfrc_open_record record = {0};
        jfrc_chunk_open_record(chunk, offset, &record);
        uint64_t delta = jfrc_checkpoint_read_delta(&record.body);
        if (offset != expected || (i == 0 && delta != 0)) {
            struct jfrc_problem oddity = {JFRC_ERROR_FORMAT, chunk->info.offset + offset,
                                          "the chain of checkpoints is broken here"};
            verifier->report(verifier->context, JFRC_FINDING_ODDITY, &oddity);
            return;
        }
        expected = offset + delta;
    }
}

uint64_t jfrc_chunk_verify(struct jfrc_chunk *chunk, jfrc_finding_fn *report, void *context)
{
    struct verifier verifier = {chunk, report, context};
    uint64_t event_count = 0;
    struct jfrc_events *events = NULL;
    enum jfrc_status status = jfrc_events_create(chunk, NULL, &events);
    if (status) {
        jfrc_problem_set(&chunk->problem, status, chunk->info.offset, "%s", jfrc_status_text(status));
    } else {
        for (struct jfrc_value event; jfrc_events_next(events, &event); event_count++)
            check_root(&verifier, event.type, event.opaque[JFRC_VALUE_BYTES]);
        jfrc_pools_index(chunk);
        for (uint32_t i = 0; i < chunk->pools.count; i++)
            check_root(&verifier, chunk->pools.constants[i].type, chunk->pools.constants[i].at);
    }
    jfrc_events_destroy(events);

    if (jfrc_chunk_problem(chunk)) {
        report(context, JFRC_FINDING_DAMAGE, jfrc_chunk_problem(chunk));
        return event_count;
    }
    if (jfrc_problem_get(&chunk->pools.loss))
        report(context, JFRC_FINDING_ODDITY, jfrc_problem_get(&chunk->pools.loss));
    check_chain(&verifier);
    return event_count;
}
