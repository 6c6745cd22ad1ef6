#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "import_target.h"
#include "jfr/reader/chunk.h"
#include "jfrcore_log.h"
#include "jfrcore_reader.h"
#include "round_trip.h"
#include "tests/reader/builder.h"

enum {
    THREAD = 30,
    COLOUR = 31,
    BRUSH = 32,
    PAINT = 100,
    LOSS = 101,
    FLAG = 102,
    FLUSH = 103,
    SYMBOL = 33,
    MODULE = 34,
    GROUP = 35,
    STACK = 38,
    SAMPLE = 105,
    EXPORT = 104,
};

/* The library has no layout for a colour or a brush. */
static const char types[] =
    "30 java.lang.Thread struct osName:T osThreadId:J javaName:T javaThreadId:J group:35*\n"
    "35 jdk.types.ThreadGroup struct name:T\n"
    "31 vm.Colour struct name:T\n"
    "32 vm.Brush struct width:D colour:31* owner:30* next:32*\n"
    "33 jdk.types.Symbol struct string:T\n"
    "34 jdk.types.Module struct name:33*\n"
    "104 vm.Export event startTime:J module:34*\n"
    "36 jdk.types.Method struct name:33*\n"
    "37 jdk.types.StackFrame struct method:36*\n"
    "38 jdk.types.StackTrace struct frames:37[\n"
    "105 vm.Sample event startTime:J stackTrace:38*\n"
    "100 vm.Paint event startTime:J brush:32* colour:31*\n"
    "101 jdk.DataLoss event startTime:J amount:J total:J\n"
    "102 jdk.StringFlag event startTime:J name:T value:T\n"
    "103 jdk.Flush event startTime:J";

static struct builder in;
static struct jfrc_bytes out;
static char seen[1024];

static void tear_down(void)
{
    builder_free(&in);
    jfrc_bytes_free(&out);
}

TestSuite(importer, .fini = tear_down);

static void paint(int brush, int colour)
{
    add_values(&in, "iii", 1000, brush, colour);
    add_event(&in, PAINT);
}

static void add_constants(const char *thread_name)
{
    int group = strcmp(thread_name, "ending") == 0 ? 0 : 2;
    add_values(&in, "iiis", GROUP, 1, 2, "main");
    add_values(&in, "iiisisii", THREAD, 1, 7, thread_name, 70, thread_name, 21, group);
    add_values(&in, "iiisis", COLOUR, 2, 0, "black", 1, "red");
    add_values(&in, "iiidiii", BRUSH, 1, 5, 2.5, 1, 7, 5); /* it is its own next */
    add_checkpoint(&in, 4);
}

static void finish_chunk(void)
{
    add_metadata(&in, types);
    end_chunk(&in);
}

static void note(struct jfrc_value value)
{
    size_t length, used = strlen(seen);
    const char *text = jfrc_value_string(value, &length);
    if (text)
        snprintf(seen + used, sizeof seen - used, "%.*s ", (int)length, text);
    else
        snprintf(seen + used, sizeof seen - used, value.kind == JFRC_KIND_NULL ? "null " : "%g ",
                 jfrc_value_double(value));
}

static void note_event(struct jfrc_value event)
{
    struct jfrc_value brush = jfrc_value_field(event, "brush");
    if (jfrc_type_id(event.type) == SAMPLE) {
        struct jfrc_members frames =
            jfrc_value_members(jfrc_value_field(jfrc_value_field(event, "stackTrace"), "frames"));
        for (struct jfrc_value frame; jfrc_members_next(&frames, &frame);)
            note(jfrc_value_field(jfrc_value_field(jfrc_value_field(frame, "method"), "name"), "string"));
        return;
    }
    if (jfrc_type_id(event.type) == EXPORT) {
        note(jfrc_value_field(jfrc_value_field(jfrc_value_field(event, "module"), "name"), "string"));
        return;
    }
    if (jfrc_type_id(event.type) != PAINT) {
        note(jfrc_value_field(event, jfrc_type_id(event.type) == FLAG ? "value" : "amount"));
        return;
    }
    note(jfrc_value_field(jfrc_value_field(event, "colour"), "name"));
    note(jfrc_value_field(brush, "width"));
    note(jfrc_value_field(jfrc_value_field(brush, "colour"), "name"));
    note(jfrc_value_field(jfrc_value_field(brush, "owner"), "javaName"));
}

static void refuse(void *context, enum jfrc_finding finding, const struct jfrc_problem *problem)
{
    (void)context;
    cr_assert_eq(finding, JFRC_FINDING_ODDITY, "%s", problem->text);
}

static const char *imported(size_t records_a_piece)
{
    struct jfrc_reader *reader;
    seen[0] = '\0';
    jfrc_bytes_clear(&out);
    round_trip(jfrc_cursor_over(in.bytes.data, in.bytes.size), records_a_piece, &out);
    cr_assert_eq(jfrc_reader_open_memory(out.data, out.size, NULL, &reader), JFRC_OK);
    for (struct jfrc_chunk *chunk; (chunk = jfrc_reader_next(reader)); jfrc_chunk_destroy(chunk)) {
        struct jfrc_events *events;
        jfrc_chunk_verify(chunk, refuse, NULL);
        cr_assert_eq(jfrc_events_create(chunk, NULL, &events), JFRC_OK);
        for (struct jfrc_value event; jfrc_events_next(events, &event);)
            note_event(event);
        jfrc_events_destroy(events);
    }
    jfrc_reader_destroy(reader);
    return seen;
}

