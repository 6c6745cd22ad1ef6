/* jfrc metadata: the declared types, as Java-like classes. */
#include "command.h"
#include "support/escape.h"
#include "support/filter.h"
#include "support/output.h"
#include "support/recordings.h"
#include "support/tally.h"

/* The counters of a type's entry. */
enum {
    GROUP,
    TEXT_START,
    TEXT_BYTES,
};

struct catalogue {
    struct filter filter;
    struct tally types; /* by name; the first declaration is shown */
    struct buffer text;
};

static void put_annotation_element(struct buffer *out, const struct jfrc_annotation *annotation,
                                   const struct jfrc_field *element)
{
    const char *name = jfrc_field_name(element);
    const char *quote = jfrc_type_kind(jfrc_field_type(element)) == JFRC_KIND_STRING ? "\"" : "";
    bool is_list =
        jfrc_field_flags(element) & JFRC_FIELD_IS_ARRAY &&
        (!jfrc_annotation_value(annotation, name, 0) || jfrc_annotation_value(annotation, name, 1));
    put(out, is_list ? "{" : "");
    const char *value;
    for (size_t i = 0; (value = jfrc_annotation_value(annotation, name, i)); i++) {
        put(out, i ? ", " : "");
        put(out, quote);
        put_name(out, value);
        put(out, quote);
    }
    put(out, is_list ? "}" : "");
}

static void put_annotation(struct buffer *out, const struct jfrc_annotation *annotation, const char *indent)
{
    const struct jfrc_type *type = jfrc_annotation_type(annotation);
    if (strcmp(jfrc_type_name(type), "jdk.jfr.Name") == 0)
        return; /* already shown as the name of what it annotates */
    put_format(out, "%s@", indent);
    put_name(out, simple_name(jfrc_type_name(type)));
    const struct jfrc_field *element;
    for (size_t i = 0; (element = jfrc_type_field(type, i)); i++) {
        put(out, i ? ", " : "(");
        if (jfrc_type_field(type, 1) || strcmp(jfrc_field_name(element), "value") != 0) {
            put_name(out, jfrc_field_name(element));
            put_char(out, '=');
        }
        put_annotation_element(out, annotation, element);
    }
    put(out, jfrc_type_field(type, 0) ? ")\n" : "\n");
}

static void put_field(struct buffer *out, const struct jfrc_field *field)
{
    const struct jfrc_annotation *annotation;
    for (size_t i = 0; (annotation = jfrc_field_annotation(field, i)); i++)
        put_annotation(out, annotation, "  ");
    put(out, "  ");
    put_name(out, simple_name(jfrc_type_name(jfrc_field_type(field))));
    put(out, jfrc_field_flags(field) & JFRC_FIELD_IS_ARRAY ? "[] " : " ");
    put_name(out, jfrc_field_name(field));
    put(out, ";\n");
}

static void put_type(struct buffer *out, const struct jfrc_type *type)
{
    const char *name = jfrc_type_name(type);
    if (strchr(name, '.')) {
        put(out, "@Name(\"");
        put_name(out, name);
        put(out, "\")\n");
    }
    const struct jfrc_annotation *annotation;
    for (size_t i = 0; (annotation = jfrc_type_annotation(type, i)); i++)
        put_annotation(out, annotation, "");
    put(out, "class ");
    put_name(out, simple_name(name));
    if (jfrc_type_super_name(type)) {
        put(out, " extends ");
        put_name(out, jfrc_type_super_name(type));
    }
    put(out, " {\n");
    const struct jfrc_field *field;
    for (size_t i = 0; (field = jfrc_type_field(type, i)); i++) {
        put(out, i ? "\n" : "");
        put_field(out, field);
    }
    put(out, "}\n\n");
}

/* Plain types come first and events last. */
static uint64_t group_of(const struct jfrc_type *type)
{
    static const char *const late[] = {"java.lang.annotation.Annotation", "jdk.jfr.SettingControl",
                                       "jdk.jfr.Event"};
    const char *super_name = jfrc_type_super_name(type);
    for (size_t i = 0; super_name && i < sizeof late / sizeof *late; i++) {
        if (strcmp(super_name, late[i]) == 0)
            return i + 2;
    }
    return super_name != NULL;
}

static void add_types(void *context, const char *name, struct jfrc_chunk *chunk, void *result)
{
    (void)name;
    (void)result;
    struct catalogue *catalogue = context;
    bool is_filtered = catalogue->filter.events || catalogue->filter.categories;
    const struct jfrc_type *type;
    for (size_t i = 0; (type = jfrc_chunk_type(chunk, i)); i++) {
        if (is_filtered && !filter_accepts(&catalogue->filter, type))
            continue;
        struct tally_entry *entry = tally_get_text(&catalogue->types, jfrc_type_name(type));
        if (entry->counts[TEXT_BYTES] > 0)
            continue;
        entry->counts[GROUP] = group_of(type);
        entry->counts[TEXT_START] = catalogue->text.size;
        put_type(&catalogue->text, type);
        entry->counts[TEXT_BYTES] = catalogue->text.size - entry->counts[TEXT_START];
    }
}

/* By group, then package, then name. */
static int compare_types(const struct tally_entry *a, const struct tally_entry *b)
{
    if (a->counts[GROUP] != b->counts[GROUP])
        return a->counts[GROUP] < b->counts[GROUP] ? -1 : 1;
    size_t a_package = (size_t)(simple_name(a->key) - a->key);
    size_t b_package = (size_t)(simple_name(b->key) - b->key);
    int order = memcmp(a->key, b->key, a_package < b_package ? a_package : b_package);
    if (order == 0 && a_package != b_package)
        return a_package < b_package ? -1 : 1;
    return order ? order : strcmp(a->key, b->key);
}

static int run(int argc, char **argv)
{
    struct catalogue catalogue = {0};
    for (int option; (option = next_option(argc, argv)) != -1;) {
        if (option == 'e')
            option_text("--events", &catalogue.filter.events);
        else
            option_text("--categories", &catalogue.filter.categories);
    }
    int status =
        read_recordings(input_arguments(argv), &(struct steps){.context = &catalogue, .finish = add_types});
    if (catalogue.types.count == 0 && status != STATUS_FAILED)
        message("warning: no event type matches the filter");

    tally_sort(&catalogue.types, compare_types);
    struct buffer out = {0};
    for (size_t i = 0; i < catalogue.types.count; i++) {
        const uint64_t *counts = catalogue.types.entries[i]->counts;
        put_bytes(&out, catalogue.text.data + counts[TEXT_START], counts[TEXT_BYTES]);
    }
    output_flush(&out);
    buffer_free(&out);
    buffer_free(&catalogue.text);
    tally_free(&catalogue.types);
    return status;
}

const struct command metadata_command = {
    .name = "metadata",
    .purpose = "Show the types, with their fields and annotations",
    .arguments = "[--events LIST] [--categories LIST] FILE...",
    .details = FILTER_HELP "\n"
                           "Examples:\n"
                           "  jfrc metadata --events ThreadPark app.jfr\n"
                           "  jfrc metadata --categories GC app.jfr\n",
    .short_options = ":h",
    .options =
        (const struct option[]){
            {"events", required_argument, NULL, 'e'},
            {"categories", required_argument, NULL, 'c'},
            {"help", no_argument, NULL, 'h'},
            {0},
        },
    .run = run,
};
