/*
 * Typed Flight Recorder events from C, C++ or any language with a C FFI.
 *
 *     JFRC_EVENT(request, "web.Request", "Request", "Web", "A request was served",
 *                (string, path, "Path"), (int32, status, "Status"), (bytes, size, "Size"))
 *
 *     uint64_t start = request_begin();
 *     ...
 *     request_end(start, "/index.html", 200, 5120);
 *
 * A plain program records with jfrc_start(). In a JVM that runs on jfrcore, the events join the Java
 * recordings instead.
 *
 * Every call is thread-safe, none is a cancellation point, and none is signal-safe unless it says so. Text is
 * UTF-8 and is copied; an event's strings may also be what JNI's GetStringUTFChars() gives.
 * A call that changes anything fails with JFRC_ERROR_BUSY where it could wait for its own thread, as in a log
 * function or in a malloc() that the library has called.
 * A call that fails also logs why. Structs that start with their size may grow; zero means the default.
 */
#ifndef JFRCORE_H
#define JFRCORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "jfrcore_log.h"
#include "jfrcore_status.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Recordings ---- */

struct jfrc_recording_opts {
    size_t struct_size;
    const char *path; /* written by jfrc_stop(), or at exit; NULL for none. %p is the pid, %t the time */
    const char *repository;  /* where chunks are kept; under `blackbox`, or else $TMPDIR or /tmp */
    uint64_t max_size_bytes; /* older chunks are deleted beyond this; no limit */
    uint64_t max_age_ms;     /* likewise */
    uint64_t chunk_bytes;    /* 12 MiB, or a quarter of max_size_bytes if that is less */
    uint64_t memory_bytes;   /* for events that are not in a chunk yet; 10 MiB */
    uint64_t in_memory;      /* not 0: no repository, and only the newest events are kept */
    const char *blackbox; /* a directory for the file that `jfrc recover` reads if the process dies; none */
    uint64_t overflow_blocks;     /* not 0: a thread waits for a disk that is too slow, and drops nothing */
    uint64_t cpu_interval_ns;     /* not 0: samples each thread as it uses that much CPU time; from 100 us */
    uint64_t wall_interval_ns;    /* not 0: samples running and waiting threads alike that often; from 1 ms */
    uint64_t blackbox_size_bytes; /* of all that is in the directory `blackbox`; to fit its volume */
    const char *triggers; /* such as "app.Request:200ms,app.Query:1s": these save their past there; none */
    uint64_t trigger_window_ms; /* how much of it; 30 s */
};

/*
 * Starts the process's one recording. `opts` may be NULL. Fails with JFRC_ERROR_STATE if it is running
 * or if a JVM is in charge, and with JFRC_ERROR_IO if `path`, the repository or the black box cannot be
 * written; a link or a device is tried only later. A black box stays until the process ends, and serves later
 * recordings too; asking for one in another directory fails with JFRC_ERROR_STATE. Wrong `triggers`, or any
 * without a box, fail with _ARGUMENT.
 */
JFRC_API enum jfrc_status jfrc_start(const struct jfrc_recording_opts *opts);

/* Likewise, on disk and without limits. */
JFRC_API enum jfrc_status jfrc_start_file(const char *path);

/* These three fail with JFRC_ERROR_STATE unless jfrc_start() has started a recording. */

/* Ends the current chunk. */
JFRC_API enum jfrc_status jfrc_rotate(void);

/* Writes what is recorded so far, and goes on recording. A regular file is replaced atomically, and if it is
 * this user's, its mode gains no bit for group or others. %p and %t are as above. */
JFRC_API enum jfrc_status jfrc_dump(const char *path);

/*
 * Writes the recording to its path, if it has one, and ends it. If writing fails, it keeps running
 * without a path, so that it can be dumped elsewhere; until then, exit() leaves its chunks. With a path, it
 * first lets dumps to regular files finish.
 */
JFRC_API enum jfrc_status jfrc_stop(void);

/* In a JVM, whether any Java recording is running. Signal-safe. */
JFRC_API bool jfrc_is_recording(void);

/*
 * For a new thread of a program that is profiled: samples it from now on, and unblocks SIGURG for it. Without
 * this, a thread is found within 100 ms, and gives no samples while it blocks that signal.
 */
