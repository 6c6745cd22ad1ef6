/* How `jfrc record` reaches a program that is no JVM: by preloading. */
#ifndef JFRC_CLI_RECORD_NATIVE_H
#define JFRC_CLI_RECORD_NATIVE_H

#include <stdint.h>

struct native_plan {
    const char *path, *blackbox; /* the second may be NULL */
    uint64_t cpu_ns, wall_ns;    /* 0 if not asked for */
};

/*
 * Sets the environment for the program that this process is about to become. If that cannot be profiled, says
 * why, and exits unless it may have been meant to start JVMs: that is, unless no interval was asked for.
 */
void prepare_native(const char *program, const struct native_plan *plan);

#endif
