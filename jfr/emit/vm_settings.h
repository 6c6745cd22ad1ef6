/* What the front end has asked of the VM's own events. Each value stands alone, for any thread. */
#ifndef JFRC_EMIT_VM_SETTINGS_H
#define JFRC_EMIT_VM_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

enum {
    JFRC_FIRST_JAVA_TYPE_ID = 500, /* the front end takes lower ids for the VM's own types */
};

struct jfrc_event_settings {
    _Atomic bool enabled;
    _Atomic bool has_stack_trace;
    _Atomic int64_t threshold_ticks;
    _Atomic int64_t cutoff_ticks; /* or, on JDK 25, the level of an event that has one */
    _Atomic int64_t throttle_samples;
    _Atomic int64_t throttle_period_ms;
    _Atomic int64_t sampling_interval_ms; /* 0 is off */
};

/* NULL if `type_id` is not that of a VM event. */
struct jfrc_event_settings *jfrc_event_settings(int64_t type_id);

/* The master switch of thread sampling. */
extern _Atomic bool jfrc_may_sample_threads;

#endif
