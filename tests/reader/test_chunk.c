#include <stdlib.h>
#include <string.h>

#include "tests/reader/fixture.h"

TestSuite(chunk, .fini = tear_down);

static const char one_key[] = "20 A simple text:T\n100 E event a:20*";

static void add_number_event(uint64_t type_id, int number)
{
    add_values(&built, "i", number);
    add_event(&built, type_id);
}

struct findings {
    int counts[3];
    char *last_text;
};

static void note_finding(void *context, enum jfrc_finding finding, const struct jfrc_problem *problem)
{
    struct findings *findings = context;
    findings->counts[finding]++;
    free(findings->last_text);
    findings->last_text = strdup(problem->text);
}

static void expect_findings(int missing, int damage, int oddities, const char *last_words)
{
    struct findings findings = {0};
    jfrc_chunk_verify(chunk, note_finding, &findings);
    const char *text = findings.last_text ? findings.last_text : "";
    cr_expect_arr_eq(findings.counts, ((int[]){missing, damage, oddities}), sizeof findings.counts, "%s",
                     text);
    cr_expect_not_null(strstr(text, last_words), "%s", text);
    free(findings.last_text);
}

Test(chunk, the_sample_verifies)
{
    add_sample_chunk(&built);
    open_built();
    cr_expect_eq(count_events(chunk), 12);
    expect_findings(0, 0, 0, "");
}

Test(chunk, verify_finds_keys_in_events_strings_and_unused_constants)
{
    begin_with("20 A struct next:20*\n100 E event all:20*[ text:T");
    add_values(&built, "iiii", 20, 1, 1, 77);
    add_checkpoint(&built, 1);
    add_values(&built, "iiibi", 2, 0, 5, JFRC_STRING_POOLED, 6);
    add_event(&built, 100);
    open_built();
    expect_findings(3, 0, 0, "A.next uses key 77, which the pool of A lacks");
}

Test(chunk, checkpoints_off_the_chain_are_read_and_noted)
{
    begin_with(one_key);
    add_values(&built, "iiis", 20, 1, 1, "found");
    add_checkpoint(&built, 1);
    built.header.checkpoint_offset = 0;
    add_checkpoint(&built, 0);
    add_number_event(100, 1);
    open_built();
    expect_findings(0, 0, 1, "chain");
}

Test(chunk, empty_pools_and_a_last_pool_of_an_unknown_type_lose_nothing)
{
    begin_with(one_key);
    add_values(&built, "iiiiiiis", 20, 0, 999, 0, 20, 1, 1, "found");
    add_values(&built, "iiis", 998, 1, 1, "unknown");
    add_checkpoint(&built, 4);
    add_number_event(100, 1);
    open_built();
    cr_expect_str_eq(text_of(jfrc_value_field(event_at(0), "a")), "found");
    expect_findings(0, 0, 0, "");
}

Test(chunk, pools_hidden_by_an_unknown_one_are_a_problem_only_when_missed)
{
    begin_with(one_key);
    add_values(&built, "iiisiiis", 99, 1, 1, "unknown", 20, 1, 2, "hidden");
    add_checkpoint(&built, 2);
    size_t pool_offset = built.header.checkpoint_offset + 10;
    add_values(&built, "iiis", 20, 1, 1, "found");
    add_checkpoint(&built, 1);
    add_number_event(100, 1);
    add_number_event(100, 2);
    open_built();
    cr_expect_str_eq(text_of(jfrc_value_field(event_at(0), "a")), "found");
    cr_expect_null(jfrc_chunk_problem(chunk));
    cr_expect_eq(jfrc_value_field(event_at(1), "a").kind, JFRC_KIND_NULL);
    expect_problem(jfrc_chunk_problem(chunk), JFRC_ERROR_UNSUPPORTED, pool_offset, "undeclared type 99");
}

Test(chunk, metadata_may_add_drop_and_rename_types)
{
    begin_with("20 A simple text:T\n100 Dropped event a:20*\n101 OldName event n:I");
    add_values(&built, "iiis", 20, 1, 1, "kept");
    add_checkpoint(&built, 1);
    for (int id = 100; id <= 102; id++)
        add_number_event(id, 1);
    add_metadata(&built, "101 NewName event n:I\n102 Added event n:I");
    open_built();
    cr_expect_str_eq(text_of(jfrc_value_field(event_at(0), "a")), "kept");
    cr_expect_str_eq(jfrc_type_name(event_at(0).type), "Dropped");
    cr_expect_str_eq(jfrc_type_name(event_at(1).type), "NewName");
    cr_expect_str_eq(jfrc_type_name(event_at(2).type), "Added");
    expect_findings(0, 0, 0, "");
}

