#include <criterion/criterion.h>
#include <stdio.h>

#include "jfr/format/schema.h"
#include "tests/reader/builder.h"

static struct jfrc_bytes descriptor;
static struct jfrc_schema *schema;

static void clear(void)
{
    jfrc_bytes_free(&descriptor);
    jfrc_schema_destroy(schema);
    schema = NULL;
}

static enum jfrc_status parse(const char *types)
{
    clear();
    build_descriptor(&descriptor, types);
    return jfrc_schema_parse(descriptor.data, descriptor.size, &schema);
}

TestSuite(schema, .fini = clear);

Test(schema, types_are_linked_whatever_their_order)
{
    cr_assert_eq(parse("9000000000 E event pairs:30[ other:30* text:T\n30 Pair struct a:I b:30*"), JFRC_OK);
    jfrc_bytes_free(&descriptor);
    const struct jfrc_type *event = jfrc_schema_find_id(schema, 9000000000);
    const struct jfrc_type *pair = jfrc_schema_find_name(schema, "Pair");
    cr_expect(event->is_event && !event->is_all_varints && event == &schema->types[event->index]);
    cr_expect(!pair->is_event && pair->is_all_varints && pair->kind == JFRC_KIND_STRUCT);
    cr_expect(event->fields[0].type == pair && event->fields[0].is_array && !event->fields[0].is_pooled);
    cr_expect(event->fields[1].type == pair && !event->fields[1].is_array && event->fields[1].is_pooled);
    cr_expect_eq(event->fields[2].type, schema->string_type);
    cr_expect_null(jfrc_schema_find_id(schema, 31));
    cr_expect_null(jfrc_schema_find_name(schema, "Pai"));
}

Test(schema, an_id_means_its_last_declaration)
{
    cr_assert_eq(parse("30 First struct a:I\n30 Second struct a:I"), JFRC_OK);
    cr_expect_str_eq(jfrc_schema_find_id(schema, 30)->name, "Second");
    cr_expect_null(jfrc_schema_find_name(schema, "First"));
}

Test(schema, fields_that_cannot_be_decoded_are_refused)
{
    cr_expect_eq(parse("100 E event a:99"), JFRC_ERROR_FORMAT);
    cr_expect_eq(parse("30 Empty struct\n100 E event a:30["), JFRC_ERROR_FORMAT);
    cr_expect_eq(parse("x E event a:I"), JFRC_ERROR_FORMAT);
    cr_expect_null(schema);
}

Test(schema, every_shortened_descriptor_is_refused)
{
    build_descriptor(&descriptor, "100 E event a:I@Unsigned");
    size_t refused = 0;
    for (size_t size = 0; size < descriptor.size; size++)
        refused += jfrc_schema_parse(descriptor.data, size, &schema) == JFRC_ERROR_FORMAT;
    cr_expect_eq(refused, descriptor.size);
}

Test(schema, too_many_fields_are_past_the_limit)
{
    static char types[16 + 4 * (JFRC_SCHEMA_MAX_FIELDS + 1)];
    int length = sprintf(types, "100 E event");
    for (int i = 0; i < JFRC_SCHEMA_MAX_FIELDS; i++)
        length += sprintf(types + length, " a:I");
    cr_expect_eq(parse(types), JFRC_OK);
    sprintf(types + length, " a:I");
    cr_expect_eq(parse(types), JFRC_ERROR_LIMIT);
}

Test(schema, deep_nesting_is_past_the_limit)
{
    jfrc_bytes_put(&descriptor, "\x01\x01", 2);
    for (int i = 0; i < 100000; i++)
        jfrc_bytes_put(&descriptor, "\x00\x00\x01", 3);
    cr_expect_eq(jfrc_schema_parse(descriptor.data, descriptor.size, &schema), JFRC_ERROR_LIMIT);
}
