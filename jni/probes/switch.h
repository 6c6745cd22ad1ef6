/*
 * Which groups of probes are on: those that some client holds, and those that are kept on without one, by an
 * option. Thread-safe, for threads that are attached to the VM; a call returns once the change is in effect.
 * A call that fails has changed nothing, and sets the thread's last error.
 */
#ifndef JFRC_PROBES_SWITCH_H
#define JFRC_PROBES_SWITCH_H

#include <jni.h>
#include <stdio.h>

#include "jfr/runtime/options.h"

/* Starts zeroed, apart from `drop`. The switch knows it while it holds a group. */
struct jfrc_probe_client {
    void (*drop)(struct jfrc_probe_client *client); /* tells it of jfrc_probes_detach_all(); must not wait */
    unsigned groups;
    char *filter; /* of its method probes */
    struct jfrc_probe_client *next;
};

/* `filter` adds to the classes that the client has asked for before. */
bool jfrc_probes_enable(JNIEnv *env, struct jfrc_probe_client *client, unsigned groups, const char *filter);
void jfrc_probes_disable(JNIEnv *env, struct jfrc_probe_client *client, unsigned groups);
void jfrc_probes_detach_all(JNIEnv *env);

/* "Extended" is JFRC_PROBES_ALL. */
bool jfrc_probes_keep(JNIEnv *env, unsigned groups, bool on);

/* A few lines for an operator. */
void jfrc_probes_report(FILE *out);

/* Acts on `probes` and `probefilter`, in any phase and on any thread of the VM. Logs a failure. */
bool jfrc_probes_take_options(JavaVM *vm, const struct jfrc_options *options);

#endif
