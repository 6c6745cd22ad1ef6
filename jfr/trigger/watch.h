/*
 * Finds the events that last too long. The pool's consumer shows it every event once it is committed, whether
 * from Java, from C or from the VM, so a commit knows nothing of triggers.
 *
 * Every call is thread-safe. Its lock comes after the recorder's and the pool's.
 */
#ifndef JFRC_TRIGGER_WATCH_H
#define JFRC_TRIGGER_WATCH_H

#include <stdbool.h>

#include "jfr/recorder/watcher.h"

enum {
    JFRC_MAX_TRIGGERS = 16,
    JFRC_TRIGGER_WINDOW_MS = 30000, /* by default */
    JFRC_TRIGGER_TYPE_BYTES = 256,
};

struct jfrc_triggers {
    size_t count;
    struct jfrc_trigger {
        char type[JFRC_TRIGGER_TYPE_BYTES]; /* a full name, or what follows its last dot */
        uint64_t duration_ns;
    } items[JFRC_MAX_TRIGGERS];
    uint64_t window_ns;
};

/* The first event that has fired since the last was taken. */
struct jfrc_hit {
    char type[JFRC_TRIGGER_TYPE_BYTES];
    uint64_t end_ticks, duration_ticks;
    uint64_t earliest_ticks; /* the start of that or of any later one */
    uint64_t found_ns;       /* monotonic */
};

/* `on_hit` is called under locks. */
void jfrc_watch_set(const struct jfrc_triggers *triggers, void (*on_hit)(void));

/* A jfrc_event_watcher. */
void jfrc_watch_events(const struct jfrc_metadata *metadata, const uint8_t *events, size_t size);

/* False if there is none. Unless it `takes`, the hit stays. */
bool jfrc_watch_hit(struct jfrc_hit *hit, bool takes);

/* No event that ends before then fires. */
void jfrc_watch_rest_until(uint64_t ticks);

/* Warns, once for each, of the triggers that fit no type with a duration. Says nothing before it has seen
 * any.
 */
void jfrc_watch_tell_of_idle(void);

#endif
