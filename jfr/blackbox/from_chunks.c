#include "jfr/blackbox/from_chunks.h"

#include <inttypes.h>

#include "jfr/blackbox/chunk_builder.h"
#include "jfr/reader/chunk.h"
#include "os/time.h"

/* If a metadata record that can be read is at `offset`, it becomes the lender's. */
static bool take_metadata(const struct jfrc_chunk *chunk, uint64_t offset, struct jfrc_lender *lender)
{
    struct jfrc_open_record record;
    struct jfrc_schema *schema;
    if (!jfrc_chunk_open_record(chunk, offset, &record) || record.type_id != JFRC_TYPE_METADATA)
        return false;
    jfrc_cursor_skip_varints(&record.body, 3); /* start, duration and id */
    if (jfrc_builder_parse_schema(record.body, &schema) != JFRC_OK)
        return false;
    jfrc_schema_destroy(schema);
    jfrc_bytes_clear(&lender->descriptor);
    jfrc_bytes_put(&lender->descriptor, record.body.at, jfrc_cursor_left(&record.body));
    return true;
}

/* The last record may be newer than the one that the header has, or may be the one that was being written. */
static bool take_newest_metadata(struct jfrc_chunk *chunk, struct jfrc_lender *lender)
{
    uint64_t last = 0, known = chunk->header.metadata_offset;
    for (struct jfrc_record record = {0}; jfrc_chunk_next_record(chunk, &record);)
        last = record.type_id == JFRC_TYPE_METADATA ? record.offset : last;
    return take_metadata(chunk, last > known ? last : known, lender) ||
           take_metadata(chunk, last > known ? known : last, lender);
}

/* Past a damaged record, only the chain from the header leads to checkpoints. Returns their size. */
static size_t add_checkpoints_after(struct jfrc_builder *builder, const struct jfrc_chunk *chunk,
                                    uint64_t damage)
{
    size_t bytes = 0;
    uint64_t limit = chunk->info.size_bytes;
    struct jfrc_open_record record;
    for (uint64_t offset = chunk->header.checkpoint_offset;
         offset > damage && offset < limit && jfrc_chunk_open_record(chunk, offset, &record) &&
         record.type_id == JFRC_TYPE_CHECKPOINT && record.size_bytes <= limit - offset;
         offset += jfrc_checkpoint_read_delta(&record.body)) {
        jfrc_builder_add(builder, jfrc_cursor_over(chunk->start + offset, record.size_bytes));
        bytes += record.size_bytes;
        limit = offset;
    }
    return bytes;
}

/* Until JDK 11 finishes a chunk, the six numbers after its version are whatever was in memory. */
static void forget_if_unwritten(struct jfrc_header *header)
{
    const uint64_t year_ns = JFRC_NS_PER_SECOND * 365 * 86400;
    if (header->size_bytes > UINT64_C(1) << 40 || header->checkpoint_offset > header->size_bytes ||
        header->metadata_offset > header->size_bytes || header->start_ns < year_ns ||
        header->start_ns > 200 * year_ns || header->duration_ns > 10 * year_ns)
        *header = (struct jfrc_header){.major = header->major, .minor = header->minor};
}

/* A chunk without times of its own starts where the one before ended. */
static struct jfrc_header times_of(const struct jfrc_header *own, const struct jfrc_header *before)
{
    struct jfrc_header header = *own;
    if (!jfrc_is_clock_rate(own->ticks_per_second)) {
        header = *before;
        header.start_ns += before->duration_ns;
        header.start_ticks += (uint64_t)((unsigned __int128)before->duration_ns * before->ticks_per_second /
                                         JFRC_NS_PER_SECOND);
        header.duration_ns = 0;
    }
    header.major = own->major;
    header.minor = own->minor;
    header.checkpoint_offset = 0;
    return header;
}

