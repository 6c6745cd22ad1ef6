/* Keeping the VM's classes instrumented for the groups that are on, and for no others. */
#ifndef JFRC_PROBES_CLASSES_H
#define JFRC_PROBES_CLASSES_H

#include <jvmti.h>
#include <stdbool.h>
#include <stdio.h>

void jfrc_probed_classes_add_callbacks(jvmtiEventCallbacks *callbacks);

/*
 * Retransforms the loaded classes that need it. `filter` is copied, and has the patterns of the classes that
 * get method probes. One thread at a time. On failure it sets the thread's last error, and the caller goes
 * back with another call.
 */
bool jfrc_probed_classes_set(JNIEnv *env, unsigned groups, const char *filter);

/* Lines on what has had to go without probes since all were last off. Not during jfrc_probed_classes_set().
 */
void jfrc_probed_classes_report(FILE *out);

#endif
