/* What a program that embeds the library asks of it. */
#include <stdio.h>
#include <string.h>

#include "tests/api/fixture.h"

TestSuite(embedding, .init = enter_directory, .fini = leave_directory);

Test(embedding, the_version_is_the_projects)
{
    cr_assert_str_eq(jfrc_version(), JFRC_VERSION);
}

static void keep_message(void *out, enum jfrc_log_level level, const char *message)
{
    fprintf(out, "%d %s;", level, message);
}

static void declare_badly(const char *name)
{
    struct jfrc_event_type *type;
    struct jfrc_event_def def = {.struct_size = sizeof def, .name = name};
    cr_assert_eq(jfrc_event_declare(&def, &type), JFRC_ERROR_ARGUMENT);
}

Test(embedding, messages_go_to_the_callback_from_its_level_up_until_it_is_taken_away)
{
    cr_redirect_stderr();
    char kept[1000] = "";
    FILE *out = fmemopen(kept, sizeof kept, "w");
    jfrc_set_log(JFRC_LOG_ERROR, keep_message, out);
    declare_badly("first\033");
    jfrc_set_log(JFRC_LOG_OFF, keep_message, out);
    declare_badly("second\n");
    jfrc_set_log(JFRC_LOG_WARNING, NULL, NULL);
    declare_badly("third\n");
    fclose(out);

    const char *start = "5 cannot declare the event type 'first\\x1b", *printed = logged();
    cr_assert(strncmp(kept, start, strlen(start)) == 0, "%s", kept);
    cr_assert(!strstr(kept, "second") && !strstr(kept, "third"), "%s", kept);
    cr_assert(strstr(printed, "third") && !strstr(printed, "first") && !strstr(printed, "second"), "%s",
              printed);
}

static const char *description_of(const struct jfrc_field *field)
{
    const struct jfrc_annotation *annotation;
    for (size_t i = 0; (annotation = jfrc_field_annotation(field, i)); i++) {
        if (strcmp(jfrc_type_name(jfrc_annotation_type(annotation)), "jdk.jfr.Description") == 0)
            return jfrc_annotation_value(annotation, "value", 0);
    }
    return "(none)";
}

Test(embedding, details_of_a_later_release_are_taken_unless_they_set_what_is_new)
{
    cr_redirect_stderr();
    const struct jfrc_field_def fields[] = {{"plain", NULL, JFRC_VALUE_INT32},
                                            {"told", NULL, JFRC_VALUE_INT32}};
    struct {
        struct jfrc_field_details known;
        const char *unknown;
    } details[] = {{{sizeof *details, NULL}, NULL}, {{sizeof *details, "What it is"}, "set"}};
    struct jfrc_event_def def = {sizeof def, "test.Told", .fields = fields, .field_count = 2,
                                 .field_details = &details->known};
    struct jfrc_event_type *type;
    cr_assert_eq(jfrc_event_declare(&def, &type), JFRC_ERROR_ARGUMENT);
    details[1].unknown = NULL;
    cr_assert_eq(jfrc_event_declare(&def, &type), JFRC_OK);

    cr_assert_eq(jfrc_start_file("a.jfr"), JFRC_OK);
    const struct jfrc_arg values[] = {jfrc_arg_integer(1), jfrc_arg_integer(2)};
    cr_assert_eq(jfrc_event_commit(type, 0, values, 2), JFRC_OK);
    cr_assert_eq(jfrc_stop(), JFRC_OK);
    struct events events = read_events("a.jfr", "test.Told");
    cr_assert_eq(events.count, 1);
    cr_assert_str_eq(description_of(get(events.at[0], "plain").field), "(none)");
    cr_assert_str_eq(description_of(get(events.at[0], "told").field), "What it is");
}

Test(embedding, text_is_decoded_a_character_at_a_time)
{
    const char text[] = "a\xc3\xa9\xf0\x9f\x98\x80\xff\xed\xa0\x80\xe2\x82", *at = text,
               *end = text + sizeof text - 1;
    const uint32_t expected[] = {'a', 0xe9, 0x1f600, 0xfffd, 0xd800, 0xfffd};
    for (size_t i = 0; i < sizeof expected / sizeof *expected; i++)
        cr_assert_eq(jfrc_text_next(&at, end), expected[i]);
    cr_assert_eq(at, end);
}
