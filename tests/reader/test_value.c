#include <string.h>

#include "tests/reader/fixture.h"

TestSuite(value, .fini = tear_down);

Test(value, integers_have_the_width_and_sign_of_their_type)
{
    begin_with("100 E event z:Z b:B ub:B@Unsigned c:C s:S us:S@Unsigned i:I ui:I@Unsigned j:J wide:I");
    add_values(&built, "bbbiiiiivv", 2, 0xff, 0xff, 0xffff, 0xffff, 0xffff, -1, -1, (uint64_t)INT64_MIN,
               UINT64_MAX);
    add_event(&built, 100);
    open_built();
    const int64_t expected[] = {1, -1, 255, 65535, -1, 65535, -1, UINT32_MAX, INT64_MIN, -1};
    struct jfrc_members members = jfrc_value_members(event_at(0));
    cr_assert_eq(members.left, 10);
    struct jfrc_value member;
    for (size_t i = 0; jfrc_members_next(&members, &member); i++)
        cr_expect_eq(jfrc_value_integer(member), expected[i % 10], "%s", jfrc_field_name(member.field));
}

Test(value, floats_are_big_endian)
{
    begin_with("100 E event f:F d:D");
    add_values(&built, "bbbbd", 0xbf, 0xc0, 0, 0, 0.1);
    add_event(&built, 100);
    open_built();
    cr_expect_eq(jfrc_value_double(jfrc_value_field(event_at(0), "f")), -1.5);
    cr_expect_eq(jfrc_value_double(jfrc_value_field(event_at(0), "d")), 0.1);
}

Test(value, strings_come_in_six_encodings)
{
    begin_with("100 E event texts:T[");
    add_values(&built, "iiis", STRING_ID, 1, 7, "pooled");
    add_checkpoint(&built, 1);
    add_values(&built, "issbis", 6, NULL, "", JFRC_STRING_POOLED, 7, "\xc3\xa9");
    add_values(&built, "biiibib", JFRC_STRING_UTF16, 2, 0xd83d, 0xde00, JFRC_STRING_LATIN1, 1, 0xe9);
    add_event(&built, 100);
    open_built();
    const char *expected[] = {"(null)", "", "pooled", "\xc3\xa9", "\xf0\x9f\x98\x80", "\xc3\xa9"};
    struct jfrc_members members = jfrc_value_members(jfrc_value_field(event_at(0), "texts"));
    for (size_t i = 0; i < 6; i++) {
        struct jfrc_value member;
        cr_assert(jfrc_members_next(&members, &member));
        cr_expect_str_eq(text_of(member), expected[i]);
    }
    cr_expect_eq(members.left, 0);
}

Test(value, times_are_converted_from_their_units)
{
    begin_with(
        "100 E event at:J@Timestamp=TICKS ms:J@Timestamp=MILLISECONDS_SINCE_EPOCH span:J@Timespan=TICKS "
        "us:I@Timespan=MICROSECONDS s:J@Timespan=SECONDS never:J@Timestamp=TICKS ever:J@Timespan=TICKS "
        "odd:J@Timespan=FORTNIGHTS");
    add_values(&built, "iiiiivvi", 990, 1500, 7, -1, 90, (uint64_t)INT64_MIN, (uint64_t)INT64_MAX, 2);
    add_event(&built, 100);
    open_built();
    const struct jfrc_time expected[] = {
        {999999999, 999999995}, {1, 500000000},         {0, 3},         {-1, 999999000}, {90, 0},
        {INT64_MIN, 0},         {INT64_MAX, 999999999}, {INT64_MIN, 0},
    };
    struct jfrc_members members = jfrc_value_members(event_at(0));
    for (size_t i = 0; i < 8; i++) {
        struct jfrc_value member;
        cr_assert(jfrc_members_next(&members, &member));
        struct jfrc_time time = jfrc_value_time(member);
        cr_expect(time.seconds == expected[i].seconds && time.nanos == expected[i].nanos, "%s",
                  jfrc_field_name(member.field));
    }
    cr_expect_eq(jfrc_chunk_info(chunk)->utc_offset_s, -4 * 3600);

    jfrc_chunk_set_clock(chunk, (struct jfrc_clock){.ticks_per_second = 10});
    cr_expect_eq(jfrc_value_time(jfrc_value_field(event_at(0), "at")).seconds, 99);
}

Test(value, keys_have_64_bits_and_belong_to_their_pool)
{
    begin_with("20 A simple text:T\n21 B simple text:T\n100 E event a:20* b:21* low:20* zero:21*");
    add_values(&built, "iivsis", 20, 2, UINT64_MAX, "a", -1, "low");
    add_values(&built, "iivsis", 21, 2, UINT64_MAX, "b", 0, "zero");
    add_checkpoint(&built, 2);
    add_values(&built, "vvii", UINT64_MAX, UINT64_MAX, -1, 0);
    add_event(&built, 100);
    open_built();
    const char *names[] = {"a", "b", "low", "zero"};
    for (size_t i = 0; i < 4; i++)
        cr_expect_str_eq(text_of(jfrc_value_field(event_at(0), names[i])), names[i]);
    cr_expect_eq(jfrc_value_key(jfrc_value_field(event_at(0), "a")), UINT64_MAX);
}

