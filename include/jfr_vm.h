/*
 * What a runtime tells the recorder. The JVMTI agent is one such host; a runtime that links libjfrcore
 * and writes its events with jfrcore.h is another.
 *
 * Every call is thread-safe, and none is signal-safe unless it says so. Text is UTF-8 and is copied. A
 * call that fails also logs why.
 */
#ifndef JFR_VM_H
#define JFR_VM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "jfrcore_status.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- State. These three are signal-safe. ---- */

/* Was a recording asked for, by an option or a call? */
JFRC_API bool jfr_vm_is_enabled(void);
/* Did the host switch the recorder off? */
JFRC_API bool jfr_vm_is_disabled(void);
JFRC_API bool jfr_vm_is_recording(void);

/* ---- Start-up ---- */

/*
 * The text of -XX:FlightRecorderOptions and of -XX:StartFlightRecording, such as "filename=a.jfr,
 * maxsize=50m" without the space. Either may be NULL. They take effect in the phases below. A bad option
 * fails with JFRC_ERROR_ARGUMENT, and the message names it.
 */
JFRC_API enum jfrc_status jfr_vm_on_flight_recorder_option(const char *text);
JFRC_API enum jfrc_status jfr_vm_on_start_flight_recording_option(const char *text);

/* The clock and the log. `disabled` is -XX:-FlightRecorder: no recording can then be started. */
JFRC_API enum jfrc_status jfr_vm_on_create_vm_1(bool disabled);
/*
 * The recorder and its black box. Fails with JFRC_ERROR_MEMORY, or as jfrc_start() does for a black box;
 * start-up may then go on without one.
 */
JFRC_API enum jfrc_status jfr_vm_on_create_vm_2(void);
/* The recording that was asked for. Fails as jfrc_start() does. */
JFRC_API enum jfrc_status jfr_vm_on_create_vm_3(void);

/* ---- Threads ---- */

/* A thread as events show it: an OS thread, or a virtual thread or fibre that OS threads carry. */
struct jfr_vm_thread;

struct jfr_vm_thread_info {
    size_t struct_size;
    const char *name;
    uint64_t id;       /* the runtime's own, not 0 */
    const char *group; /* may be NULL */
};

/*
 * On the new OS thread. Records jdk.ThreadStart. The result is valid until the thread exits, and NULL
 * on failure. With NULL `info` nothing is recorded or returned, and the thread is described afresh at its
 * next event. So is a thread that never calls this: by its OS name and id.
 */
JFRC_API struct jfr_vm_thread *jfr_vm_on_thread_start(const struct jfr_vm_thread_info *info);

/*
 * `starter`, which may be NULL, has made a thread that has no OS thread of its own. Records
 * jdk.ThreadStart. The result is valid until jfr_vm_on_thread_exit(), and NULL on failure.
 */
JFRC_API struct jfr_vm_thread *jfr_vm_on_java_thread_start(const struct jfr_vm_thread *starter,
                                                           const struct jfr_vm_thread_info *started);

/*
 * From now on, the calling OS thread's events are those of `thread`; for NULL, its own. Signal-safe on a
 * thread that has called it, or jfrc_thread_prepare(), before.
 */
JFRC_API void jfr_vm_on_set_current_thread(struct jfr_vm_thread *thread);

/*
 * Records jdk.ThreadEnd and frees `thread`, which no other OS thread may be carrying. For the calling
 * OS thread itself, or NULL, also hands its buffer back, unless it has called jfrc_thread_prepare().
 */
JFRC_API void jfr_vm_on_thread_exit(struct jfr_vm_thread *thread);

/* An excluded thread's events are not recorded. NULL is the thread whose events the caller now writes. */
JFRC_API void jfr_vm_exclude_thread(struct jfr_vm_thread *thread);
JFRC_API void jfr_vm_include_thread(struct jfr_vm_thread *thread);
JFRC_API bool jfr_vm_is_excluded(const struct jfr_vm_thread *thread);

/* ---- Frames ---- */

struct jfr_vm_stack;

/* How a thread's stack in the runtime is read. It then shows in the thread's events and CPU samples. */
struct jfr_vm_frame_source {
    size_t struct_size;
    void *context;
    /* On the thread itself, and never in a signal handler: adds its frames, the innermost first. */
    void (*walk)(void *context, struct jfr_vm_stack *stack);
    /*
     * In a signal handler of the thread, for each sample: makes it call jfr_vm_on_safepoint() soon. Returns
     * false if the runtime is not running there. Without this, samples have only native frames.
     */
    bool (*interrupt)(void *context);
    /*
     * Any address in the runtime's machine code. The native frames from the innermost in that file on make
     * way for the runtime's. With NULL, all do.
     */
    const void *code;
};

/* For the calling OS thread, until it ends. NULL removes the source, after which none of it is called. */
JFRC_API enum jfrc_status jfr_vm_set_frame_source(const struct jfr_vm_frame_source *source);

/* For `walk`. Tools show `module` as a class. A `line` of 0 is unknown. False once there are 128 frames. */
JFRC_API bool jfr_vm_stack_add(struct jfr_vm_stack *stack, const char *module, const char *function,
                               int32_t line);

/* Where the thread's stack can be walked: gives the samples that have asked their frames. Else it is quick.
 */
JFRC_API void jfr_vm_on_safepoint(void);

/* ---- Code ---- */

/*
 * Before code is unloaded, so that frames in it keep their names. That matters for dlclose(): all about
 * a Java class is copied when an event first refers to it.
 */
JFRC_API void jfr_vm_on_unloading_classes(void);

struct jfr_vm_method {
    size_t struct_size;
    const char *class_name; /* such as jdk/jfr/internal/event/EventWriter */
    const char *name;
    const char *descriptor;
    uint64_t is_generated; /* not 0: jdk.jfr wrote its body when it instrumented an event class */
};

/* May `caller` link to `target`? Only a generated commit() may get the raw event writer. */
JFRC_API bool jfr_vm_on_resolution(const struct jfr_vm_method *caller, const struct jfr_vm_method *target);

/* ---- The end ---- */

/*
 * Ends the recording and writes it to its file. Without one, or when `halting`, the finished chunks stay
 * in the repository instead; an in-memory recording without a file goes to jfrcore-PID.jfr after a crash.
 *
 * With `from_crash_handler` it is signal-safe: a thread of the library does the work. If that has not
 * finished in 5 seconds, the caller writes the file itself, and ends the open chunk at its last flush.
 */
JFRC_API void jfr_vm_on_vm_shutdown(bool from_crash_handler, bool halting);

/* Writes to `fd` where the recording is, if there is one. Signal-safe. */
JFRC_API void jfr_vm_on_vm_error_report(int fd);

#ifdef __cplusplus
}
#endif

#endif
