#include "jfr/trigger/watch.h"

#include <stdio.h>
#include <string.h>

#include "jfr/format/cursor.h"
#include "jfr/recorder/metadata.h"
#include "os/clock.h"
#include "os/lock.h"
#include "os/log.h"
#include "os/thread.h"
#include "os/time.h"

enum {
    MAX_MATCHES = 4 * JFRC_MAX_TRIGGERS, /* each class loader's copy of a class is a type */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct watch {
    struct jfrc_triggers triggers;
    void (*on_hit)(void);
    struct {
        uint64_t least_ticks, quiet_until_ticks;
        bool has_matched, is_told;
    } states[JFRC_MAX_TRIGGERS];
    uint64_t quiet_ticks, resting_until_ticks;

    uint64_t metadata_serial; /* that the matches are of */
    struct match {
        const struct jfrc_type *type; /* of the consumer's schema */
        uint64_t type_id;
        size_t trigger;
    } matches[MAX_MATCHES];
    size_t match_count;
    uint64_t id_bits; /* one for each id of those, modulo 64 */

    bool has_hit;
    struct jfrc_hit hit;
} watch;

void jfrc_watch_set(const struct jfrc_triggers *triggers, void (*on_hit)(void))
{
    jfrc_lock(&lock);
    watch =
        (struct watch){.triggers = *triggers, .on_hit = on_hit, .has_hit = watch.has_hit, .hit = watch.hit};
    jfrc_unlock(&lock);
}

static uint64_t ticks_of(uint64_t ns)
{
    unsigned __int128 ticks = (unsigned __int128)ns * jfrc_clock_ticks_per_second() / JFRC_NS_PER_SECOND;
    return ticks < INT64_MAX ? (uint64_t)ticks : INT64_MAX;
}

static bool has_duration(const struct jfrc_type *type)
{
    return type->is_event && type->field_count > 1 && strcmp(type->fields[1].name, "duration") == 0;
}

static bool is_called(const struct jfrc_type *type, const char *name)
{
    const char *dot = strrchr(type->name, '.');
    return strcmp(type->name, name) == 0 || (dot && strcmp(dot + 1, name) == 0);
}

/* The newest types come first, in case there are too many. */
static void find_matches(const struct jfrc_schema *schema)
{
    watch.match_count = watch.id_bits = 0;
    uint64_t window_ns = watch.triggers.window_ns;
    watch.quiet_ticks = ticks_of(window_ns > JFRC_NS_PER_SECOND ? window_ns : JFRC_NS_PER_SECOND);
    for (size_t i = schema->type_count; i-- > 0;) {
        const struct jfrc_type *type = &schema->types[i];
        for (size_t trigger = 0; trigger < watch.triggers.count && has_duration(type); trigger++) {
            if (watch.match_count == MAX_MATCHES || !is_called(type, watch.triggers.items[trigger].type))
                continue;
            watch.matches[watch.match_count++] = (struct match){type, type->id, trigger};
            watch.id_bits |= UINT64_C(1) << type->id % 64;
            watch.states[trigger].least_ticks = ticks_of(watch.triggers.items[trigger].duration_ns);
            watch.states[trigger].has_matched = true;
        }
    }
}

static void fire(const struct match *match, uint64_t start_ticks, uint64_t duration_ticks)
{
    uint64_t end_ticks = start_ticks + duration_ticks, now_ticks = jfrc_clock_ticks();
    if (end_ticks < watch.states[match->trigger].quiet_until_ticks || end_ticks < watch.resting_until_ticks)
        return;
    /* C may give any times, and one in the future must not silence the trigger until then. */
    watch.states[match->trigger].quiet_until_ticks =
        (end_ticks < now_ticks ? end_ticks : now_ticks) + watch.quiet_ticks;
    if (!watch.has_hit) {
        watch.hit = (struct jfrc_hit){"", end_ticks, duration_ticks, start_ticks, jfrc_monotonic_ns()};
        snprintf(watch.hit.type, sizeof watch.hit.type, "%s", match->type->name);
        watch.has_hit = true;
        watch.on_hit();
    }
    if (start_ticks < watch.hit.earliest_ticks)
        watch.hit.earliest_ticks = start_ticks;
}

static void judge(uint64_t type_id, struct jfrc_cursor fields)
{
    struct jfrc_cursor start = fields;
    jfrc_cursor_skip_varint(&fields);
    int64_t duration_ticks = (int64_t)jfrc_cursor_varint(&fields);
    for (const struct match *match = watch.matches; match < watch.matches + watch.match_count; match++) {
        if (match->type_id == type_id && duration_ticks >= (int64_t)watch.states[match->trigger].least_ticks)
            fire(match, jfrc_cursor_varint(&(struct jfrc_cursor){.at = start.at, .end = start.end}),
                 (uint64_t)duration_ticks);
    }
}

void jfrc_watch_events(const struct jfrc_metadata *metadata, const uint8_t *events, size_t size)
{
    if (!metadata->schema)
        return;
    jfrc_lock(&lock);
    if (watch.metadata_serial != metadata->record->serial)
        find_matches(metadata->schema);
    watch.metadata_serial = metadata->record->serial;
    for (size_t at = 0; at < size && watch.id_bits;) {
        struct jfrc_cursor event = jfrc_cursor_over(events + at, size - at);
        uint64_t event_bytes = jfrc_cursor_varint(&event), type_id = jfrc_cursor_varint(&event);
        if (event.failed || event_bytes == 0 || event_bytes > size - at)
            break;
        if (watch.id_bits >> type_id % 64 & 1)
            judge(type_id, event);
        at += event_bytes;
    }
    jfrc_unlock(&lock);
}

bool jfrc_watch_hit(struct jfrc_hit *hit, bool takes)
{
    jfrc_lock(&lock);
    bool has_hit = watch.has_hit;
    *hit = watch.hit;
    watch.has_hit &= !takes;
    jfrc_unlock(&lock);
    return has_hit;
}

void jfrc_watch_rest_until(uint64_t ticks)
{
    jfrc_lock(&lock);
    watch.resting_until_ticks = ticks;
    jfrc_unlock(&lock);
}

void jfrc_watch_tell_of_idle(void)
{
    for (size_t i = 0; i < JFRC_MAX_TRIGGERS; i++) {
        jfrc_lock(&lock);
        struct jfrc_trigger trigger = watch.triggers.items[i];
        bool is_idle = i < watch.triggers.count && watch.metadata_serial && !watch.states[i].has_matched &&
                       !watch.states[i].is_told;
        watch.states[i].is_told |= is_idle;
        jfrc_unlock(&lock);
        if (is_idle)
            jfrc_log(JFRC_LOG_WARNING, "so far no event type with a duration is called %s, as a trigger asks",
                     trigger.type);
    }
}

JFRC_AFTER_FORK(2)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    watch.has_hit = false;
    watch.metadata_serial = 0;
}
