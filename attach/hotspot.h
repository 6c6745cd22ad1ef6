/* HotSpot's own attach protocol, as jcmd speaks it. A call that fails sets the thread's last error. */
#ifndef JFRC_ATTACH_HOTSPOT_H
#define JFRC_ATTACH_HOTSPOT_H

#include "attach/target.h"
#include "jfr/format/bytes.h"
#include "os/time.h"

#define JFRC_START_UP_SECONDS 3
#define JFRC_ATTACH_TIMEOUT_SECONDS 10
#define JFRC_COMMAND_TIMEOUT_SECONDS 300

static inline uint64_t jfrc_deadline_ns(unsigned seconds)
{
    return jfrc_monotonic_ns() + seconds * JFRC_NS_PER_SECOND;
}

/* Starts the JVM's attach listener, unless it runs. */
bool jfrc_hotspot_wake(struct jfrc_target *target);

/*
 * Runs an operation. Once the JVM has answered, `output` is the text, with a NUL, and `*status` is 0 unless
 * it refused.
 */
bool jfrc_hotspot_run(struct jfrc_target *target, const char *operation, const char *const arguments[3],
                      unsigned timeout_seconds, long *status, struct jfrc_bytes *output);

/* Waits until `socket` can be read, but not for a JVM that has been stopped meanwhile. */
bool jfrc_hotspot_await(struct jfrc_target *target, int socket, unsigned timeout_seconds);

#endif