Test(importer, pools_that_only_the_schema_knows_arrive_whole_even_after_their_events)
{
    begin_chunk(&in);
    paint(5, 0);
    paint(5, 1);
    add_constants("painter");
    finish_chunk();
    for (size_t records_a_piece = 1; records_a_piece < 5; records_a_piece++)
        cr_assert_str_eq(imported(records_a_piece), "black 2.5 red painter red 2.5 red painter ");
}

Test(importer, a_key_is_sought_in_the_chunk_before_and_is_else_null)
{
    for (int chunk = 0; chunk < 3; chunk++) {
        begin_chunk(&in);
        if (chunk == 0)
            add_constants("painter");
        else
            paint(5, 9);
        finish_chunk();
    }
    cr_assert_str_eq(imported(1), "null 2.5 red painter null null null null ");
}

Test(importer, what_describes_code_is_remembered_through_many_chunks)
{
    for (int chunk = 0; chunk < 6; chunk++) {
        begin_chunk(&in);
        if (chunk == 0) {
            add_values(&in, "iiis", SYMBOL, 1, 3, "java.base");
            add_values(&in, "iiii", MODULE, 1, 8, 3);
            add_checkpoint(&in, 2);
        } else if (chunk == 5) {
            add_values(&in, "ii", 1000, 8);
            add_event(&in, EXPORT);
        }
        finish_chunk();
    }
    cr_assert_str_eq(imported(9), "java.base ");
}

Test(importer, a_frame_whose_method_never_comes_says_so)
{
    begin_chunk(&in);
    add_values(&in, "iiiii", STACK, 1, 4, 1, 77);
    add_checkpoint(&in, 1);
    add_values(&in, "ii", 1000, 4);
    add_event(&in, SAMPLE);
    finish_chunk();
    cr_assert_str_eq(imported(1), "unloadedMethod ");
}

Test(importer, a_thread_keeps_its_key_and_gets_its_new_name_in_the_next_chunk_unless_it_has_lost_its_group)
{
    const char *names[] = {"before", "after", "ending"};
    for (int chunk = 0; chunk < 3; chunk++) {
        begin_chunk(&in);
        add_constants(names[chunk]);
        paint(5, 1);
        finish_chunk();
    }
    cr_assert_str_eq(imported(9), "red 2.5 red before red 2.5 red after red 2.5 red after ");
}

Test(importer, losses_and_what_cannot_be_read_are_told_as_one_loss)
{
    begin_chunk(&in);
    add_values(&in, "iii", 1000, 500, 999);
    add_event(&in, LOSS);
    add_values(&in, "i", 1000);
    add_event(&in, FLUSH);
    size_t before = in.bytes.size;
    add_values(&in, "i", 1000);
    add_event(&in, PAINT); /* which is cut short */
    add_values(&in, "i", 1000);
    add_event(&in, 444);
    char expected[32];
    snprintf(expected, sizeof expected, "%zu ", 500 + in.bytes.size - before);
    finish_chunk();
    cr_assert_str_eq(imported(2), expected);
}

Test(importer, secrets_are_masked)
{
    const char *flags[][2] = {
        {"OnError", "report --token hush"}, {"SomePassword", "hush"}, {"Plain", "text"}, {"Unset", NULL}};
    begin_chunk(&in);
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++) {
        add_values(&in, "iss", 1000, flags[i][0], flags[i][1]);
        add_event(&in, FLAG);
    }
    finish_chunk();
    cr_assert_str_eq(imported(9), "report --token *** *** text null ");
}

static void build_seed(void)
{
    add_sample_chunk(&in);
    begin_chunk(&in);
    paint(5, 1);
    add_constants("painter");
    paint(5, 0);
    finish_chunk();
}

/* JFRC_SAVE_SEED names a file for the fuzzer's first input. */
Test(importer, seeded_mutations_leave_no_key_without_its_constant)
{
    enum {
        ROUNDS = 1500,
        EVENTS = 14
    };
    build_seed();
    FILE *file = getenv("JFRC_SAVE_SEED") ? fopen(getenv("JFRC_SAVE_SEED"), "wb") : NULL;
    if (file) {
        fwrite(in.bytes.data, 1, in.bytes.size, file);
        fclose(file);
    }
    jfrc_set_log(JFRC_LOG_OFF, NULL, NULL);
    unsigned seed = 1;
    for (int round = 0; round < ROUNDS; round++) {
        uint8_t *copy = memcpy(malloc(in.bytes.size), in.bytes.data, in.bytes.size);
        for (int changes = 1 + round % 4; changes > 0; changes--)
            copy[(size_t)rand_r(&seed) % in.bytes.size] = (uint8_t)(rand_r(&seed) % (round % 3 ? 8 : 256));
        LLVMFuzzerTestOneInput(copy, in.bytes.size);
        free(copy);
    }
    cr_assert_gt(imported_event_count, ROUNDS * EVENTS / 3, "most mutants were refused at the door");
}
