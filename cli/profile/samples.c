#include "profile/samples.h"

#include <inttypes.h>
#include <stdlib.h>

#include "select/fields.h"
#include "select/occasion.h"
#include "support/escape.h"
#include "support/filter.h"
#include "support/java_names.h"
#include "support/message.h"
#include "symbols/source_frames.h"

/* What tells stacks apart. The frames are zeroed where the query does not ask for them. */
struct stack_key {
    uint32_t constant;
    struct frame thread;
    struct frame group;
};

struct summed_stack {
    struct jfrc_value stack;
    struct stack_key key;
    struct stack_sum sum;
};

struct reading {
    struct samples *samples;
    const struct sample_query *query;
    char *weight_path;
    const struct jfrc_type *weighed_type; /* the last one that was asked for the field */
    struct jfrc_chunk *chunk;
    struct occasions occasions;
    struct buffer stacks;         /* of struct summed_stack */
    struct buffer stack_numbers;  /* by constant: a uint32_t, 1 more than its latest index in `stacks` */
    struct tally stack_keys;      /* where there are groups or threads; counter 0 is such a number */
    struct buffer method_numbers; /* by constant: a uint32_t, 1 more than its index in the methods */
    struct buffer class_numbers;  /* by constant: a uint32_t, 1 more than its index in the spellings */
    const struct jfrc_type *method_type; /* the last that was found to be usual */
    struct buffer frames;
    struct buffer frame_methods; /* of uint32_t constants */
    bool has_build_ids;
    struct tally places; /* by method constant and position: where its source frames start, and their count */
    struct buffer source_frames; /* of struct frame */
    struct buffer raw_name;
    struct buffer name;
};

char *sample_query_alias(struct sample_query *query, int option, char *text)
{
    static char wall[] = "jfrcore.WallSample", cpu[] = "jdk.ExecutionSample";
    if (option != SELECT_SUBJECT)
        return text;
    query->is_wall = strcmp(text, "wall") == 0;
    return query->is_wall ? wall : strcmp(text, "cpu") == 0 ? cpu : text;
}

void sample_query_note(struct sample_query *query, int option, const char *text)
{
    if (option == SELECT_SUBJECT || (option == SELECT_EVENTS && !query->event))
        query->event = text;
    else if (option == SELECT_BY)
        query->by = text;
}

void sample_query_finish(struct sample_query *query)
{
    if (query->is_wall && !query->weight)
        query->weight = "samples";
    if (query->event)
        return;
    query->event = "ExecutionSample";
    selection_set(query->selection, SELECT_SUBJECT, query->event, &(struct buffer){0});
}

static bool is_sample(void *context, const struct jfrc_type *type)
{
    struct reading *reading = context;
    if (!field_named(type, "stackTrace"))
        return false;
    bool is_wanted = filter_accepts(&(struct filter){.events = reading->query->types}, type) &&
                     selection_wants_type(reading->query->selection, type);
    tally_get_text(&reading->samples->types, jfrc_type_name(type))->counts[0] |= is_wanted;
    return is_wanted;
}

static void check_weight(struct reading *reading, const struct jfrc_type *type)
{
    struct samples *samples = reading->samples;
    reading->weighed_type = type;
    const struct jfrc_field *field = path_field(type, reading->weight_path, &samples->weight_doubt);
    if (field && field_is_number(field)) {
        samples->weight_doubt.stage = DOUBT_NONE;
        samples->dimension = field_dimension(field);
    }
}

/* A weight that is missing, negative or endless counts as 0. */
static uint64_t weigh(struct reading *reading, struct jfrc_value event)
{
    if (!reading->weight_path)
        return 1;
    if (event.type != reading->weighed_type && reading->samples->weight_doubt.stage != DOUBT_NONE)
        check_weight(reading, event.type);
    long double amount;
    bool is_there = value_number(path_value(event, reading->weight_path), &amount);
    return is_there && amount > 0 && amount < 0x1p62L ? (uint64_t)(amount + 0.5L) : 0;
}

/* Of `raw_name`. */
static uint32_t name_index(struct reading *reading)
{
    reading->name.size = 0;
    put_escaped(&reading->name, ESCAPE_LINE, reading->raw_name.data, reading->raw_name.size);
    return tally_get(&reading->samples->methods, reading->name.data, reading->name.size)->index;
}

/* The fields that a method's name depends on, as every JDK orders them. */
enum {
    CLASS,
    NAME,
    DESCRIPTOR,
    MODIFIERS,
    PART_COUNT,
};

