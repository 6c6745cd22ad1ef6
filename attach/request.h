/* What a client can ask for. Both ends check it: the client to say what is wrong, and the JVM to use it. */
#ifndef JFRC_ATTACH_REQUEST_H
#define JFRC_ATTACH_REQUEST_H

#include "jfr/runtime/options.h"

#define JFRC_REQUEST_ENABLE "enable" /* the class filter, then probe types */
#define JFRC_REQUEST_PROBES "probes"

/* The values of the option `probes` too. */
enum jfrc_probe_group {
    JFRC_PROBES_ALLOC = 0x1,
    JFRC_PROBES_METHOD = 0x2,
    JFRC_PROBES_MONITOR = 0x4,
    JFRC_PROBES_ALL = 0x7,
};

/* Calls that fail set the thread's last error. */
bool jfrc_request_read_types(size_t count, const char *const *types, unsigned *groups);

/* Patterns of class names, with commas between them. */
bool jfrc_request_check_filter(const char *filter);

struct jfrc_recording_command {
    const char *name;
    const char *class_name; /* in the front end */
    /* In the order of its execute() on JDK 11, ending in NULL. NULL for start, whose keys are the agent's. */
    const char *const *keys;
};

const struct jfrc_recording_command *jfrc_request_find_command(const char *name);

/* Logs what is wrong with a value. `options` borrows `arguments`; free it whatever the result. */
bool jfrc_request_read_options(const struct jfrc_recording_command *command, size_t count,
                               const char *const *arguments, int jdk_feature, struct jfrc_options *options);

/* Both ends say these. */
#define JFRC_NO_RECORDINGS "No available recordings.\n"
#define JFRC_HOTSPOT_IN_CHARGE "HotSpot's own recorder is in charge"

#endif