JFRC_API void jfrc_thread_profile(void);

/*
 * Lets `jfrc attach` start, dump, stop and check this process's recording, and change the settings of its
 * event types, if it runs as the same user or as root. It lasts until the process ends; a forked child may
 * call it for itself. Fails with JFRC_ERROR_STATE in a JVM, which needs no such call, and with JFRC_ERROR_IO.
 */
JFRC_API enum jfrc_status jfrc_listen(void);

/* ---- Event types ---- */

/* The comments give each one's name in JFRC_EVENT, and the member of jfrc_arg that carries it. */
enum jfrc_value_type {
    JFRC_VALUE_BOOLEAN = 1,   /* boolean; integer */
    JFRC_VALUE_INT32 = 2,     /* int32; integer */
    JFRC_VALUE_INT64 = 3,     /* int64; integer */
    JFRC_VALUE_UINT64 = 4,    /* uint64; integer */
    JFRC_VALUE_FLOAT = 5,     /* float; real */
    JFRC_VALUE_DOUBLE = 6,    /* double; real */
    JFRC_VALUE_STRING = 7,    /* string; text and length */
    JFRC_VALUE_BYTES = 8,     /* bytes; integer: an amount of data */
    JFRC_VALUE_NANOS = 9,     /* nanos; integer: a timespan */
    JFRC_VALUE_EPOCH_MS = 10, /* epoch_ms; integer: a time, in milliseconds since 1970 */
    JFRC_VALUE_FRACTION = 11, /* fraction; real: shown as a percentage, with 1 as 100% */
    JFRC_VALUE_HERTZ = 12,    /* hertz; integer */
    JFRC_VALUE_ADDRESS = 13,  /* address; integer */
};

enum {
    JFRC_MAX_EVENT_TYPES = 4096,
    JFRC_MAX_EVENT_FIELDS = 64,
    JFRC_MAX_DEFINITION_TEXT_BYTES = 4096,
};

struct jfrc_field_def {
    const char *name;  /* an identifier, and none of startTime, duration, eventThread and stackTrace */
    const char *label; /* may be NULL */
    uint64_t type;     /* a jfrc_value_type */
};

/* More about a field. Unlike jfrc_field_def, this may grow: all in one array have the same size. */
struct jfrc_field_details {
    size_t struct_size;
    const char *description; /* may be NULL */
};

struct jfrc_event_def {
    size_t struct_size;
    const char *name;     /* identifiers joined by dots, such as "web.Request" */
    const char *label;    /* these three may be NULL */
    const char *category; /* a slash separates levels, as in "Web/Server" */
    const char *description;
    const struct jfrc_field_def *fields;
    size_t field_count;
    const struct jfrc_field_details *field_details; /* one for each field, or NULL */
};

struct jfrc_event_type;

/*
 * Makes a type, which lives as long as the process. It starts enabled, with no threshold and no stack
 * traces. The same definition again gives the same type; another one under that name fails with
 * JFRC_ERROR_ARGUMENT, as does a malformed one. Past the limits above, fails with JFRC_ERROR_LIMIT.
 */
JFRC_API enum jfrc_status jfrc_event_declare(const struct jfrc_event_def *def, struct jfrc_event_type **out);

/*
 * In a JVM, these three set the defaults that Java's settings override. They fail with JFRC_ERROR_STATE
 * once Java knows the type, which is from its next recording on.
 */
JFRC_API enum jfrc_status jfrc_event_set_enabled(struct jfrc_event_type *type, bool enabled);
JFRC_API enum jfrc_status jfrc_event_set_threshold(struct jfrc_event_type *type, uint64_t threshold_ns);
JFRC_API enum jfrc_status jfrc_event_set_stack_trace(struct jfrc_event_type *type, bool with_stack_trace);

typedef void jfrc_periodic_fn(void *context);

/*
 * While the type is being recorded, calls `emit` every `period_ms` on a thread of the library. NULL
 * `emit` stops that; the old one is then not running and will not run again, unless it is the caller.
 */
JFRC_API enum jfrc_status jfrc_event_set_periodic(struct jfrc_event_type *type, uint64_t period_ms,
                                                  jfrc_periodic_fn *emit, void *context);

/* ---- Events ---- */

