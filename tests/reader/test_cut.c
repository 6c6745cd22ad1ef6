/* Cutting a chunk, reading one that is open, and sharing metadata. */
#include <string.h>

#include "tests/reader/fixture.h"

TestSuite(cut, .fini = tear_down);

static enum jfrc_status append(void *bytes, const void *data, size_t size)
{
    jfrc_bytes_put(bytes, data, size);
    return JFRC_OK;
}

static enum jfrc_status refuse(void *context, const void *data, size_t size)
{
    (void)context;
    (void)data;
    (void)size;
    return JFRC_ERROR_IO;
}

static void fail_on_finding(void *context, enum jfrc_finding finding, const struct jfrc_problem *problem)
{
    (void)context;
    (void)finding;
    cr_expect_fail("%s", problem->text);
}

/* NULL if there is none. */
static struct jfrc_chunk *first_chunk(const struct jfrc_bytes *bytes, struct jfrc_reader_opts opts)
{
    struct jfrc_reader *reader;
    opts.struct_size = sizeof opts;
    cr_assert_eq(jfrc_reader_open_memory(bytes->data, bytes->size, &opts, &reader), JFRC_OK);
    struct jfrc_chunk *first = jfrc_reader_next(reader);
    cr_expect_null(jfrc_reader_problem(reader));
    jfrc_reader_destroy(reader);
    return first;
}

Test(cut, constants_follow_their_events_also_in_circles)
{
    add_sample_chunk(&built);
    chunk = first_chunk(&built.bytes, (struct jfrc_reader_opts){0});
    struct jfrc_cut *cut;
    cr_assert_eq(jfrc_cut_create(chunk, NULL, &cut), JFRC_OK);
    cr_expect_eq(jfrc_cut_add(cut, event_at(1)), JFRC_OK);
    cr_expect_eq(jfrc_cut_add(cut, jfrc_value_field(event_at(0), "eventThread")), JFRC_ERROR_ARGUMENT);
    cr_expect_eq(jfrc_cut_add(cut, (struct jfrc_value){0}), JFRC_ERROR_ARGUMENT);
    cr_expect_eq(jfrc_cut_write(cut, refuse, NULL), JFRC_ERROR_IO);
    struct jfrc_bytes bytes = {0};
    cr_assert_eq(jfrc_cut_write(cut, append, &bytes), JFRC_OK);
    jfrc_cut_destroy(cut);

    struct jfrc_chunk *copy = first_chunk(&bytes, (struct jfrc_reader_opts){0});
    cr_expect_eq(jfrc_chunk_verify(copy, fail_on_finding, NULL), 1);
    cr_expect_eq(jfrc_chunk_constant_count(copy), 5, "the string, object, reference, class and its name");
    cr_expect(memmem(bytes.data, bytes.size, "pooled", 6) && !memmem(bytes.data, bytes.size, "outer", 5));
    jfrc_chunk_destroy(copy);
    jfrc_bytes_free(&bytes);
}

Test(cut, many_constants_are_spread_over_a_chain_of_checkpoints)
{
    enum {
        COUNT = 20,
    };
    static char text[1 << 20];
    memset(text, 'x', sizeof text - 1);
    begin_with("100 E event startTime:J text:T");
    for (int key = 1; key <= COUNT; key++) {
        add_values(&built, "iiis", STRING_ID, 1, key, text);
        add_checkpoint(&built, 1);
        add_values(&built, "ibi", 0, JFRC_STRING_POOLED, key);
        add_event(&built, 100);
    }
    open_built();
    struct jfrc_cut *cut;
    cr_assert_eq(jfrc_cut_create(chunk, NULL, &cut), JFRC_OK);
    for (size_t i = 0; i < COUNT; i++)
        cr_expect_eq(jfrc_cut_add(cut, event_at(i)), JFRC_OK);
    struct jfrc_bytes bytes = {0};
    cr_assert_eq(jfrc_cut_write(cut, append, &bytes), JFRC_OK);
    jfrc_cut_destroy(cut);
    struct jfrc_chunk *copy = first_chunk(&bytes, (struct jfrc_reader_opts){0});
    cr_expect_eq(jfrc_chunk_verify(copy, fail_on_finding, NULL), COUNT);
    cr_expect_eq(jfrc_offsets_count(&copy->checkpoints), 2);
    jfrc_chunk_destroy(copy);
    jfrc_bytes_free(&bytes);
}

Test(cut, a_live_reader_sees_what_is_flushed)
{
    add_sample_chunk(&built);
    size_t flushed_bytes = built.bytes.size;
    add_values(&built, "iii", 3000, 1, 1);
    add_event(&built, 100);
    built.bytes.data[JFRC_HEADER_STATE_OFFSET] = JFRC_CHUNK_UPDATING;
    cr_expect_null(first_chunk(&built.bytes, (struct jfrc_reader_opts){.is_live = true}));
    built.bytes.data[JFRC_HEADER_STATE_OFFSET] = 2;
    chunk = first_chunk(&built.bytes, (struct jfrc_reader_opts){.is_live = true});
    cr_expect(jfrc_chunk_info(chunk)->is_unfinished && jfrc_chunk_info(chunk)->size_bytes == flushed_bytes);
    cr_expect_eq(count_events(chunk), 12);
    cr_expect_null(jfrc_chunk_problem(chunk));
}

Test(cut, chunks_share_equal_metadata_and_outlive_the_cache)
{
    struct builder other = {0};
    begin_chunk(&other);
    add_metadata(&other, "100 Other event startTime:J");
    end_chunk(&other);
    add_sample_chunk(&built);
    struct jfrc_reader_opts opts = {0};
    cr_assert_eq(jfrc_metadata_cache_create(&opts.metadata_cache), JFRC_OK);
    struct jfrc_chunk *chunks[] = {first_chunk(&built.bytes, opts), first_chunk(&other.bytes, opts),
                                   first_chunk(&built.bytes, opts)};
    jfrc_metadata_cache_destroy(opts.metadata_cache);
    const struct jfrc_type *type = jfrc_chunk_type(chunks[0], 0);
    cr_expect_neq(jfrc_chunk_type(chunks[1], 0), type);
    jfrc_chunk_destroy(chunks[0]);
    cr_expect_eq(jfrc_chunk_type(chunks[2], 0), type);
    cr_expect_eq(count_events(chunks[2]), 12);
    jfrc_chunk_destroy(chunks[1]);
    jfrc_chunk_destroy(chunks[2]);
    builder_free(&other);
}
