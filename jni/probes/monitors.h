/* The monitor probes. JVMTI has events for four of them; notify and contended exit come from instrumented
 * code. */
#ifndef JFRC_PROBES_MONITORS_H
#define JFRC_PROBES_MONITORS_H

#include <jvmti.h>
#include <stdbool.h>

void jfrc_monitors_add_callbacks(jvmtiEventCallbacks *callbacks);

/* False if the VM refuses. */
bool jfrc_monitors_switch(JNIEnv *env, bool on);

/* Natives of the hooks' class. */
void JNICALL jfrc_monitors_on_notify(JNIEnv *env, jclass unused, jthread thread, jobject object,
                                     jboolean is_inflated, jboolean all);
void JNICALL jfrc_monitors_on_unlock(JNIEnv *env, jclass unused, jthread thread, jobject object);

#endif
