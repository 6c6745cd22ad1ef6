/* JVMTI tells of pauses alone, so each is a collection here. The VM's counters say which kind it was, and
 * why. */
#include "jni/events/gc/pauses.h"

#include <stdio.h>
#include <string.h>

#include "jni/events/source/pending.h"
#include "jni/events/source/source.h"
#include "jni/hotspot/collectors.h"
#include "jni/hotspot/heap.h"
#include "os/clock.h"

static struct jfrc_vm_type collection_type = {.name = "jdk.GarbageCollection"},
                           young_type = {.name = "jdk.YoungGarbageCollection"},
                           old_type = {.name = "jdk.OldGarbageCollection"},
                           pause_type = {.name = "jdk.GCPhasePause"},
                           summary_type = {.name = "jdk.GCHeapSummary"},
                           old_object_type = {.name = "jdk.OldObjectSample"};

/* Set before the first callback. */
static const struct jfrc_collector *collector;
static struct jfrc_collector_counters counters;

static _Atomic uint64_t pause_count, watched_since_ticks;
static _Atomic int64_t used_bytes = JFRC_UNKNOWN;

/* The VM thread's. */
static struct {
    uint64_t start_ticks;
    struct jfrc_heap_size before;
} pause;

/* At the end of the last pause. Some collectors count one before they tell of its start. */
static _Atomic int64_t invocations[JFRC_PAUSE_KINDS];

uint64_t jfrc_gc_pause_count(void)
{
    return pause_count;
}

uint64_t jfrc_gc_pauses_a_cycle(void)
{
    return collector ? collector->pauses_a_cycle : 1;
}

int64_t jfrc_gc_heap_used_bytes(void)
{
    return used_bytes;
}

static void note_invocations(void)
{
    for (size_t kind = 0; kind < JFRC_PAUSE_KINDS; kind++)
        invocations[kind] = counters.invocations[kind] ? *counters.invocations[kind] : 0;
}

static void JNICALL on_start(jvmtiEnv *jvmti JFRC_UNUSED)
{
    pause.before = jfrc_heap_size();

    pause.start_ticks = jfrc_clock_ticks();
}

/* A young collection that turns into a full one counts as full. JFRC_PAUSE_KINDS if no counter has moved. */
static enum jfrc_pause_kind kind_of_pause(void)
{
    static const enum jfrc_pause_kind order[] = {JFRC_PAUSE_FULL, JFRC_PAUSE_YOUNG, JFRC_PAUSE_CONCURRENT};
    for (size_t i = 0; i < JFRC_COUNT(order); i++) {
        if (counters.invocations[order[i]] && *counters.invocations[order[i]] != invocations[order[i]])
            return order[i];
    }
    return JFRC_PAUSE_KINDS;
}

/* NULL if the type is off, or the pause too short for it. */
static struct jfrc_pending *event_for(struct jfrc_vm_type *type, uint64_t start_ticks, uint64_t duration)
{
    bool is_wanted =
        jfrc_vm_type_is_on(type) && (int64_t)duration >= jfrc_vm_type_settings(type)->threshold_ticks;
    struct jfrc_pending *event = is_wanted ? jfrc_pending_create(type, start_ticks) : NULL;
    if (event)
        JFRC_PENDING_ADD(event, JFRC_NUMBER("gcId", pause_count), JFRC_NUMBER("duration", duration));
    return event;
}

static int64_t end_of(int64_t start, int64_t bytes)
{
    return start == 0 || bytes == JFRC_UNKNOWN ? 0 : start + bytes;
}

static void submit_summary(uint64_t ticks, const char *when, struct jfrc_heap_size size)
{
    struct jfrc_pending *event = event_for(&summary_type, ticks, 0);
    if (!event)
        return;
    JFRC_PENDING_ADD(event, JFRC_TEXT("when", when), JFRC_NUMBER("heapUsed", size.used_bytes),
                     JFRC_NUMBER("heapSpace.start", size.start),
                     JFRC_NUMBER("heapSpace.committedSize", size.committed_bytes),
                     JFRC_NUMBER("heapSpace.committedEnd", end_of(size.start, size.committed_bytes)),
                     JFRC_NUMBER("heapSpace.reservedSize", size.reserved_bytes),
                     JFRC_NUMBER("heapSpace.reservedEnd", end_of(size.start, size.reserved_bytes)));
    jfrc_pending_submit(event);
}