static bool is_usual_method_type(const struct jfrc_type *type)
{
    static const char *const names[PART_COUNT] = {"type", "name", "descriptor", "modifiers"};
    for (size_t i = 0; i < PART_COUNT; i++) {
        if (!jfrc_type_field(type, i) || strcmp(jfrc_field_name(jfrc_type_field(type, i)), names[i]) != 0)
            return false;
    }
    return true;
}

static bool decode_method(struct reading *reading, struct jfrc_value method, struct jfrc_decoded *parts)
{
    if (method.kind != JFRC_KIND_STRUCT ||
        (method.type != reading->method_type && !is_usual_method_type(method.type)))
        return false;
    reading->method_type = method.type;
    struct jfrc_members members = jfrc_value_members(method);
    return jfrc_members_decode(&members, parts, PART_COUNT) == PART_COUNT &&
           parts[CLASS].kind == JFRC_KIND_STRUCT && parts[NAME].kind == JFRC_KIND_STRING &&
           parts[DESCRIPTOR].kind == JFRC_KIND_STRING && parts[MODIFIERS].kind == JFRC_KIND_INT;
}

/* A number for the class's name, which is the same in every chunk and never 0. */
static uint32_t class_number(struct reading *reading, uint32_t constant)
{
    uint32_t *number = buffer_item(&reading->class_numbers, constant, sizeof *number);
    if (!*number) {
        reading->raw_name.size = 0;
        put_bytes(&reading->raw_name, &(uint32_t){0}, sizeof(uint32_t)); /* so it is no method's spelling */
        put_string_value(&reading->raw_name,
                         jfrc_value_field(jfrc_chunk_constant(reading->chunk, constant), "name"));
        *number =
            tally_get(reading->samples->spellings, reading->raw_name.data, reading->raw_name.size)->index + 1;
    }
    return *number;
}

/* Copying the parts is much quicker than making a name of them, and serves as a key to the name. */
static struct tally_entry *spelling_of(struct reading *reading, const struct jfrc_decoded *parts)
{
    const uint32_t head[] = {class_number(reading, parts[CLASS].constant), (uint32_t)parts[NAME].length,
                             parts[MODIFIERS].integer & NATIVE_MODIFIER};
    reading->raw_name.size = 0;
    put_bytes(&reading->raw_name, head, sizeof head);
    put_bytes(&reading->raw_name, parts[NAME].text, parts[NAME].length);
    put_bytes(&reading->raw_name, parts[DESCRIPTOR].text, parts[DESCRIPTOR].length);
    return tally_get(reading->samples->spellings, reading->raw_name.data, reading->raw_name.size);
}

static uint32_t method_index(struct reading *reading, struct jfrc_value method)
{
    struct jfrc_decoded parts[PART_COUNT];
    bool is_spelled = reading->samples->spellings && decode_method(reading, method, parts);
    uint64_t *known = is_spelled ? spelling_of(reading, parts)->counts : &(uint64_t){0};
    if (!reading->has_build_ids && (!is_spelled || parts[MODIFIERS].integer & NATIVE_MODIFIER))
        reading->has_build_ids = method_has_build_id(method);
    if (!*known) {
        reading->raw_name.size = 0;
        put_method_name(&reading->raw_name, method,
                        METHOD_STABLE | (reading->query->has_parameters ? METHOD_PARAMETERS : 0));
        *known = name_index(reading) + 1;
    }
    return (uint32_t)*known - 1;
}

static void read_frames(struct reading *reading, struct jfrc_value array, struct frame *frames, size_t count)
{
    uint32_t *constants = buffer_item(&reading->frame_methods, 0, count * sizeof *constants);
    uint32_t *numbers =
        buffer_item(&reading->method_numbers, 0,
                    (jfrc_chunk_constant_count(reading->chunk) + (size_t)1) * sizeof *numbers);
    jfrc_value_constants(array, "method", constants, count);
    bool needs_walk = reading->query->has_lines;
    for (size_t i = 0; i < count; i++) {
        uint32_t *number = &numbers[constants[i]];
        if (constants[i] && !*number)
            *number = method_index(reading, jfrc_chunk_constant(reading->chunk, constants[i])) + 1;
        frames[i] = (struct frame){*number - 1, 0};
        needs_walk |= !constants[i];
    }
    struct jfrc_members members = jfrc_value_members(array);
    struct jfrc_value frame;
    for (size_t i = 0; needs_walk && jfrc_members_next(&members, &frame); i++) {
        if (!constants[i]) /* it is missing, or stored in the frame itself */
            frames[i].method = method_index(reading, jfrc_value_field(frame, "method"));
        int64_t line =
            reading->query->has_lines ? jfrc_value_integer(jfrc_value_field(frame, "lineNumber")) : 0;
        frames[i].line = line > 0 ? (uint32_t)line : 0;
    }
}

