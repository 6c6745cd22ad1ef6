/* Chunks as other recorders leave them when they are killed. */
#include <stdio.h>
#include <sys/stat.h>

#include "jfr/reader/chunk.h"
#include "tests/blackbox/fixture.h"
#include "tests/reader/builder.h"

#define TYPES "20 Name simple text:T\n100 test.Numbered event startTime:J@Timestamp=TICKS number:I name:20*"

static struct builder builder;
static int next_number;

static void tear_down(void)
{
    builder_free(&builder);
    leave_directory();
}

TestSuite(repair, .init = enter_directory, .fini = tear_down);

/* Event N is N microseconds after the clock's start. */
static void add_numbered(int count)
{
    for (; count > 0; count--, next_number++) {
        add_values(&builder, "iii", 1000 + 2000 * next_number, next_number, 1);
        add_event(&builder, 100);
    }
}

static void add_names(void)
{
    add_values(&builder, "iiis", 20, 1, 1, "the name");
    add_checkpoint(&builder, 1);
}

static void put_header(struct jfrc_header header)
{
    jfrc_header_encode(&header, builder.bytes.data + builder.chunk_start);
}

static void save(const char *path)
{
    FILE *file = fopen(path, "wb");
    cr_assert(fwrite(builder.bytes.data, builder.bytes.size, 1, file) == 1 && fclose(file) == 0);
    builder.bytes.size = 0;
}

static void add_finished_chunk(void)
{
    begin_chunk(&builder);
    add_metadata(&builder, TYPES);
    add_numbered(10);
    add_names();
    end_chunk(&builder);
}

/* The last chunk of the result, which must be whole. `count` gets the events of all. */
static struct jfrc_header recover_whole(const char *path, int loss_count, uint64_t *count)
{
    struct outcome outcome = recover(path);
    cr_assert(outcome.status == JFRC_OK && outcome.note_counts[JFRC_RECOVERY_LOSS] == loss_count, "%s",
              outcome.notes);
    struct jfrc_reader *reader;
    struct jfrc_header header;
    cr_assert_eq(jfrc_reader_open(RECOVERED, NULL, &reader), JFRC_OK);
    *count = 0;
    for (struct jfrc_chunk *chunk; (chunk = jfrc_reader_next(reader)); jfrc_chunk_destroy(chunk)) {
        for (struct jfrc_record record = {0}; jfrc_chunk_next_record(chunk, &record);)
            *count += record.type_id == 100;
        cr_assert(jfrc_chunk_load(chunk) == JFRC_OK && !jfrc_chunk_problem(chunk));
        cr_assert(jfrc_header_decode(jfrc_chunk_info(chunk)->bytes, &header) && header.checkpoint_offset);
    }
    jfrc_reader_destroy(reader);
    return header;
}

Test(repair, events_after_the_last_flush_are_kept_up_to_a_torn_one)
{
    add_finished_chunk();
    struct jfrc_header flushed = builder.header;
    flushed.state = 3;
    flushed.duration_ns = 10000;
    put_header(flushed);
    add_numbered(6);
    builder.bytes.size -= 2;
    save("a.jfr");
    uint64_t count;
    cr_assert_geq(recover_whole("a.jfr", 0, &count).duration_ns, 14000);
    cr_assert_eq(expect_run_up_to(RECOVERED, 15), 0);
    cr_assert_str_eq(get_text(read_events(RECOVERED, NULL).at[14], "name"), "the name");
}

Test(repair, a_chunk_that_claims_a_gigabyte_and_has_no_constants_keeps_its_events)
{
    add_finished_chunk();
    begin_chunk(&builder);
    add_metadata(&builder, TYPES);
    add_numbered(5);
    builder.header.size_bytes = 1 << 30; /* as async-profiler begins one */
    put_header(builder.header);
    save("a.jfr");
    uint64_t count;
    recover_whole("a.jfr", 0, &count);
    cr_assert_eq(count, 15);
}

Test(repair, a_chunk_without_types_or_times_borrows_them_from_the_one_before)
{
    add_finished_chunk();
    struct jfrc_header first = builder.header;
    cr_assert_eq(mkdir("in", 0700), 0);
    save("in/1.jfr");
    begin_chunk(&builder);
    add_numbered(5);
    put_header((struct jfrc_header){.major = 2,
                                    .size_bytes = 0x7f3a12345678,
                                    .checkpoint_offset = 9,
                                    .start_ns = 1ULL << 60,
                                    .ticks_per_second = first.ticks_per_second}); /* as JDK 11 begins one */
    save("in/2.part");
    uint64_t count;
    struct jfrc_header last = recover_whole("in", 0, &count);
    cr_assert(count == 15 && last.start_ns == first.start_ns + first.duration_ns &&
              last.start_ticks == first.start_ticks + 2 * first.duration_ns);

    struct outcome alone = recover("in/2.part");
    cr_assert(alone.status == JFRC_ERROR_FORMAT && strstr(alone.notes, "has no metadata"), "%s", alone.notes);
}

Test(repair, past_damage_the_constants_are_still_found)
{
    begin_chunk(&builder);
    add_numbered(5);
    size_t damage = builder.bytes.size;
    add_numbered(5);
    add_names();
    add_metadata(&builder, TYPES);
    end_chunk(&builder);
    memset(builder.bytes.data + damage, 0, 4);
    save("a.jfr");
    uint64_t count;
    recover_whole("a.jfr", 1, &count);
    cr_assert_eq(expect_run_up_to(RECOVERED, 5), 0);
}