Test(value, what_is_absent_is_null_and_can_be_chained)
{
    begin_with("20 A struct n:I\n100 E event none:20* missing:20*");
    add_values(&built, "ii", 0, 5);
    add_event(&built, 100);
    open_built();
    const char *names[] = {"none", "missing", "undeclared"};
    for (size_t i = 0; i < 3; i++) {
        struct jfrc_value value = jfrc_value_field(jfrc_value_field(event_at(0), names[i]), "n");
        cr_expect_eq(value.kind, JFRC_KIND_NULL);
        cr_expect_eq(jfrc_value_double(value), 0);
        cr_expect_eq(jfrc_value_key(value), 0);
        cr_expect_eq(jfrc_value_time(value).seconds, INT64_MIN);
        cr_expect_eq(jfrc_value_members(value).left, 0);
        cr_expect_str_eq(text_of(value), "(null)");
    }
    cr_expect_null(jfrc_chunk_problem(chunk));
}

Test(value, a_circle_of_wrappers_or_strings_is_null)
{
    begin_with("20 A simple self:20*\n100 E event a:20* text:T");
    add_values(&built, "iiiiiiibi", 20, 1, 1, 1, STRING_ID, 1, 1, JFRC_STRING_POOLED, 1);
    add_checkpoint(&built, 2);
    add_values(&built, "ibi", 1, JFRC_STRING_POOLED, 1);
    add_event(&built, 100);
    open_built();
    cr_assert_eq(event_at(0).kind, JFRC_KIND_STRUCT);
    cr_expect_eq(jfrc_value_field(event_at(0), "a").kind, JFRC_KIND_NULL);
    cr_expect_eq(jfrc_value_field(event_at(0), "text").kind, JFRC_KIND_NULL);
}

Test(value, of_two_definitions_the_older_checkpoint_stays)
{
    begin_with("20 A simple text:T\n100 E event a:20*");
    add_values(&built, "iiis", 20, 1, 1, "older");
    add_checkpoint(&built, 1);
    add_values(&built, "iiis", 20, 1, 1, "newer");
    add_checkpoint(&built, 1);
    add_values(&built, "i", 1);
    add_event(&built, 100);
    open_built();
    cr_expect_str_eq(text_of(jfrc_value_field(event_at(0), "a")), "older");
}

Test(value, many_constants_keep_their_keys)
{
    enum {
        COUNT = 5000,
    };
    begin_with("20 A struct n:J\n100 E event all:20*[");
    add_values(&built, "ii", 20, COUNT);
    for (uint64_t i = 1; i <= COUNT; i++)
        add_values(&built, "vv", i << 40, i);
    add_checkpoint(&built, 1);
    add_values(&built, "i", COUNT);
    for (uint64_t i = 1; i <= COUNT; i++)
        add_values(&built, "v", i << 40);
    add_event(&built, 100);
    open_built();
    struct jfrc_members members = jfrc_value_members(jfrc_value_field(event_at(0), "all"));
    int64_t right = 0;
    for (struct jfrc_value member; jfrc_members_next(&members, &member);)
        right += integer_of(member, "n") == right + 1 && member.constant <= COUNT;
    cr_expect_eq(right, COUNT);
    cr_expect_eq(jfrc_chunk_constant_count(chunk), COUNT);
    cr_expect_eq(jfrc_value_key(jfrc_chunk_constant(chunk, 7)), (uint64_t)7 << 40);
    cr_expect_eq(jfrc_chunk_constant(chunk, COUNT + 1).kind, JFRC_KIND_NULL);
}

Test(value, annotations_and_types_can_be_listed)
{
    begin_with("20 Symbol simple text:T\n100 E event span:J@Timespan=SECONDS names:20*[");
    open_built();
    const struct jfrc_type *type = NULL;
    for (size_t i = 0; jfrc_chunk_type(chunk, i); i++)
        type = jfrc_chunk_type(chunk, i);
    cr_expect(jfrc_type_id(type) == 100 && jfrc_type_is_event(type));
    cr_expect_eq(jfrc_field_flags(jfrc_type_field(type, 0)), JFRC_FIELD_IS_TIMESPAN);
    cr_expect_eq(jfrc_field_flags(jfrc_type_field(type, 1)), JFRC_FIELD_IS_ARRAY);
    cr_expect_eq(jfrc_type_kind(jfrc_field_type(jfrc_type_field(type, 1))), JFRC_KIND_STRING);
    cr_expect_null(jfrc_type_field(type, 2));
    const struct jfrc_annotation *annotation = jfrc_field_annotation(jfrc_type_field(type, 0), 0);
    cr_expect_str_eq(jfrc_type_name(jfrc_annotation_type(annotation)), "jdk.jfr.Timespan");
    cr_expect_str_eq(jfrc_annotation_value(annotation, "value", 0), "SECONDS");
    cr_expect_null(jfrc_annotation_value(annotation, "value", 1));
    cr_expect_null(jfrc_annotation_value(annotation, "val", 0));
}