struct jfrc_arg {
    union {
        int64_t integer;
        double real;
        const char *text; /* NULL is the null string */
    } as;
    uint64_t length; /* of the text, which needs no terminator */
};

static inline struct jfrc_arg jfrc_arg_integer(int64_t value)
{
    struct jfrc_arg arg;
    arg.as.integer = value;
    arg.length = 0;
    return arg;
}

static inline struct jfrc_arg jfrc_arg_unsigned(uint64_t value)
{
    return jfrc_arg_integer((int64_t)value);
}

static inline struct jfrc_arg jfrc_arg_real(double value)
{
    struct jfrc_arg arg;
    arg.as.real = value;
    arg.length = 0;
    return arg;
}

static inline struct jfrc_arg jfrc_arg_string(const char *value)
{
    struct jfrc_arg arg;
    arg.as.text = value;
    arg.length = value ? strlen(value) : 0;
    return arg;
}

/* Would an event be recorded now? Signal-safe. */
JFRC_API bool jfrc_event_is_enabled(const struct jfrc_event_type *type);

/* The clock of all events, Java's too. Never 0. Signal-safe once a recording has started. */
JFRC_API uint64_t jfrc_ticks(void);

/*
 * Records an event that began at `start_ticks` and ends now; 0 makes it an instant. One that is disabled,
 * under its threshold or outside any recording is left out, and that is no failure.
 *
 *   JFRC_ERROR_ARGUMENT  `type` is NULL, or `count` is not its number of fields
 *   JFRC_ERROR_FORMAT    a string is not UTF-8. The event is recorded, with those bytes as Latin-1
 *   JFRC_ERROR_BUSY      a signal handler has interrupted the library on this thread
 *   JFRC_ERROR_STATE     a JVM's recording is just starting, and a prepared thread cannot wait for that
 *   JFRC_ERROR_LIMIT     the event is over 256 MiB
 *   JFRC_ERROR_MEMORY
 *
 * The last four drop the event and count it in jdk.DataLoss. Each is logged once for a type.
 *
 * Signal-safe for a type that C code has given no stack traces, on a thread that has called
 * jfrc_thread_prepare() since the type was declared. In a JNI critical region, the same conditions apply.
 */
JFRC_API enum jfrc_status jfrc_event_commit(struct jfrc_event_type *type, uint64_t start_ticks,
                                            const struct jfrc_arg *args, size_t count);

/* Likewise for an event that ended at `end_ticks`. 0 is now. An end before its start, or after now, is moved
 * there. */
JFRC_API enum jfrc_status jfrc_event_commit_at(struct jfrc_event_type *type, uint64_t start_ticks,
                                               uint64_t end_ticks, const struct jfrc_arg *args, size_t count);

/*
 * Does now what the thread's commits might have to: takes a buffer, learns who the thread is, and tells a JVM
 * of new types. Call it again in a forked child, after renaming the thread, and on a virtual thread in each
 * native method that relies on it.
 */
JFRC_API enum jfrc_status jfrc_thread_prepare(void);

#ifdef __cplusplus
}
#endif

/* ---- JFRC_EVENT ---- */

/*
 * JFRC_EVENT(prefix, name, label, category, description, (TYPE, field, label)...) declares a type of up
 * to 16 fields, at file scope and if you like in a header, and defines:
 *
 *     void prefix_commit(fields...)                     an instant
 *     uint64_t prefix_begin(void)                       0 while the type is not recorded
 *     void prefix_end(uint64_t start, fields...)        an event with a duration; left out if `start` is 0
 *     void prefix_end_at(uint64_t start, uint64_t end, fields...)    likewise, for an earlier jfrc_ticks()
 *     bool prefix_enabled(void)                         to skip working out the fields
 *     struct jfrc_event_type *prefix_type(void)         for the settings; NULL if it was refused
 *
 * A field of the TYPE string_view is a string with a length: a struct jfrc_string_view, to which C++ converts
 * anything that has data() and size().
 *
 * In C++, JFRC_SCOPE(variable, prefix, fields...) declares a guard that begins an event, and ends it as it is
 * destroyed. The fields are worked out then, and only if the event was begun. variable.dismiss() drops it.
 *
 * If JFRC_NO_EVENTS is defined before this header, all of those do nothing, and need no library.
 */
#include "jfrcore_macros.h"

#endif
