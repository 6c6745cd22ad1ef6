#include "profile/period.h"

#include "select/literals.h"
#include "support/filter.h"
#include "support/java_names.h"

void period_add(struct period *sum, struct period part)
{
    if (sum->ns == 0)
        *sum = part;
    else if (part.ns != 0 && (part.ns != sum->ns || part.is_cpu != sum->is_cpu))
        sum->ns = -1;
}

static bool is_setting(void *context, const struct jfrc_type *type)
{
    (void)context;
    return strcmp(simple_name(jfrc_type_name(type)), "ActiveSetting") == 0;
}

static bool is_profiler(void *context, const struct jfrc_type *type)
{
    (void)context;
    return strcmp(jfrc_type_name(type), "jfrcore.Profiler") == 0;
}

/* Where our own profiler is the source of a type, the recording's settings for that mean nothing. */
static void read_profiler(struct period *period, struct jfrc_chunk *chunk, const char *name)
{
    bool is_cpu = strcmp(name, "jdk.ExecutionSample") == 0;
    if (!is_cpu && strcmp(name, "jfrcore.WallSample") != 0)
        return;
    struct jfrc_events *events = NULL;
    jfrc_events_create(
        chunk,
        &(struct jfrc_events_opts){.struct_size = sizeof(struct jfrc_events_opts), .select = is_profiler},
        &events);
    events = allocated(events);
    for (struct jfrc_value event; jfrc_events_next(events, &event);) {
        int64_t ns = jfrc_value_integer(jfrc_value_field(event, is_cpu ? "cpuInterval" : "wallInterval"));
        period_add(period, (struct period){ns > 0 ? ns : 0, is_cpu});
    }
    jfrc_events_destroy(events);
}

static const char *text_of(struct buffer *text, struct jfrc_value event, const char *field)
{
    text->size = 0;
    put_string_value(text, jfrc_value_field(event, field));
    return buffer_text(text);
}

/* The JDK writes period="20 ms". async-profiler writes interval=NANOSECONDS, and may count something else. */
static void read_settings(struct period *period, struct jfrc_chunk *chunk, const struct jfrc_type *type)
{
    struct jfrc_events_opts opts = {.struct_size = sizeof opts, .select = is_setting};
    struct jfrc_events *events = NULL;
    jfrc_events_create(chunk, &opts, &events); /* the chunk is loaded, so only memory can be short */
    events = allocated(events);
    bool is_cpu = strcmp(simple_name(jfrc_type_name(type)), "ExecutionSample") == 0;
    struct period interval = {0};
    bool counts_cpu = false;
    struct buffer name = {0};
    struct buffer value = {0};
    for (struct jfrc_value event; jfrc_events_next(events, &event);) {
        if ((uint64_t)jfrc_value_integer(jfrc_value_field(event, "id")) != jfrc_type_id(type))
            continue;
        struct quantity amount = {0};
        parse_quantity(text_of(&value, event, "value"), &amount);
        struct period given = {amount.amount > 0 ? saturated(amount.amount) : 0, is_cpu};
        if (strcmp(text_of(&name, event, "name"), "period") == 0 && amount.dimension == DIMENSION_TIME)
            period_add(period, given);
        else if (strcmp(name.data, "interval") == 0)
            interval = given;
        else if (strcmp(name.data, "event") == 0)
            counts_cpu = strcmp(value.data, "cpu") == 0 || strstr(value.data, "timer");
    }
    if (counts_cpu)
        period_add(period, interval);
    buffer_free(&name);
    buffer_free(&value);
    jfrc_events_destroy(events);
}

void period_read(struct period *period, struct jfrc_chunk *chunk, const struct tally *types)
{
    const struct jfrc_type *type;
    size_t wanted_count = 0;
    for (size_t i = 0; (type = jfrc_chunk_type(chunk, i)); i++) {
        const char *name = jfrc_type_name(type);
        const struct tally_entry *entry = tally_find(types, name, strlen(name));
        if (!entry || !entry->counts[0])
            continue;
        struct period own = {0};
        read_profiler(&own, chunk, name);
        if (own.ns == 0 && strstr(name, "Sample") && !strstr(name, "ObjectSample"))
            read_settings(&own, chunk, type);
        if (wanted_count++ > 0 && own.ns != period->ns)
            period->ns = -1;
        period_add(period, own);
    }
}
