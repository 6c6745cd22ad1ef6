/* The monitor probes. JVMTI has events for four of them; notify and contended exit come from instrumented
 * code. */
#ifndef JFRC_PROBES_MONITORS_H
#define JFRC_PROBES_MONITORS_H

#include <jvmti.h>
#include <stdbool.h>

#include "jni/probes/hooks.h"

void jfrc_monitors_add_callbacks(jvmtiEventCallbacks *callbacks);

/* False if the VM refuses. */
bool jfrc_monitors_switch(JNIEnv *env, bool on);

/* For the hooks' class. */
extern const struct jfrc_monitor_natives jfrc_monitor_natives;

#endif
