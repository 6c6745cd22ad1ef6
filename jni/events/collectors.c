#include "jni/events/collectors.h"

#include "jni/java.h"
#include "jni/stacks/vm_structs.h"

static const struct jfrc_collector collectors[] = {
    {"UseG1GC", "G1New", "G1Old", {"G1New", "G1Full", "G1Old"}, 1},
    {"UseSerialGC", "DefNew", "SerialOld", {"DefNew", "SerialOld", NULL}, 1},
    {"UseParallelGC", "ParallelScavenge", "ParallelOld", {"ParallelScavenge", "ParallelOld", NULL}, 1},
    {"UseConcMarkSweepGC",
     "ParNew",
     "ConcurrentMarkSweep",
     {"ParNew", "SerialOld", "ConcurrentMarkSweep"},
     1},
    {"UseShenandoahGC", NULL, "Shenandoah", {"Shenandoah", "Shenandoah", "Shenandoah"}, 4},
    {"UseZGC", NULL, "Z", {"Z", "Z", "Z"}, 3},
};

static const struct jfrc_collector generational_z = {
    "UseZGC", "ZGC Minor", "ZGC Major", {"ZGC Minor", NULL, "ZGC Major"}, 3};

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