Test(chunk, an_event_of_an_undeclared_type_is_skipped_and_reported)
{
    begin_with(one_key);
    size_t offset = built.bytes.size;
    add_number_event(555, 0);
    add_number_event(100, 0);
    open_built();
    cr_expect_eq(count_events(chunk), 1);
    expect_problem(jfrc_chunk_problem(chunk), JFRC_ERROR_FORMAT, offset, "undeclared type 555");
}

Test(chunk, an_event_that_overruns_its_record_is_skipped_and_reported)
{
    begin_with("100 E event items:I[");
    size_t offset = built.bytes.size;
    add_number_event(100, 3);
    add_number_event(100, 0);
    open_built();
    cr_expect_eq(count_events(chunk), 1);
    expect_problem(jfrc_chunk_problem(chunk), JFRC_ERROR_FORMAT, offset, "type E is damaged");
}

Test(chunk, structs_nest_32_deep)
{
    begin_with("20 Tree struct children:20[\n100 E event tree:20");
    for (int depth = 32; depth <= 33; depth++) {
        for (int level = 2; level < depth; level++)
            add_values(&built, "i", 1);
        add_number_event(100, 0);
    }
    open_built();
    cr_expect_eq(count_events(chunk), 1);
    expect_findings(0, 1, 0, "nested too deeply");
}

Test(chunk, types_and_constants_are_found_past_a_damaged_record)
{
    begin_chunk(&built);
    add_number_event(100, 1);
    size_t damage = built.bytes.size;
    jfrc_bytes_put_big_endian(&built.bytes, 0, 8);
    add_values(&built, "iiis", 20, 1, 1, "found");
    add_checkpoint(&built, 1);
    add_checkpoint(&built, 0);
    add_metadata(&built, one_key);
    open_built();
    cr_expect_str_eq(text_of(jfrc_value_field(event_at(0), "a")), "found");
    expect_problem(jfrc_chunk_problem(chunk), JFRC_ERROR_FORMAT, damage, "impossible size");
}

Test(chunk, without_metadata_it_cannot_be_loaded)
{
    begin_chunk(&built);
    add_number_event(100, 1);
    open_built();
    cr_expect_eq(jfrc_chunk_load(chunk), JFRC_ERROR_FORMAT);
    cr_expect_null(jfrc_chunk_type(chunk, 0));
    expect_findings(0, 1, 0, "no metadata");
}

static bool is_rare(void *context, const struct jfrc_type *type)
{
    (void)context;
    return strcmp(jfrc_type_name(type), "Rare") == 0;
}

/* Ids 100 and 1124 share a slot in every table that is indexed by id. */
Test(chunk, selection_and_order_hold_for_random_events)
{
    begin_with(
        "100 Common event startTime:J serial:I\n101 Other event startTime:J serial:I\n"
        "102 Rare event startTime:J duration:J serial:I\n1124 Rare event startTime:J duration:J serial:I");
    unsigned seed = 1;
    size_t rare_count = 0;
    for (int serial = 0; serial < 30000; serial++) {
        bool is_wanted = rand_r(&seed) % 200 == 0;
        add_values(&built, is_wanted ? "ii" : "i", rand_r(&seed) % 20, rand_r(&seed) % 20);
        add_number_event(is_wanted ? (serial % 2 ? 102 : 1124) : (serial < 9000 ? 100 : 101), serial);
        rare_count += is_wanted;
    }
    open_built();

    for (int selects = 0; selects <= 1; selects++) {
        struct jfrc_events_opts opts = {sizeof opts, .select = selects ? is_rare : NULL, .by_end_time = true};
        struct jfrc_events *events;
        cr_assert_eq(jfrc_events_create(chunk, &opts, &events), JFRC_OK);
        size_t in_order = 0;
        int64_t previous = -1;
        for (struct jfrc_value event; jfrc_events_next(events, &event);) {
            int64_t rank = (integer_of(event, "startTime") + integer_of(event, "duration")) << 32 |
                           integer_of(event, "serial");
            in_order += rank > previous;
            previous = rank;
        }
        cr_expect_eq(in_order, selects ? rare_count : 30000);
        jfrc_events_destroy(events);
    }
}