static void add_source_frame(struct reading *reading, struct jfrc_value method, struct source_frame source)
{
    const struct sample_query *query = reading->query;
    reading->raw_name.size = 0;
    put_function_name(&reading->raw_name, method, source.function,
                      METHOD_STABLE | (query->has_parameters ? METHOD_PARAMETERS : 0));
    const char *slash = source.file ? strrchr(source.file, '/') : NULL;
    if (query->names_lines && source.line)
        put_format(&reading->raw_name, "%s%s:%" PRIu32, source.file ? " " : "",
                   slash         ? slash + 1
                   : source.file ? source.file
                                 : "",
                   source.line);
    struct frame frame = {name_index(reading), query->has_lines ? source.line : 0};
    if (query->has_lines && source.file)
        source_file_note(buffer_text(&reading->name), source.file);
    put_bytes(&reading->source_frames, &frame, sizeof frame);
}

/* Replaces the frames by those of the source, in which inlined functions have their own. Returns their count.
 */
static size_t read_source_frames(struct reading *reading, struct jfrc_value array)
{
    reading->frames.size = 0;
    struct jfrc_members members = jfrc_value_members(array);
    for (struct jfrc_value frame; jfrc_members_next(&members, &frame);) {
        struct jfrc_value method = jfrc_value_field(frame, "method");
        int64_t line = jfrc_value_integer(jfrc_value_field(frame, "lineNumber"));
        const int64_t key[] = {method.constant, line,
                               jfrc_value_integer(jfrc_value_field(frame, "bytecodeIndex"))};
        uint64_t *span = tally_get(&reading->places, key, sizeof key)->counts;
        if (span[1] == 0 || !method.constant) {
            span[0] = reading->source_frames.size;
            size_t count;
            const struct source_frame *sources = source_frames_of(frame, &count);
            for (size_t i = 0; i < count; i++)
                add_source_frame(reading, method, sources[i]);
            if (count == 0)
                add_source_frame(reading, method,
                                 (struct source_frame){.line = line > 0 ? (uint32_t)line : 0});
            span[1] = reading->source_frames.size - span[0];
        }
        put_bytes(&reading->frames, reading->source_frames.data + span[0], span[1]);
    }
    return reading->frames.size / sizeof(struct frame);
}

/* For a group's text, or else for a thread. */
static struct frame posing_frame(struct reading *reading, const char *text, struct jfrc_value thread)
{
    reading->raw_name.size = 0;
    put_char(&reading->raw_name, '[');
    bool is_there = text || put_value_text(&reading->raw_name, thread);
    put(&reading->raw_name, text ? text : is_there ? "" : "none");
    put_char(&reading->raw_name, ']');
    return (struct frame){name_index(reading), is_there};
}

static void report_stack(struct reading *reading, const struct summed_stack *summed, stack_fn *on_stack,
                         void *context)
{
    struct jfrc_value array = jfrc_value_field(summed->stack, "frames");
    size_t count = jfrc_value_members(array).left;
    reading->frames.size = 0;
    struct frame *frames = buffer_extend(&reading->frames, (count + 3) * sizeof *frames);
    if (count > 0)
        read_frames(reading, array, frames, count);
    else
        frames[count++] =
            (struct frame){tally_get_text(&reading->samples->methods, "[no stack trace]")->index, 0};
    if (jfrc_value_members(array).left > 0 && (reading->has_build_ids || reading->query->names_lines)) {
        count = read_source_frames(reading, array);
        frames = (struct frame *)buffer_extend(&reading->frames, 2 * sizeof *frames) - count;
    }
    if (reading->query->has_threads)
        frames[count++] = summed->key.thread;
    if (reading->query->by)
        frames[count++] = summed->key.group;
    on_stack(context, frames, count, &summed->sum);
}

static void add_sample(struct reading *reading, const struct summed_stack *sample)
{
    size_t count = reading->stacks.size / sizeof *sample;
    uint32_t *number = buffer_item(&reading->stack_numbers, sample->key.constant, sizeof *number);
    if (reading->query->by || reading->query->has_threads) {
        uint64_t *kept = tally_get(&reading->stack_keys, &sample->key, sizeof sample->key)->counts;
        *kept = *kept ? *kept : count + 1;
        *number = (uint32_t)*kept;
    }
    if (*number == 0 || *number > count) {
        *number = (uint32_t)count + 1;
        put_bytes(&reading->stacks, sample, sizeof *sample);
        return;
    }
    struct summed_stack *known = buffer_item(&reading->stacks, *number - 1, sizeof *known);
    known->sum.weight += sample->sum.weight;
    known->sum.event_count++;
    known->sum.squares += sample->sum.squares;
}

