#include "select/occasion.h"

#include <math.h>

#include "select/fields.h"

static bool is_in_ticks(const struct jfrc_field *field)
{
    const struct jfrc_annotation *annotation;
    for (size_t i = 0; (annotation = jfrc_field_annotation(field, i)); i++) {
        const char *unit = jfrc_annotation_value(annotation, "value", 0);
        if (unit && strcmp(jfrc_type_name(jfrc_annotation_type(annotation)), "jdk.jfr.Timespan") == 0)
            return strcmp(unit, "TICKS") == 0;
    }
    return false;
}

static const struct layout *layout_of(struct occasions *occasions, const struct jfrc_type *type)
{
    static const char *const thread_fields[] = {"sampledThread", "eventThread", "thread"};
    struct layout *layout = &occasions->layouts[jfrc_type_id(type) % LAYOUT_SLOTS];
    if (layout->type == type)
        return layout;
    const struct jfrc_field *second = jfrc_type_field(type, 1);
    *layout = (struct layout){.type = type};
    layout->has_duration = second && strcmp(jfrc_field_name(second), "duration") == 0;
    layout->is_duration_ticks =
        layout->has_duration && (is_in_ticks(second) || !(jfrc_field_flags(second) & JFRC_FIELD_IS_TIMESPAN));
    for (size_t i = 0; i < sizeof thread_fields / sizeof *thread_fields && !layout->thread_field; i++) {
        const struct jfrc_field *field = field_named(type, thread_fields[i]);
        if (field && jfrc_type_kind(jfrc_field_type(field)) == JFRC_KIND_STRUCT)
            layout->thread_field = thread_fields[i];
    }
    return layout;
}

/* As in the JDK, the start is the first field, whatever its name. */
struct interval event_interval(struct occasions *occasions, struct jfrc_value event)
{
    const struct layout *layout = layout_of(occasions, event.type);
    struct jfrc_members members = jfrc_value_members(event);
    members.left = members.left > 0 ? 1U + layout->has_duration : 0;
    struct jfrc_value member = {0};
    jfrc_members_next(&members, &member);
    int64_t start = jfrc_value_integer(member);
    int64_t length = 0;
    long double ns;
    if (jfrc_members_next(&members, &member) && layout->is_duration_ticks)
        length = jfrc_value_integer(member);
    else if (layout->has_duration && value_number(member, &ns))
        length = saturated(ns * (long double)occasions->clock.ticks_per_second / 1e9L);
    int64_t end = start;
    if (length > 0 && __builtin_add_overflow(start, length, &end))
        end = INT64_MAX;
    return (struct interval){start, end};
}

struct jfrc_value event_thread(struct occasions *occasions, struct jfrc_value event)
{
    const char *name = layout_of(occasions, event.type)->thread_field;
    return name ? jfrc_value_field(event, name) : (struct jfrc_value){0};
}

uint64_t thread_identity(struct jfrc_value thread)
{
    int64_t java_id = jfrc_value_integer(jfrc_value_field(thread, "javaThreadId"));
    int64_t os_id =
        thread_is_virtual(thread) ? 0 : jfrc_value_integer(jfrc_value_field(thread, "osThreadId"));
    if (java_id > 0)
        return (uint64_t)java_id << THREAD_OS_BITS |
               (os_id > 0 ? (uint64_t)os_id % (1U << THREAD_OS_BITS) : 0);
    return os_id > 0 ? (uint64_t)1 << 63 | (uint64_t)os_id << THREAD_OS_BITS : 0;
}

int64_t ticks_to_time(const struct jfrc_clock *clock, int64_t ticks)
{
    double elapsed = (double)(int64_t)((uint64_t)ticks - (uint64_t)clock->start_ticks);
    if (clock->ticks_per_second > 0)
        elapsed /= (double)clock->ticks_per_second / 1e9;
    int64_t elapsed_ns = fabs(elapsed) < 0x1p62 ? (int64_t)elapsed : saturated(elapsed);
    int64_t time_ns;
    if (__builtin_add_overflow(clock->start_ns, elapsed_ns, &time_ns))
        return elapsed_ns > 0 ? INT64_MAX : INT64_MIN;
    return time_ns;
}

/* The rate of the ticks is only an estimate, so they drift from the time of day. */
bool is_same_clock(const struct jfrc_clock *a, const struct jfrc_clock *b)
{
    double error_ns = fabs((double)ticks_to_time(a, b->start_ticks) - (double)b->start_ns);
    return a->ticks_per_second == b->ticks_per_second &&
           error_ns < 1e7 + fabs((double)a->start_ns - (double)b->start_ns) / 1000;
}

bool continues_process(const struct jfrc_clock *clock, int64_t end_ns, const struct jfrc_clock *next)
{
    return is_same_clock(clock, next) && (double)next->start_ns > (double)end_ns - 1e7;
}

int64_t chunk_end_ns(const struct jfrc_chunk *chunk)
{
    const struct jfrc_chunk_details *info = jfrc_chunk_info(chunk);
    return saturated((long double)info->clock.start_ns +
                     (long double)(info->duration_ns > 0 ? info->duration_ns : 0));
}

uint32_t processes_note(struct processes *processes, const char *name, const struct jfrc_chunk *chunk)
{
    const struct jfrc_clock *clock = &jfrc_chunk_info(chunk)->clock;
    bool is_same = processes->count > 0 && (continues_process(&processes->clock, processes->end_ns, clock) ||
                                            strcmp(buffer_text(&processes->name), name) == 0);
    uint64_t *process = tally_get(&processes->chunks, clock, sizeof *clock)->counts;
    if (*process == 0) /* else it is known: the dumps of one process repeat its chunks */
        *process = is_same ? processes->process : ++processes->count;
    processes->name.size = 0;
    put(&processes->name, name);
    processes->clock = *clock;
    processes->end_ns = chunk_end_ns(chunk);
    return processes->process = (uint32_t)*process;
}

uint32_t processes_find(const struct processes *processes, const struct jfrc_chunk *chunk)
{
    const struct jfrc_clock *clock = &jfrc_chunk_info(chunk)->clock;
    const struct tally_entry *entry = tally_find(&processes->chunks, clock, sizeof *clock);
    return entry ? (uint32_t)entry->counts[0] : 0;
}

void processes_free(struct processes *processes)
{
    tally_free(&processes->chunks);
    buffer_free(&processes->name);
}
