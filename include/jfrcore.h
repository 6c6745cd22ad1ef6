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
 * Every call is thread-safe, and none is signal-safe unless it says so. Text is UTF-8 and is copied.
 * A call that fails also logs why. Structs that start with their size may grow; zero means the default.
 */
#ifndef JFRCORE_H
#define JFRCORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "jfrcore_status.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Recordings ---- */

struct jfrc_recording_opts {
    size_t struct_size;
    const char *path;        /* written by jfrc_stop(), or at exit; NULL for none */
    const char *repository;  /* the directory under which chunks are kept; $TMPDIR or /tmp */
    uint64_t max_size_bytes; /* older chunks are deleted beyond this; no limit */
    uint64_t max_age_ms;     /* likewise */
    uint64_t chunk_bytes;    /* 12 MiB, or a quarter of max_size_bytes if that is less */
    uint64_t memory_bytes;   /* for events that are not in a chunk yet; 10 MiB */
    uint64_t in_memory;      /* not 0: no repository, and only the newest events are kept */
};

/*
 * Starts the process's one recording. `opts` may be NULL. Fails with JFRC_ERROR_STATE if it is running
 * or if a JVM is in charge, and with JFRC_ERROR_IO if `path` or the repository cannot be written.
 */
JFRC_API enum jfrc_status jfrc_start(const struct jfrc_recording_opts *opts);

/* Likewise, on disk and without limits. */
JFRC_API enum jfrc_status jfrc_start_file(const char *path);

/* These three fail with JFRC_ERROR_STATE unless jfrc_start() has started a recording. */

/* Ends the current chunk. */
JFRC_API enum jfrc_status jfrc_rotate(void);

/* Writes what is recorded so far, and goes on recording. A regular file is replaced atomically. */
JFRC_API enum jfrc_status jfrc_dump(const char *path);

/*
 * Writes the recording to its path, if it has one, and ends it. If writing fails, it keeps running
 * without a path, so that it can be dumped elsewhere.
 */
JFRC_API enum jfrc_status jfrc_stop(void);

/* In a JVM, whether any Java recording is running. Signal-safe. */
JFRC_API bool jfrc_is_recording(void);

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