static void mend_chunk(struct jfrc_output *output, const char *path, struct jfrc_chunk *chunk,
                       struct jfrc_lender *lender)
{
    uint64_t offset = chunk->info.offset;
    forget_if_unwritten(&chunk->header);
    bool borrows = !take_newest_metadata(chunk, lender);
    struct jfrc_schema *schema = NULL;
    struct jfrc_builder builder = {.header = times_of(&chunk->header, &lender->header)};
    if (!jfrc_is_clock_rate(builder.header.ticks_per_second) ||
        jfrc_builder_parse_schema(jfrc_cursor_over(lender->descriptor.data, lender->descriptor.size),
                                  &schema) != JFRC_OK) {
        if (chunk->info.size_bytes > JFRC_HEADER_BYTES)
            jfrc_output_note(output, JFRC_RECOVERY_LOSS, path,
                             "the chunk at offset %" PRIu64
                             " has no %s, nor has a chunk before it, so its %" PRIu64 " bytes cannot be read",
                             offset, borrows ? "metadata" : "clock", chunk->info.size_bytes);
        return;
    }
    builder.schema = schema;
    size_t torn_bytes = jfrc_builder_add(
        &builder, (struct jfrc_cursor){.at = chunk->start + JFRC_HEADER_BYTES, .end = chunk->end});
    uint64_t damage = chunk->info.size_bytes - torn_bytes;
    size_t saved_bytes = add_checkpoints_after(&builder, chunk, damage);
    uint64_t trailing_count = builder.trailing_count;
    jfrc_builder_finish(&builder, jfrc_cursor_over(lender->descriptor.data, lender->descriptor.size), output);
    jfrc_schema_destroy(schema);
    lender->header = builder.header;

    jfrc_output_note(output, JFRC_RECOVERY_DONE, path,
                     "the chunk at offset %" PRIu64 " is repaired%s. Of its %" PRIu64 " events, %" PRIu64
                     " came after its last constants and may lack their thread, stack and strings",
                     offset, borrows ? ", with the metadata of the one before" : "", builder.event_count,
                     trailing_count);
    /* A recorder that dies tears the record that it is writing, which is no loss of anything whole. */
    bool was_being_written = damage >= chunk->header.size_bytes || chunk->header.checkpoint_offset == 0;
    uint64_t lost_bytes = builder.refused_bytes + (was_being_written ? 0 : torn_bytes - saved_bytes);
    if (!was_being_written && chunk->header.size_bytes > chunk->info.size_bytes)
        lost_bytes += chunk->header.size_bytes - chunk->info.size_bytes;
    if (lost_bytes > 0)
        jfrc_output_note(output, JFRC_RECOVERY_LOSS, path,
                         "%" PRIu64 " bytes of that chunk are cut off, damaged or of unknown types",
                         lost_bytes);
}

static void note_finding(void *is_whole, enum jfrc_finding finding, const struct jfrc_problem *problem)
{
    (void)problem;
    *(bool *)is_whole &= finding == JFRC_FINDING_MISSING_KEY; /* which nothing can bring back */
}

void jfrc_recover_chunks(struct jfrc_output *output, const char *path, struct jfrc_reader *reader,
                         struct jfrc_lender *lender)
{
    for (struct jfrc_chunk *chunk; !output->status && (chunk = jfrc_reader_next(reader));) {
        const struct jfrc_header *header = &chunk->header;
        bool is_whole = !chunk->is_unfinished && header->size_bytes == chunk->info.size_bytes &&
                        header->checkpoint_offset != 0;
        if (is_whole)
            jfrc_chunk_verify(chunk, note_finding, &is_whole);
        if (is_whole && take_metadata(chunk, header->metadata_offset, lender)) {
            jfrc_output_put_chunk(output, header, chunk->start + JFRC_HEADER_BYTES);
            lender->header = *header;
        } else {
            mend_chunk(output, path, chunk, lender);
        }
        jfrc_chunk_destroy(chunk);
    }
    const struct jfrc_problem *problem = jfrc_reader_problem(reader);
    if (problem)
        jfrc_output_note(output, JFRC_RECOVERY_LOSS, path, "at offset %" PRIu64 ": %s", problem->offset,
                         problem->text);
}