/* Holds what jfrc_members_decode() gives against the calls for one value. Returns how many it left to those.
 */
static size_t compare_decoding(struct jfrc_value owner, size_t capacity)
{
    struct jfrc_members bulk = jfrc_value_members(owner);
    struct jfrc_members single = bulk;
    size_t left_over = 0;
    for (struct jfrc_value value; bulk.left > 0;) {
        struct jfrc_decoded decoded[4];
        size_t count = jfrc_members_decode(&bulk, decoded, capacity);
        for (const struct jfrc_decoded *member = decoded; member < decoded + count; member++) {
            cr_assert(jfrc_members_next(&single, &value));
            cr_assert(member->kind == value.kind && member->constant == value.constant &&
                          member->field == value.field && member->flags == jfrc_field_flags(value.field),
                      "%s", jfrc_field_name(value.field));
            if (value.kind >= JFRC_KIND_BOOLEAN && value.kind <= JFRC_KIND_LONG)
                cr_expect_eq(member->integer, jfrc_value_integer(value));
            if (member->flags & (JFRC_FIELD_IS_TIMESTAMP | JFRC_FIELD_IS_TIMESPAN))
                cr_expect(member->time.seconds == jfrc_value_time(value).seconds &&
                          member->time.nanos == jfrc_value_time(value).nanos);
            if (value.kind == JFRC_KIND_FLOAT || value.kind == JFRC_KIND_DOUBLE)
                cr_expect_eq(member->real, jfrc_value_double(value));
            if (value.kind == JFRC_KIND_STRING)
                cr_expect(member->length == strlen(text_of(value)) &&
                          !memcmp(member->text, text_of(value), member->length));
        }
        if (count < capacity && jfrc_members_next(&bulk, &value))
            left_over += jfrc_members_next(&single, &value);
    }
    cr_expect_eq(single.left, 0);
    return left_over;
}

Test(value, decoding_in_bulk_gives_the_same_values)
{
    begin_with(
        "20 A struct n:I\n21 W simple text:T\n100 E event at:J@Timestamp=TICKS us:I@Timespan=MICROSECONDS "
        "z:Z b:B us:S@Unsigned j:J f:F d:D text:T null:T accent:T a:20* missing:20* w:21* inside:20 list:I[ "
        "last:I");
    add_values(&built, "iiiiiiis", 20, 1, 1, 7, 21, 1, 1, "wrapped");
    add_checkpoint(&built, 2);
    add_values(&built, "iibbivbbbbd", 990, -1, 2, 0xff, 0xffff, (uint64_t)INT64_MIN, 0xbf, 0xc0, 0, 0, 0.1);
    add_values(&built, "sssiiiiiiii", "plain", NULL, "\xc3\xa9", 1, 2, 1, 8, 2, -3, 4, 5);
    add_event(&built, 100);
    open_built();
    for (size_t capacity = 1; capacity <= 4; capacity++) {
        cr_expect_eq(compare_decoding(event_at(0), capacity), 3);
        cr_expect_eq(compare_decoding(jfrc_value_field(event_at(0), "list"), capacity), 0);
    }
}

Test(value, the_constants_of_an_array_come_in_bulk)
{
    begin_with("20 M struct n:I\n21 F struct line:I m:20* bci:I\n22 G struct text:T m:20*\n"
               "100 E event plain:21[ mixed:22[");
    add_values(&built, "iiiiii", 20, 2, 300, 7, 9, 8);
    add_checkpoint(&built, 1);
    add_values(&built, "iiiiiiiiii", 3, -1, 9, 0, 200, 4, 1, 0, 300, 2);
    add_values(&built, "isisisi", 3, "a", 9, "b", 4, "c", 300);
    add_event(&built, 100);
    open_built();
    for (size_t i = 0; i < 4; i++) {
        uint32_t numbers[] = {99, 99, 99, 99};
        jfrc_value_constants(jfrc_value_field(event_at(0), i % 2 ? "mixed" : "plain"), "m", numbers,
                             3 + i / 2);
        cr_expect_eq(integer_of(jfrc_chunk_constant(chunk, numbers[0]), "n"), 8);
        cr_expect_eq(numbers[1], 0);
        cr_expect_eq(integer_of(jfrc_chunk_constant(chunk, numbers[2]), "n"), 7);
        cr_expect_eq(numbers[3], i / 2 ? 0 : 99);
    }
    uint32_t number = 99;
    jfrc_value_constants(event_at(0), "m", &number, 1);
    cr_expect_eq(number, 0);
}