struct jfrc_event_def {
    size_t struct_size;
    const char *name;     /* identifiers joined by dots, such as "web.Request" */
    const char *label;    /* these three may be NULL */
    const char *category; /* a slash separates levels, as in "Web/Server" */
    const char *description;
    const struct jfrc_field_def *fields;
    size_t field_count;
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
 *   JFRC_ERROR_LIMIT     the event is over 256 MiB
 *   JFRC_ERROR_MEMORY
 *
 * The last three drop the event and count it in jdk.DataLoss. Each is logged once for a type.
 *
 * Signal-safe for a type without stack traces, on a thread that has called jfrc_thread_prepare() since
 * the type was declared. In a JNI critical region, the same conditions apply.
 */
JFRC_API enum jfrc_status jfrc_event_commit(struct jfrc_event_type *type, uint64_t start_ticks,
                                            const struct jfrc_arg *args, size_t count);

/* Does now what the thread's next commit might have to: takes a buffer, and tells a JVM of new types. */
JFRC_API enum jfrc_status jfrc_thread_prepare(void);

/* ---- JFRC_EVENT ---- */

/*
 * JFRC_EVENT(prefix, name, label, category, description, (TYPE, field, label)...) declares a type of up
 * to 16 fields, at file scope and if you like in a header, and defines:
 *
 *     void prefix_commit(fields...)                     an instant
 *     uint64_t prefix_begin(void)
 *     void prefix_end(uint64_t start, fields...)        an event with a duration
 *     bool prefix_enabled(void)                         to skip working out the fields
 *     struct jfrc_event_type *prefix_type(void)         for the settings; NULL if it was refused
 *
 * All that follows is its machinery.
 */

/* `flag` starts out pointing to a byte that is not 0, and `type` as NULL. */
struct jfrc_event_site {
    const unsigned char *flag;
    struct jfrc_event_type *type;
};

/* Declares the type once for the site, and points `flag` at a byte that is 0 while it is not recorded. */
JFRC_API struct jfrc_event_type *jfrc_event_site_declare(struct jfrc_event_site *site,
                                                         const struct jfrc_event_def *def);

#if defined(__GNUC__)
#define JFRC_INLINE_ static inline __attribute__((always_inline, unused))
#define JFRC_AT_LOAD_ static __attribute__((constructor))
#define JFRC_LOAD_(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define JFRC_KEEP_FRAME_() __asm__ volatile("") /* a tail call would take the caller off the stack */
#else
#define JFRC_INLINE_ static inline
#define JFRC_AT_LOAD_ static inline
#define JFRC_LOAD_(place) (place)
#define JFRC_KEEP_FRAME_() (void)0
#endif

JFRC_INLINE_ struct jfrc_arg jfrc_arg_integer(int64_t value)
{
    struct jfrc_arg arg;
    arg.as.integer = value;
    arg.length = 0;
    return arg;
}

JFRC_INLINE_ struct jfrc_arg jfrc_arg_unsigned(uint64_t value)
{
    return jfrc_arg_integer((int64_t)value);
}

JFRC_INLINE_ struct jfrc_arg jfrc_arg_address(const void *value)
{
    return jfrc_arg_unsigned((uintptr_t)value);
}

JFRC_INLINE_ struct jfrc_arg jfrc_arg_real(double value)
{
    struct jfrc_arg arg;
    arg.as.real = value;
    arg.length = 0;
    return arg;
}

JFRC_INLINE_ struct jfrc_arg jfrc_arg_string(const char *value)
{
    struct jfrc_arg arg;
    arg.as.text = value;
    arg.length = value ? strlen(value) : 0;
    return arg;
}

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names */
#define JFRC_IS_boolean(use, ...) use(JFRC_VALUE_BOOLEAN, bool, jfrc_arg_integer, __VA_ARGS__)
#define JFRC_IS_int32(use, ...) use(JFRC_VALUE_INT32, int32_t, jfrc_arg_integer, __VA_ARGS__)
#define JFRC_IS_int64(use, ...) use(JFRC_VALUE_INT64, int64_t, jfrc_arg_integer, __VA_ARGS__)
#define JFRC_IS_uint64(use, ...) use(JFRC_VALUE_UINT64, uint64_t, jfrc_arg_unsigned, __VA_ARGS__)
#define JFRC_IS_float(use, ...) use(JFRC_VALUE_FLOAT, float, jfrc_arg_real, __VA_ARGS__)
#define JFRC_IS_double(use, ...) use(JFRC_VALUE_DOUBLE, double, jfrc_arg_real, __VA_ARGS__)
#define JFRC_IS_string(use, ...) use(JFRC_VALUE_STRING, const char *, jfrc_arg_string, __VA_ARGS__)
#define JFRC_IS_bytes(use, ...) use(JFRC_VALUE_BYTES, uint64_t, jfrc_arg_unsigned, __VA_ARGS__)
#define JFRC_IS_nanos(use, ...) use(JFRC_VALUE_NANOS, int64_t, jfrc_arg_integer, __VA_ARGS__)
#define JFRC_IS_epoch_ms(use, ...) use(JFRC_VALUE_EPOCH_MS, int64_t, jfrc_arg_integer, __VA_ARGS__)
#define JFRC_IS_fraction(use, ...) use(JFRC_VALUE_FRACTION, double, jfrc_arg_real, __VA_ARGS__)
#define JFRC_IS_hertz(use, ...) use(JFRC_VALUE_HERTZ, int64_t, jfrc_arg_integer, __VA_ARGS__)
#define JFRC_IS_address(use, ...) use(JFRC_VALUE_ADDRESS, const void *, jfrc_arg_address, __VA_ARGS__)

/* What is made of each field. */
#define JFRC_AS_DEF_(value_type, c_type, to_arg, field, label) {#field, label, value_type}
#define JFRC_AS_PARAMETER_(value_type, c_type, to_arg, field, label) c_type field
#define JFRC_AS_ARG_(value_type, c_type, to_arg, field, label) to_arg(field)
#define JFRC_AS_NAME_(value_type, c_type, to_arg, field, label) field

#define JFRC_OPEN_(...) __VA_ARGS__
#define JFRC_APPLY_(use, type, field, label) JFRC_IS_##type(use, field, label)
#define JFRC_CALL_(...) JFRC_APPLY_(__VA_ARGS__)
#define JFRC_1_(use, a) JFRC_CALL_(use, JFRC_OPEN_ a)
#define JFRC_2_(use, a, ...) JFRC_1_(use, a), JFRC_1_(use, __VA_ARGS__)
#define JFRC_3_(use, a, ...) JFRC_1_(use, a), JFRC_2_(use, __VA_ARGS__)
#define JFRC_4_(use, a, ...) JFRC_1_(use, a), JFRC_3_(use, __VA_ARGS__)
#define JFRC_5_(use, a, ...) JFRC_1_(use, a), JFRC_4_(use, __VA_ARGS__)
#define JFRC_6_(use, a, ...) JFRC_1_(use, a), JFRC_5_(use, __VA_ARGS__)
#define JFRC_7_(use, a, ...) JFRC_1_(use, a), JFRC_6_(use, __VA_ARGS__)
#define JFRC_8_(use, a, ...) JFRC_1_(use, a), JFRC_7_(use, __VA_ARGS__)
#define JFRC_9_(use, a, ...) JFRC_1_(use, a), JFRC_8_(use, __VA_ARGS__)
#define JFRC_10_(use, a, ...) JFRC_1_(use, a), JFRC_9_(use, __VA_ARGS__)
#define JFRC_11_(use, a, ...) JFRC_1_(use, a), JFRC_10_(use, __VA_ARGS__)
#define JFRC_12_(use, a, ...) JFRC_1_(use, a), JFRC_11_(use, __VA_ARGS__)
#define JFRC_13_(use, a, ...) JFRC_1_(use, a), JFRC_12_(use, __VA_ARGS__)
#define JFRC_14_(use, a, ...) JFRC_1_(use, a), JFRC_13_(use, __VA_ARGS__)
#define JFRC_15_(use, a, ...) JFRC_1_(use, a), JFRC_14_(use, __VA_ARGS__)
#define JFRC_16_(use, a, ...) JFRC_1_(use, a), JFRC_15_(use, __VA_ARGS__)

/* These take the description and the fields, since C11 wants at least one variable argument. */
#define JFRC_PICK_(d, _1, _2, _3, _4, _5, _6, _7, _8, _9, _10, _11, _12, _13, _14, _15, _16, picked, ...) picked
#define JFRC_FIRST_(description, ...) description
#define JFRC_SOME_(each, use, none, lead, description, ...) JFRC_OPEN_ lead each(use, __VA_ARGS__)
#define JFRC_NONE_(each, use, none, lead, description) JFRC_OPEN_ none
/* `use` on each field, with commas between and `lead` in front; or else `none`. Both are in parentheses. */
#define JFRC_FIELDS_(use, none, lead, ...)                                                                   \
    JFRC_PICK_(__VA_ARGS__, JFRC_SOME_, JFRC_SOME_, JFRC_SOME_, JFRC_SOME_, JFRC_SOME_, JFRC_SOME_,          \
               JFRC_SOME_, JFRC_SOME_, JFRC_SOME_, JFRC_SOME_, JFRC_SOME_, JFRC_SOME_, JFRC_SOME_,           \
               JFRC_SOME_, JFRC_SOME_, JFRC_SOME_, JFRC_NONE_, ~)                                            \
    (JFRC_PICK_(__VA_ARGS__, JFRC_16_, JFRC_15_, JFRC_14_, JFRC_13_, JFRC_12_, JFRC_11_, JFRC_10_, JFRC_9_,  \
                JFRC_8_, JFRC_7_, JFRC_6_, JFRC_5_, JFRC_4_, JFRC_3_, JFRC_2_, JFRC_1_, ~, ~),               \
     use, none, lead, __VA_ARGS__)
#define JFRC_COUNT_(...) JFRC_PICK_(__VA_ARGS__, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0, ~)

#define JFRC_EVENT(prefix, name, label, category, ...)                                                       \
    static const struct jfrc_field_def prefix##_jfrc_fields[] = {                                            \
        JFRC_FIELDS_(JFRC_AS_DEF_, ({NULL, NULL, 0}), (), __VA_ARGS__)};                                     \
    static const struct jfrc_event_def prefix##_jfrc_def = {                                                 \
        sizeof(struct jfrc_event_def), name, label, category, JFRC_FIRST_(__VA_ARGS__, ~),                   \
        prefix##_jfrc_fields, JFRC_COUNT_(__VA_ARGS__)};                                                     \
    static const unsigned char prefix##_jfrc_unknown = 1;                                                    \
    static struct jfrc_event_site prefix##_jfrc_site = {&prefix##_jfrc_unknown, NULL};                       \
    JFRC_INLINE_ struct jfrc_event_type *prefix##_type(void)                                                 \
    {                                                                                                        \
        struct jfrc_event_type *type = JFRC_LOAD_(prefix##_jfrc_site.type);                                  \
        return type ? type : jfrc_event_site_declare(&prefix##_jfrc_site, &prefix##_jfrc_def);               \
    }                                                                                                        \
    JFRC_AT_LOAD_ void prefix##_jfrc_at_load(void)                                                           \
    {                                                                                                        \
        prefix##_type();                                                                                     \
    }                                                                                                        \
    JFRC_INLINE_ bool prefix##_enabled(void)                                                                 \
    {                                                                                                        \
        return JFRC_LOAD_(*JFRC_LOAD_(prefix##_jfrc_site.flag)) != 0;                                        \
    }                                                                                                        \
    JFRC_INLINE_ uint64_t prefix##_begin(void)                                                               \
    {                                                                                                        \
        return prefix##_enabled() ? jfrc_ticks() : 0;                                                        \
    }                                                                                                        \
    JFRC_INLINE_ void prefix##_end(uint64_t jfrc_start_ JFRC_FIELDS_(JFRC_AS_PARAMETER_, (), (,), __VA_ARGS__)) \
    {                                                                                                        \
        if (prefix##_enabled()) {                                                                            \
            const struct jfrc_arg jfrc_args_[] = {                                                           \
                JFRC_FIELDS_(JFRC_AS_ARG_, (jfrc_arg_integer(0)), (), __VA_ARGS__)};                         \
            jfrc_event_commit(prefix##_type(), jfrc_start_, jfrc_args_, JFRC_COUNT_(__VA_ARGS__));           \
            JFRC_KEEP_FRAME_();                                                                              \
        }                                                                                                    \
    }                                                                                                        \
    JFRC_INLINE_ void prefix##_commit(JFRC_FIELDS_(JFRC_AS_PARAMETER_, (void), (), __VA_ARGS__))             \
    {                                                                                                        \
        prefix##_end(0 JFRC_FIELDS_(JFRC_AS_NAME_, (), (,), __VA_ARGS__));                                   \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

#ifdef __cplusplus
}
#endif

#endif
