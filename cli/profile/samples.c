#include "profile/samples.h"

#include "support/escape.h"
#include "support/java_names.h"
#include "support/message.h"

struct weighed_stack {
    struct jfrc_value stack;
    uint64_t weight;
};

struct reading {
    struct samples *samples;
    const struct sample_query *query;
    struct buffer stacks;         /* of struct weighed_stack */
    struct buffer stack_numbers;  /* by constant: a uint32_t, 1 more than its index in `stacks` */
    struct buffer method_numbers; /* by constant: a uint32_t, 1 more than its index in the methods */
    struct buffer frames;
    struct buffer raw_name;
    struct buffer name;
};

static bool has_stack_trace(const struct jfrc_type *type)
{
    const struct jfrc_field *field;
    for (size_t i = 0; (field = jfrc_type_field(type, i)); i++) {
        if (strcmp(jfrc_field_name(field), "stackTrace") == 0)
            return true;
    }
    return false;
}

static bool is_sample(void *context, const struct jfrc_type *type)
{
    struct reading *reading = context;
    if (!has_stack_trace(type))
        return false;
    if (filter_accepts(&(struct filter){.events = sample_event(reading->query)}, type))
        return true;
    tally_get_text(&reading->samples->other_types, jfrc_type_name(type));
    return false;
}

/* A weight that is missing, negative or endless counts as 0. */
static uint64_t weigh(struct reading *reading, struct jfrc_value event)
{
    if (!reading->query->weight)
        return 1;
    struct jfrc_value value = jfrc_value_field(event, reading->query->weight);
    if (value.kind < JFRC_KIND_BYTE || value.kind > JFRC_KIND_DOUBLE)
        return 0;
    reading->samples->has_weights = true;
    double amount = jfrc_value_double(value);
    if (jfrc_field_flags(value.field) & JFRC_FIELD_IS_TIMESPAN) {
        struct jfrc_time time = jfrc_value_time(value);
        amount = (double)time.seconds * 1e9 + time.nanos;
        reading->samples->is_weight_time = true;
    }
    return amount > 0 && amount < 0x1p62 ? (uint64_t)(amount + 0.5) : 0;
}

static uint32_t method_index(struct reading *reading, struct jfrc_value method)
{
    uint32_t *number = buffer_item(&reading->method_numbers, method.constant, sizeof *number);
    if (*number && method.constant)
        return *number - 1;
    reading->raw_name.size = reading->name.size = 0;
    put_method_name(&reading->raw_name, method,
                    METHOD_STABLE | (reading->query->has_parameters ? METHOD_PARAMETERS : 0));
    put_escaped(&reading->name, ESCAPE_LINE, reading->raw_name.data, reading->raw_name.size);
    *number = tally_get(&reading->samples->methods, reading->name.data, reading->name.size)->index + 1;
    return *number - 1;
}

static void report_stack(struct reading *reading, const struct weighed_stack *weighed, stack_fn *on_stack,
                         void *context)
{
    struct jfrc_members members = jfrc_value_members(jfrc_value_field(weighed->stack, "frames"));
    size_t count = members.left > 0 ? members.left : 1;
    reading->frames.size = 0;
    struct frame *frames = buffer_extend(&reading->frames, count * sizeof *frames);
    if (members.left == 0)
        frames[0] = (struct frame){tally_get_text(&reading->samples->methods, "[no stack trace]")->index, 0};
    struct jfrc_value frame;
    for (struct frame *next = frames; jfrc_members_next(&members, &frame); next++) {
        int64_t line =
            reading->query->has_lines ? jfrc_value_integer(jfrc_value_field(frame, "lineNumber")) : 0;
        next->method = method_index(reading, jfrc_value_field(frame, "method"));
        next->line = line > 0 ? (uint32_t)line : 0;
    }
    on_stack(context, frames, count, weighed->weight);
}

void samples_read(struct samples *samples, const struct sample_query *query, struct jfrc_chunk *chunk,
                  stack_fn *on_stack, void *context)
{
    struct reading reading = {.samples = samples, .query = query};
    struct jfrc_events_opts opts = {.struct_size = sizeof opts, .select = is_sample, .context = &reading};
    struct jfrc_events *events = NULL;
    jfrc_events_create(chunk, &opts, &events); /* the chunk is loaded, so only memory can be short */
    events = allocated(events);
    uint32_t stack_count = 0;
    for (struct jfrc_value event; jfrc_events_next(events, &event); samples->event_count++) {
        struct weighed_stack sample = {jfrc_value_field(event, "stackTrace"), weigh(&reading, event)};
        samples->weight += sample.weight;
        if (sample.weight == 0)
            continue;
        if (sample.stack.kind && !sample.stack.constant) {
            report_stack(&reading, &sample, on_stack, context); /* stored in the event itself */
            continue;
        }
        uint32_t *number = buffer_item(&reading.stack_numbers, sample.stack.constant, sizeof *number);
        if (*number == 0)
            *number = ++stack_count;
        struct weighed_stack *sum = buffer_item(&reading.stacks, *number - 1, sizeof *sum);
        sample.weight += sum->weight;
        *sum = sample;
    }
    jfrc_events_destroy(events);

    for (size_t i = 0; i < stack_count; i++)
        report_stack(&reading, buffer_item(&reading.stacks, i, sizeof(struct weighed_stack)), on_stack,
                     context);
    buffer_free(&reading.stacks);
    buffer_free(&reading.stack_numbers);
    buffer_free(&reading.method_numbers);
    buffer_free(&reading.frames);
    buffer_free(&reading.raw_name);
    buffer_free(&reading.name);
}

void samples_add(struct samples *sum, const struct samples *part)
{
    sum->event_count += part->event_count;
    sum->weight += part->weight;
    sum->has_weights |= part->has_weights;
    sum->is_weight_time |= part->is_weight_time;
    for (size_t i = 0; i < part->other_types.count; i++)
        tally_get_text(&sum->other_types, part->other_types.entries[i]->key);
}

void samples_explain_absence(const struct samples *samples, const struct sample_query *query)
{
    if (samples->event_count > 0) {
        if (query->weight && !samples->has_weights)
            message("warning: the %s events have no numeric field '%s'", sample_event(query), query->weight);
        return;
    }
    struct buffer others = {0};
    for (size_t i = 0; i < samples->other_types.count; i++)
        put_format(&others, "%s%s", i ? ", " : "; --event can choose from ",
                   samples->other_types.entries[i]->key);
    message("warning: there are no %s events with stack traces%s", sample_event(query), buffer_text(&others));
    buffer_free(&others);
}

void samples_free(struct samples *samples)
{
    tally_free(&samples->methods);
    tally_free(&samples->other_types);
}
