#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tests/reader/fixture.h"

TestSuite(reader, .fini = tear_down);

enum way {
    FROM_MEMORY,
    FROM_STREAM,
    FROM_FILE,
    WAY_COUNT,
};

struct outcome {
    size_t chunks;
    size_t events;
    struct jfrc_problem problem; /* the first */
    char text[256];
};

struct trickle {
    const uint8_t *at;
    size_t left;
};

static enum jfrc_status read_trickle(void *context, void *buffer, size_t capacity, size_t *count)
{
    struct trickle *trickle = context;
    *count = 1 + trickle->left % 37;
    *count = *count < capacity ? *count : capacity;
    *count = *count < trickle->left ? *count : trickle->left;
    memcpy(buffer, trickle->at, *count);
    trickle->at += *count;
    trickle->left -= *count;
    return JFRC_OK;
}

static void note_problem(struct outcome *outcome, const struct jfrc_problem *problem)
{
    if (problem && !outcome->problem.status) {
        snprintf(outcome->text, sizeof outcome->text, "%s", problem->text);
        outcome->problem = (struct jfrc_problem){problem->status, problem->offset, outcome->text};
    }
}

static void read_all(struct jfrc_reader *reader, struct outcome *outcome)
{
    *outcome = (struct outcome){0};
    for (struct jfrc_chunk *next; (next = jfrc_reader_next(reader)); jfrc_chunk_destroy(next)) {
        outcome->chunks++;
        outcome->events += count_events(next);
        note_problem(outcome, jfrc_chunk_problem(next));
    }
    cr_assert_null(jfrc_reader_next(reader));
    note_problem(outcome, jfrc_reader_problem(reader));
    jfrc_reader_destroy(reader);
}

/* Closes `file`, which has no name but the one in /proc. */
static struct jfrc_reader *open_unnamed(FILE *file)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fileno(file));
    fflush(file);
    struct jfrc_reader *reader = NULL;
    cr_assert_eq(jfrc_reader_open(path, NULL, &reader), JFRC_OK);
    fclose(file);
    return reader;
}

static void read_by(enum way way, const void *data, size_t size, struct outcome *outcome)
{
    struct trickle trickle = {data, size};
    struct jfrc_reader *reader = NULL;
    if (way == FROM_MEMORY) {
        jfrc_reader_open_memory(data, size, NULL, &reader);
    } else if (way == FROM_STREAM) {
        jfrc_reader_open_stream(read_trickle, &trickle, NULL, &reader);
    } else {
        FILE *file = tmpfile();
        fwrite(data, 1, size, file);
        reader = open_unnamed(file);
    }
    read_all(reader, outcome);
}

/* Reads the input in every way, and expects the same of each. `status` is that of the first problem. */
static void expect_outcome(const void *data, size_t size, size_t events, enum jfrc_status status,
                           uint64_t offset, const char *words)
{
    for (enum way way = 0; way < WAY_COUNT; way++) {
        struct outcome outcome;
        read_by(way, data, size, &outcome);
        cr_expect_eq(outcome.events, events, "way %d: %zu events", way, outcome.events);
        if (status)
            expect_problem(outcome.problem.status ? &outcome.problem : NULL, status, offset, words);
        else
            cr_expect_eq(outcome.problem.status, JFRC_OK, "%s", outcome.text);
    }
}

static void expect_built(size_t events, enum jfrc_status status, uint64_t offset, const char *words)
{
    expect_outcome(built.bytes.data, built.bytes.size, events, status, offset, words);
}

Test(reader, chunks_of_every_supported_format_may_follow_each_other)
{
    const uint16_t versions[][2] = {{1, 0}, {2, 0}, {2, 1}};
    for (size_t i = 0; i < 3; i++) {
        add_sample_chunk(&built);
        built.header.major = versions[i][0];
        built.header.minor = versions[i][1];
        end_chunk(&built);
    }
    expect_built(36, JFRC_OK, 0, "");
}

Test(reader, what_is_no_recording_is_named)
{
    expect_outcome("", 0, 0, JFRC_ERROR_FORMAT, 0, "empty");
    expect_outcome("<html>", 6, 0, JFRC_ERROR_FORMAT, 0, "not a flight recording");
    expect_outcome("FLR\0\0\2", 6, 0, JFRC_ERROR_TRUNCATED, 0, "header");
    char old[JFRC_HEADER_BYTES] = "FLR\0\0\0\0\x09";
    expect_outcome(old, sizeof old, 0, JFRC_ERROR_TRUNCATED, 0, "format 0.9");
    old[7] = 8;
    expect_outcome(old, sizeof old, 0, JFRC_ERROR_UNSUPPORTED, 0, "format 0.8");

    struct jfrc_reader *reader = NULL;
    cr_expect_eq(jfrc_reader_open("/nonexistent", NULL, &reader), JFRC_ERROR_IO);
    cr_expect(errno == ENOENT && !reader);
}

Test(reader, bytes_after_the_last_chunk_are_reported)
{
    add_sample_chunk(&built);
    size_t end = built.bytes.size;
    jfrc_bytes_put(&built.bytes, "\r\n", 2);
    expect_built(12, JFRC_ERROR_FORMAT, end, "not a chunk");
}