void samples_read(struct samples *samples, const struct sample_query *query, struct jfrc_chunk *chunk,
                  stack_fn *on_stack, void *context)
{
    struct reading reading = {
        .samples = samples,
        .query = query,
        .chunk = chunk,
        .weight_path = query->weight ? path_compile(query->weight) : NULL,
    };
    struct jfrc_events_opts opts = {.struct_size = sizeof opts, .select = is_sample, .context = &reading};
    struct selected *events = selected_create(query->selection, chunk, &opts);
    for (struct jfrc_value event; selected_next(events, &event); samples->event_count++) {
        uint64_t weight = weigh(&reading, event);
        samples->weight += weight;
        if (weight == 0)
            continue;
        struct summed_stack sample = {jfrc_value_field(event, "stackTrace"),
                                      .sum = {weight, 1, (double)weight * (double)weight}};
        sample.key.constant = sample.stack.constant;
        if (query->has_threads)
            sample.key.thread = posing_frame(&reading, NULL, event_thread(&reading.occasions, event));
        if (query->by)
            sample.key.group = posing_frame(&reading, selected_group(events), (struct jfrc_value){0});
        if (sample.stack.kind && !sample.stack.constant)
            report_stack(&reading, &sample, on_stack, context); /* stored in the event itself */
        else
            add_sample(&reading, &sample);
    }
    selected_destroy(events);

    for (size_t i = 0; i < reading.stacks.size / sizeof(struct summed_stack); i++)
        report_stack(&reading, buffer_item(&reading.stacks, i, sizeof(struct summed_stack)), on_stack,
                     context);
    free(reading.weight_path);
    buffer_free(&reading.stacks);
    buffer_free(&reading.stack_numbers);
    tally_free(&reading.stack_keys);
    buffer_free(&reading.method_numbers);
    buffer_free(&reading.class_numbers);
    buffer_free(&reading.frames);
    buffer_free(&reading.frame_methods);
    tally_free(&reading.places);
    buffer_free(&reading.source_frames);
    buffer_free(&reading.raw_name);
    buffer_free(&reading.name);
}

void samples_add(struct samples *sum, struct samples *part)
{
    sum->event_count += part->event_count;
    sum->weight += part->weight;
    doubt_merge(&sum->weight_doubt, &part->weight_doubt);
    if (part->dimension)
        sum->dimension = part->dimension;
    for (size_t i = 0; i < part->types.count; i++)
        tally_get_text(&sum->types, part->types.entries[i]->key)->counts[0] |=
            part->types.entries[i]->counts[0];
}

static int conclude_weight(struct doubt *doubt, const struct sample_query *query, int status)
{
    if (doubt->stage == DOUBT_FIELD && doubt->distance <= MAX_SLIPS) {
        message("%s", buffer_text(&doubt->text));
        return STATUS_USAGE;
    }
    if (query->weight && doubt->stage != DOUBT_NONE)
        message("warning: the %s events have no numeric field '%s'", query->event, query->weight);
    return status;
}

int samples_conclude(struct samples *samples, const struct sample_query *query, int status)
{
    if (!has_result(status))
        return status;
    if (samples->event_count > 0)
        return conclude_weight(&samples->weight_doubt, query, status);
    struct buffer others = {0};
    bool has_wanted = false;
    int64_t from_ns;
    int64_t to_ns;
    selection_window(query->selection, &from_ns, &to_ns);
    for (size_t i = 0; i < samples->types.count; i++) {
        has_wanted |= samples->types.entries[i]->counts[0] != 0;
        put_format(&others, "%s%s", i ? ", " : "; --event can choose from ", samples->types.entries[i]->key);
    }
    if (has_wanted || (samples->types.count == 0 && (from_ns > INT64_MIN || to_ns < INT64_MAX)))
        message("warning: no %s event passes the selection", query->event);
    else
        message("warning: there are no %s events with stack traces%s", query->event, buffer_text(&others));
    buffer_free(&others);
    return status;
}

void samples_free(struct samples *samples)
{
    tally_free(&samples->methods);
    tally_free(&samples->types);
    buffer_free(&samples->weight_doubt.text);
}
