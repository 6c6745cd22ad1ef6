#include <stdio.h>

#include "tests/api/fixture.h"

TestSuite(types, .init = enter_directory, .fini = leave_directory);

static enum jfrc_status declare(const char *name, const char *label, struct jfrc_field_def field)
{
    struct jfrc_field_def fields[] = {{"first", NULL, JFRC_VALUE_INT32}, field};
    struct jfrc_event_def def = {sizeof def, name, label, NULL, NULL, fields, 2};
    struct jfrc_event_type *type;
    return jfrc_event_declare(&def, &type);
}

Test(types, the_same_definition_is_the_same_type_and_another_is_refused)
{
    cr_redirect_stderr();
    struct jfrc_event_def def = numbered_jfrc_def;
    struct jfrc_event_type *type = NULL;
    cr_assert(jfrc_event_declare(&def, &type) == JFRC_OK && type == numbered_type());
    def.label = "Another";
    cr_assert(jfrc_event_declare(&def, &type) == JFRC_ERROR_ARGUMENT && type == numbered_type());
    cr_assert_str_eq(
        logged(),
        "[jfrcore][error] cannot declare the event type 'test.Numbered': another type has that name\n");
}

Test(types, malformed_definitions_are_refused)
{
    cr_redirect_stderr();
    const struct jfrc_field_def good = {"second", "Second", JFRC_VALUE_STRING};
    const char *const names[] = {NULL, "", "a..b", "a.", "1a", "a b", "caf\xc3\xa9", "java.lang.String",
                                 "int"};
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++)
        cr_assert_eq(declare(names[i], NULL, good), JFRC_ERROR_ARGUMENT, "name %zu", i);
    const struct jfrc_field_def fields[] = {{NULL, NULL, 2},       {"a.b", NULL, 2}, {"first", NULL, 2},
                                            {"duration", NULL, 2}, {"b", "\xff", 2}, {"b", NULL, 0},
                                            {"b", NULL, 14},       {"b", NULL, 255}};
    for (size_t i = 0; i < sizeof fields / sizeof fields[0]; i++)
        cr_assert_eq(declare("a.B", NULL, fields[i]), JFRC_ERROR_ARGUMENT, "field %zu", i);
    cr_assert_eq(declare("a.B", "\xc0\x80", good), JFRC_ERROR_ARGUMENT);
    cr_assert_eq(jfrc_event_declare(NULL, NULL), JFRC_ERROR_ARGUMENT);
    cr_assert_eq(jfrc_event_set_enabled(NULL, true), JFRC_ERROR_ARGUMENT);
    cr_assert_eq(declare("a.B", "caf\xc3\xa9", good), JFRC_OK);
    cr_assert(strstr(logged(), "'a.B': its label, category or description is not UTF-8"));
}

Test(types, past_the_limits_is_refused)
{
    cr_redirect_stderr();
    struct jfrc_event_type *type;
    struct jfrc_event_def wide = {sizeof wide, "Wide", .field_count = JFRC_MAX_EVENT_FIELDS + 1};
    cr_assert_eq(jfrc_event_declare(&wide, &type), JFRC_ERROR_LIMIT);
    enum jfrc_status status = JFRC_OK;
    int count = 0;
    for (char name[16]; status == JFRC_OK; count++) {
        sprintf(name, "T%d", count);
        status = jfrc_event_declare(&(struct jfrc_event_def){sizeof wide, name}, &type);
    }
    cr_assert(status == JFRC_ERROR_LIMIT && count > JFRC_MAX_EVENT_TYPES - 20);
}

Test(types, a_struct_may_be_shorter_or_longer_with_zeros)
{
    cr_redirect_stderr();
    struct {
        struct jfrc_event_def def;
        uint64_t later;
    } longer = {{sizeof longer, "Longer"}, 0};
    struct jfrc_event_type *type;
    cr_assert_eq(jfrc_event_declare(&longer.def, &type), JFRC_OK);
    longer.later = 1;
    cr_assert_eq(jfrc_event_declare(&longer.def, &type), JFRC_ERROR_ARGUMENT);
    struct jfrc_event_def shorter = {offsetof(struct jfrc_event_def, label), "Shorter", "\xff is not read"};
    cr_assert_eq(jfrc_event_declare(&shorter, &type), JFRC_OK);
}

Test(types, one_declared_while_recording_is_recorded_with_its_annotations)
{
    jfrc_start_file("a.jfr");
    const struct jfrc_field_def field = {"wait", "Wait", JFRC_VALUE_NANOS};
    struct jfrc_event_def def = {sizeof def, "Late", "A Label", "Outer/Inner", "Described", &field, 1};
    struct jfrc_event_type *type;
    cr_assert_eq(jfrc_event_declare(&def, &type), JFRC_OK);
    cr_assert_eq(jfrc_event_commit(type, 0, (struct jfrc_arg[]){jfrc_arg_integer(2500000000)}, 1), JFRC_OK);
    jfrc_stop();

    struct jfrc_value event = read_events("a.jfr", "Late").at[0];
    struct jfrc_time wait = jfrc_value_time(get(event, "wait"));
    cr_assert(wait.seconds == 2 && wait.nanos == 500000000);
    cr_assert_str_eq(jfrc_annotation_value(jfrc_type_annotation(event.type, 0), "value", 0), "A Label");
    cr_assert_str_eq(jfrc_annotation_value(jfrc_type_annotation(event.type, 1), "value", 1), "Inner");
    cr_assert_str_eq(jfrc_annotation_value(jfrc_type_annotation(event.type, 2), "value", 0), "Described");
}
