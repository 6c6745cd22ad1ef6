/*
 * Attaching to a running HotSpot JVM, to switch its probes on and to record it. docs/attach.md has the
 * probes' arguments, the time-outs and the limits.
 *
 * Every call is thread-safe, but one handle is for one thread at a time. None is signal-safe.
 */
#ifndef JVM_DTRACE_H
#define JVM_DTRACE_H

#include <sys/types.h>

#include "jfrcore_status.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Asking for one type switches on its whole group. */
#define JVM_DTPROBE_METHOD_ENTRY "method-entry"
#define JVM_DTPROBE_METHOD_RETURN "method-return"

#define JVM_DTPROBE_MONITOR_ENTER "monitor-contended-enter"
#define JVM_DTPROBE_MONITOR_ENTERED "monitor-contended-entered"
#define JVM_DTPROBE_MONITOR_EXIT "monitor-contended-exit"
#define JVM_DTPROBE_MONITOR_WAIT "monitor-wait"
#define JVM_DTPROBE_MONITOR_WAITED "monitor-waited"
#define JVM_DTPROBE_MONITOR_NOTIFY "monitor-notify"
#define JVM_DTPROBE_MONITOR_NOTIFYALL "monitor-notifyall"

#define JVM_DTPROBE_OBJECT_ALLOC "object-alloc"

#define JVM_DTPROBE_ALL "*"

typedef struct jfrc_attachment jvm_t;

/*
 * Connects to the JVM, and loads libjfrcore into it if it is not there yet. NULL on failure. Only the
 * JVM's own user and root may, and nothing but a JVM that can answer is ever signalled.
 */
JFRC_API jvm_t *jvm_attach(pid_t pid);

/*
 * Holds these probe types on until jvm_detach() or the end of this process, and returns `count`. On failure
 * it returns -1 and has changed nothing. With a `count` of 0 it only checks, without waiting, that the JVM
 * still has this client.
 */
JFRC_API int jvm_enable_dtprobes(jvm_t *jvm, int count, const char **types);

/* Waits until the probes that nobody else needs are off: 0, or -1. Frees the handle in either case. */
JFRC_API int jvm_detach(jvm_t *jvm);

/* Why the calling thread's last call of this header failed, or NULL if it did not. Valid until its next. */
JFRC_API const char *jvm_get_last_error(void);

/*
 * Limits the method probes that later calls of jvm_enable_dtprobes() ask for to the classes that match
 * `patterns`, such as "com.example.*,java.util.HashMap". NULL is every class. The text is copied. 0, or -1.
 */
JFRC_API int jfrc_attach_set_probe_filter(jvm_t *jvm, const char *patterns);

/*
 * Attaches, runs one command and detaches. "start", "dump", "stop" and "check" take the KEY=VALUE
 * arguments of jcmd's JFR commands. "probes" reports which probes are on, after acting on any of
 * "extended=on|off", "monitor=on|off" and "detach-all".
 *
 * Returns what the command printed, for the caller to free(); NULL on failure.
 */
JFRC_API char *jfrc_attach_command(pid_t pid, const char *command, int count, const char *const *arguments);

/*
 * The absolute path of the libjfrcore.so that attaching would load, also for -agentpath. It is
 * $JFRCORE_LIBRARY, or the library that is running, or that of the program's installation. For the caller to
 * free(); NULL on failure.
 */
JFRC_API char *jfrc_attach_find_library(void);

#ifdef __cplusplus
}
#endif

#endif