static void submit_collection(enum jfrc_pause_kind kind, uint64_t duration)
{
    bool is_named = collector && kind < JFRC_PAUSE_KINDS;
    struct jfrc_pending *event = event_for(&collection_type, pause.start_ticks, duration);
    if (event) {
        /* A concurrent cycle keeps its cause to its end. That of any other is gone by now. */
        const char *why =
            counters.cause && strcmp(counters.cause, "No GC") != 0 ? counters.cause : counters.last_cause;
        snprintf(event->text, sizeof event->text, "%s", why ? why : "");
        JFRC_PENDING_ADD(event, JFRC_TEXT("name", is_named ? collector->pauses[kind] : NULL),
                         JFRC_TEXT("cause", why ? event->text : NULL), JFRC_NUMBER("sumOfPauses", duration),
                         JFRC_NUMBER("longestPause", duration));
        jfrc_pending_submit(event);
    }
    bool is_young = is_named && kind == JFRC_PAUSE_YOUNG && collector->young;
    event = is_named ? event_for(is_young ? &young_type : &old_type, pause.start_ticks, duration) : NULL;
    if (event) {
        JFRC_PENDING_ADD(event, JFRC_NUMBER("tenuringThreshold", counters.tenuring_threshold
                                                                     ? *counters.tenuring_threshold
                                                                     : JFRC_UNKNOWN));
        jfrc_pending_submit(event);
    }
    if ((event = event_for(&pause_type, pause.start_ticks, duration))) {
        JFRC_PENDING_ADD(event, JFRC_TEXT("name", "GC Pause"));
        jfrc_pending_submit(event);
    }
}

static void JNICALL on_finish(jvmtiEnv *jvmti JFRC_UNUSED)
{
    uint64_t now = jfrc_clock_ticks();
    enum jfrc_pause_kind kind = kind_of_pause();
    note_invocations();
    if (collector && !collector->young) /* all its pauses have one name, whatever it counts */
        kind = JFRC_PAUSE_CONCURRENT;
    bool was_called_off = kind == JFRC_PAUSE_KINDS && counters.invocations[JFRC_PAUSE_YOUNG];
    if (pause.start_ticks < watched_since_ticks || was_called_off)
        return;
    struct jfrc_heap_size after = jfrc_heap_size();
    submit_summary(pause.start_ticks, "Before GC", pause.before);
    submit_collection(kind, now - pause.start_ticks);
    submit_summary(now, "After GC", after);
    used_bytes = after.used_bytes;
    pause_count++;
}

static void look_at_vm(void)
{
    collector = jfrc_collector_find();
    counters = jfrc_collector_counters();
    jfrc_heap_size(); /* the first call searches, which no pause should wait for */
}

static const char *turn(JNIEnv *env JFRC_UNUSED, bool on)
{
    if (watched_since_ticks == 0)
        look_at_vm();
    watched_since_ticks = jfrc_clock_ticks();
    note_invocations();
    const jvmtiCapabilities needed = {.can_generate_garbage_collection_events = 1};
    bool done = jfrc_source_watch(JVMTI_EVENT_GARBAGE_COLLECTION_FINISH,
                                  JFRC_CALLBACK(GarbageCollectionFinish), on_finish, &needed, on) &&
                jfrc_source_watch(JVMTI_EVENT_GARBAGE_COLLECTION_START, JFRC_CALLBACK(GarbageCollectionStart),
                                  on_start, NULL, on);
    return done ? NULL : "this VM's JVMTI does not tell of collections";
}

const struct jfrc_source jfrc_gc_source = {
    JFRC_TYPES(&collection_type, &young_type, &old_type, &pause_type, &summary_type, &old_object_type), turn,
    NULL};
