/* The collector's pauses, which are watched while a GC event or jdk.OldObjectSample is recorded. */
#ifndef JFRC_JNI_EVENTS_GC_PAUSES_H
#define JFRC_JNI_EVENTS_GC_PAUSES_H

#include <stdint.h>

/* How many have ended. */
uint64_t jfrc_gc_pause_count(void);

/* How many pauses make sure that the collector has looked at an object. */
uint64_t jfrc_gc_pauses_a_cycle(void);

/* After the last. JFRC_UNKNOWN before the first. */
int64_t jfrc_gc_heap_used_bytes(void);

#endif
