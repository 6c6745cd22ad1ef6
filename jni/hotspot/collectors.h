/* Which garbage collector HotSpot runs, and what it counts. */
#ifndef JFRC_JNI_HOTSPOT_COLLECTORS_H
#define JFRC_JNI_HOTSPOT_COLLECTORS_H

#include <stdint.h>

enum jfrc_heap_kind {
    JFRC_HEAP_G1,
    JFRC_HEAP_SERIAL,
    JFRC_HEAP_PARALLEL,
    JFRC_HEAP_CMS,
    JFRC_HEAP_SHENANDOAH,
    JFRC_HEAP_Z,
    JFRC_HEAP_KINDS,
};

enum jfrc_pause_kind {
    JFRC_PAUSE_YOUNG,
    JFRC_PAUSE_FULL,
    JFRC_PAUSE_CONCURRENT, /* a pause within a concurrent cycle */
    JFRC_PAUSE_KINDS,
};

/* In the names that HotSpot's recordings use. NULL where the collector has no such thing. */
struct jfrc_collector { /* NOLINT(clang-analyzer-optin.performance.Padding): there are only a few */
    const char *flag;
    enum jfrc_heap_kind heap;
    const char *young, *old;
    const char *pauses[JFRC_PAUSE_KINDS];
    unsigned pauses_a_cycle; /* in its shortest collection */
};

/* NULL if it is none that we know. */
const struct jfrc_collector *jfrc_collector_find(void);

/* The VM keeps these current. Each is NULL if it has no such counter. */
struct jfrc_collector_counters {
    const volatile int64_t *invocations[JFRC_PAUSE_KINDS], *tenuring_threshold;
    const char *cause, *last_cause;
};

struct jfrc_collector_counters jfrc_collector_counters(void);

#endif
