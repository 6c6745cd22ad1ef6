/* The library's release, and where its messages go. jfrcore.h includes this. */
#ifndef JFRCORE_LOG_H
#define JFRCORE_LOG_H

#include "jfrcore_status.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The release of the library that is running, such as "0.3.0". Static. Signal-safe. */
JFRC_API const char *jfrc_version(void);

/* The numbers are those of jdk.jfr. */
enum jfrc_log_level {
    JFRC_LOG_TRACE = 1,
    JFRC_LOG_DEBUG = 2,
    JFRC_LOG_INFO = 3,
    JFRC_LOG_WARNING = 4,
    JFRC_LOG_ERROR = 5,
    JFRC_LOG_OFF = 6,
};

/*
 * `message` has no prefix, no final line feed, and escapes in place of control characters. It is valid during
 * the call. Calls come from any thread, one at a time, and never from a signal handler. The library may hold
 * its locks meanwhile, so the function must not call it, nor throw.
 */
typedef void jfrc_log_fn(void *context, enum jfrc_log_level level, const char *message);

/*
 * Sends the messages from `lowest` up to `log`, or for NULL to standard error. At first that is where they
 * go, from JFRC_LOG_WARNING up. Once this returns, the old function is not running and will not run again.
 *
 * A message about a commit comes up to a second late, since a commit may be in a signal handler. One about
 * a crash, or a JVM's start in the background that is held up, always goes to standard error, as do those
 * that come late in exit().
 */
JFRC_API void jfrc_set_log(enum jfrc_log_level lowest, jfrc_log_fn *log, void *context);

#ifdef __cplusplus
}
#endif

#endif