Test(reader, a_cut_anywhere_gives_the_whole_events_before_it)
{
    begin_with("100 E event text:T");
    size_t first_event = built.bytes.size;
    enum {
        EVENT_BYTES = 10,
    };
    for (int i = 0; i < 5; i++) {
        add_values(&built, "s", "abc");
        add_event(&built, 100);
    }
    end_chunk(&built);
    for (size_t size = JFRC_HEADER_BYTES; size < built.bytes.size; size += size < first_event - 40 ? 37 : 1) {
        size_t events = size < first_event ? 0 : (size - first_event) / EVENT_BYTES;
        size_t offset = size < first_event ? JFRC_HEADER_BYTES : first_event + events * EVENT_BYTES;
        expect_outcome(built.bytes.data, size, events, JFRC_ERROR_TRUNCATED, offset, "truncated");
    }
}

Test(reader, an_unfinished_chunk_is_read_past_its_published_size_up_to_the_next_chunk)
{
    add_sample_chunk(&built);
    built.header.state = 3;
    built.header.size_bytes = built.header.checkpoint_offset;
    end_chunk(&built);
    size_t end = built.bytes.size;
    expect_built(12, JFRC_ERROR_TRUNCATED, end, "unfinished");
    jfrc_bytes_put_big_endian(&built.bytes, 0, 7);
    add_sample_chunk(&built);
    expect_built(24, JFRC_ERROR_TRUNCATED, end, "unfinished");
}

Test(reader, a_cut_chunk_does_not_swallow_the_one_after_it)
{
    add_sample_chunk(&built);
    built.bytes.size -= 3;
    struct outcome alone;
    read_by(FROM_MEMORY, built.bytes.data, built.bytes.size, &alone);
    add_sample_chunk(&built);
    expect_built(11 + 12, JFRC_ERROR_TRUNCATED, alone.problem.offset, "truncated");
}

Test(reader, a_stream_refuses_a_chunk_past_the_limit)
{
    add_sample_chunk(&built);
    struct trickle trickle = {built.bytes.data, built.bytes.size};
    struct jfrc_reader_opts opts = {.struct_size = sizeof opts, .max_chunk_bytes = 500};
    struct jfrc_reader *reader;
    cr_assert_eq(jfrc_reader_open_stream(read_trickle, &trickle, &opts, &reader), JFRC_OK);
    struct outcome outcome;
    read_all(reader, &outcome);
    expect_problem(&outcome.problem, JFRC_ERROR_LIMIT, 0, "under 500 bytes");
    cr_expect_eq(trickle.left, built.bytes.size - JFRC_HEADER_BYTES);
}

Test(reader, options_may_be_shorter_or_have_an_unset_tail)
{
    struct {
        struct jfrc_reader_opts known;
        uint64_t future;
    } opts = {{.struct_size = sizeof opts}, 1};
    struct jfrc_reader *reader = NULL;
    cr_expect_eq(jfrc_reader_open_memory("", 0, &opts.known, &reader), JFRC_ERROR_ARGUMENT);
    opts.future = 0;
    const size_t sizes[] = {sizeof opts, sizeof(size_t)};
    for (size_t i = 0; i < 2; i++) {
        opts.known.struct_size = sizes[i];
        cr_assert_eq(jfrc_reader_open_memory("", 0, &opts.known, &reader), JFRC_OK);
        jfrc_reader_destroy(reader);
    }
}

/* The file is sparse: the padding events are holes. */
Test(reader, a_chunk_and_a_file_may_be_over_4_gib)
{
    begin_with("100 Padding event n:I");
    FILE *file = tmpfile();
    uint64_t end = built.bytes.size;
    for (int i = 0; i < 17; i++, end += JFRC_RECORD_MAX_BYTES) {
        uint8_t head[JFRC_PADDED_BYTES + 1] = {[JFRC_PADDED_BYTES] = 100};
        jfrc_padded_put(head, JFRC_RECORD_MAX_BYTES);
        cr_assert_eq(pwrite(fileno(file), head, sizeof head, (off_t)end), sizeof head);
    }
    built.header.size_bytes = end;
    end_chunk(&built);
    cr_assert_gt(pwrite(fileno(file), built.bytes.data, built.bytes.size, 0), 0);
    jfrc_bytes_clear(&built.bytes);
    add_sample_chunk(&built);
    cr_assert_gt(pwrite(fileno(file), built.bytes.data, built.bytes.size - 1, (off_t)end), 0);

    struct outcome outcome;
    read_all(open_unnamed(file), &outcome);
    cr_expect_eq(outcome.events, 17 + 11);
    cr_expect(outcome.problem.offset > end && end > UINT32_MAX);
}

static enum jfrc_status append(void *context, const void *data, size_t size)
{
    jfrc_bytes_put(context, data, size);
    return JFRC_OK;
}

Test(reader, packed_chunks_are_read_back_and_damage_stays_in_its_frame)
{
    add_sample_chunk(&built);
    open_built();
    struct jfrc_bytes packed = {0};
    for (int i = 0; i < 2; i++)
        cr_assert_eq(jfrc_chunk_pack(chunk, 0, append, &packed), JFRC_OK);
    cr_expect_lt(packed.size, 2 * built.bytes.size);
    expect_outcome(packed.data, packed.size, 24, JFRC_OK, 0, "");
    expect_outcome(packed.data, packed.size - 20, 12, JFRC_ERROR_TRUNCATED, built.bytes.size, "cut short");

    packed.data[packed.size - 1] ^= 1;
    struct outcome outcome;
    read_by(FROM_FILE, packed.data, packed.size, &outcome);
    cr_expect_eq(outcome.events, 12);
    cr_expect_not_null(strstr(outcome.text, "checksum"), "%s", outcome.text);
    jfrc_bytes_free(&packed);
}
