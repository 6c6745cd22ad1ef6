#include "jni/hotspot/collectors.h"

#include <stdio.h>
#include <string.h>

#include "jni/hotspot/flags.h"
#include "jni/hotspot/perf_data.h"
#include "os/macros.h"

static const struct jfrc_collector collectors[] = {
    {"UseG1GC", JFRC_HEAP_G1, "G1New", "G1Old", {"G1New", "G1Full", "G1Old"}, 1},
    {"UseSerialGC", JFRC_HEAP_SERIAL, "DefNew", "SerialOld", {"DefNew", "SerialOld", NULL}, 1},
    {"UseParallelGC",
     JFRC_HEAP_PARALLEL,
     "ParallelScavenge",
     "ParallelOld",
     {"ParallelScavenge", "ParallelOld", NULL},
     1},
    {"UseConcMarkSweepGC",
     JFRC_HEAP_CMS,
     "ParNew",
     "ConcurrentMarkSweep",
     {"ParNew", "SerialOld", "ConcurrentMarkSweep"},
     1},
    {"UseShenandoahGC",
     JFRC_HEAP_SHENANDOAH,
     NULL,
     "Shenandoah",
     {"Shenandoah", "Shenandoah", "Shenandoah"},
     4},
    {"UseZGC", JFRC_HEAP_Z, NULL, "Z", {"Z", "Z", "Z"}, 3},
};

static const struct jfrc_collector generational_z = {
    "UseZGC", JFRC_HEAP_Z, "ZGC Minor", "ZGC Major", {"ZGC Minor", NULL, "ZGC Major"}, 3};

const struct jfrc_collector *jfrc_collector_find(void)
{
    for (const struct jfrc_collector *known = collectors; known < collectors + JFRC_COUNT(collectors);
         known++) {
        if (!jfrc_vm_flag_is_on(known->flag))
            continue;
        /* The switch is there only in the releases that have both kinds. */
        bool is_generational = jfrc_vm_flag_find("ZGenerational").exists
                                   ? jfrc_vm_flag_is_on("ZGenerational")
                                   : jfrc_vm_flag_find("ZCollectionIntervalMinor").exists;
        return is_generational && strcmp(known->flag, generational_z.flag) == 0 ? &generational_z : known;
    }
    return NULL;
}

struct jfrc_collector_counters jfrc_collector_counters(void)
{
    struct jfrc_collector_counters counters = {.tenuring_threshold =
                                                   jfrc_perf_number("sun.gc.policy.tenuringThreshold"),
                                               .cause = jfrc_perf_text("sun.gc.cause"),
                                               .last_cause = jfrc_perf_text("sun.gc.lastCause")};
    for (int kind = 0; kind < JFRC_PAUSE_KINDS; kind++) {
        char name[48];
        snprintf(name, sizeof name, "sun.gc.collector.%d.invocations", kind);
        counters.invocations[kind] = jfrc_perf_number(name);
    }
    return counters;
}
