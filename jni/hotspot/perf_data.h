/* HotSpot's performance counters, the ones that jstat shows. There are none with -XX:-UsePerfData. */
#ifndef JFRC_JNI_HOTSPOT_PERF_DATA_H
#define JFRC_JNI_HOTSPOT_PERF_DATA_H

#include <stdint.h>

/* Each call searches. The address is good until the VM exits, and the VM keeps its value current. */
const volatile int64_t *jfrc_perf_number(const char *name);
const char *jfrc_perf_text(const char *name);

#endif
