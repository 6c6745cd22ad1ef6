/* The options cpu and wall: the profiler of jfr/sampler, with Java's frames under the native ones. */
#ifndef JFRC_JNI_EVENTS_THREADS_MIXED_PROFILE_H
#define JFRC_JNI_EVENTS_THREADS_MIXED_PROFILE_H

#include "jfr/runtime/options.h"

/* False if they are wrong. They hold from now on. */
bool jfrc_mixed_profile_take_options(const struct jfrc_options *options);

/* Around recording, and before a chunk ends. */
void jfrc_mixed_profile_begin(void);
void jfrc_mixed_profile_end(void);
void jfrc_mixed_profile_on_vm_death(void);
void jfrc_mixed_profile_end_chunk(void);

/* Is it the source of that type of the VM's? Then no other sampler may hear that the type is on. */
bool jfrc_mixed_profile_writes(int64_t type_id);

#endif
