/*
 * Reads Java Flight Recorder files of formats 0.9, 1.0, 2.0 and 2.1.
 *
 * A reader cuts its input into chunks. A chunk stands alone: it has its own types, constants and
 * clock, and outlives its reader. Types, fields, annotations and values borrow from their chunk and
 * are valid until it is destroyed.
 *
 * One thread at a time may use a reader, or a chunk and its values. Different chunks may be used on
 * different threads. Nothing here may be called from a signal handler.
 *
 * Option structs start with their own size, and zero means the default. Structs that the library
 * hands out by pointer may grow at the end.
 */
#ifndef JFRCORE_READER_H
#define JFRCORE_READER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "jfrcore_status.h"

#ifdef __cplusplus
extern "C" {
#endif

struct jfrc_annotation;
struct jfrc_chunk;
struct jfrc_cut;
struct jfrc_events;
struct jfrc_field;
struct jfrc_metadata_cache;
struct jfrc_reader;
struct jfrc_type;

/* What is wrong with the input, and where. */
struct jfrc_problem {
    enum jfrc_status status;
    uint64_t offset;  /* from the start of the input, once it is decompressed */
    const char *text; /* may quote names from the input */
};

/* ---- Readers ---- */

struct jfrc_reader_opts {
    size_t struct_size;
    uint64_t max_chunk_bytes;                   /* for input that cannot be mapped; the default is 4 GiB */
    struct jfrc_metadata_cache *metadata_cache; /* by default, the reader has one of its own */
    /*
     * Not 0: a writer may be at work on the file. Its open chunk ends where it was last flushed, and has no
     * problem for that. A chunk that has had no flush, or whose header is being written, is not yet there.
     */
    size_t is_live;
};

/*
 * Chunks that have the same metadata parse it once. A cache lets the readers of several files share that.
 * Any threads may use it, and it may be destroyed before its readers and chunks. Fails with _MEMORY.
 */
JFRC_API enum jfrc_status jfrc_metadata_cache_create(struct jfrc_metadata_cache **out);
JFRC_API void jfrc_metadata_cache_destroy(struct jfrc_metadata_cache *cache);

/*
 * Puts up to `capacity` bytes in `buffer` and their number in `count`, which is 0 at the end.
 * After JFRC_ERROR_TRUNCATED the bytes given so far are still used; after any other error the
 * unfinished chunk is dropped.
 */
typedef enum jfrc_status jfrc_read_fn(void *context, void *buffer, size_t capacity, size_t *count);

/*
 * The input is a recording, or one compressed with zstd. `opts` may be NULL. These fail with
 * JFRC_ERROR_IO (see errno), _MEMORY or _ARGUMENT; what the input holds shows in jfrc_reader_next().
 *
 * A regular file is mapped, so cutting it short while its chunks are in use raises SIGBUS.
 * `data` is borrowed until the reader and all its chunks are destroyed.
 */
JFRC_API enum jfrc_status jfrc_reader_open(const char *path, const struct jfrc_reader_opts *opts,
                                           struct jfrc_reader **out);
JFRC_API enum jfrc_status jfrc_reader_open_memory(const void *data, size_t size,
                                                  const struct jfrc_reader_opts *opts,
                                                  struct jfrc_reader **out);
JFRC_API enum jfrc_status jfrc_reader_open_stream(jfrc_read_fn *read, void *context,
                                                  const struct jfrc_reader_opts *opts,
                                                  struct jfrc_reader **out);
JFRC_API void jfrc_reader_destroy(struct jfrc_reader *reader);

/*
 * Hands over the next chunk, or returns NULL at the end of the input or at a problem. A chunk that is
 * cut short or unfinished is handed over too, with a problem of its own.
 */
JFRC_API struct jfrc_chunk *jfrc_reader_next(struct jfrc_reader *reader);

/* Why the reader stopped early, or NULL. Borrowed from the reader. */
JFRC_API const struct jfrc_problem *jfrc_reader_problem(const struct jfrc_reader *reader);

/* ---- Chunks ---- */

/* Relates ticks to the time of day. */
struct jfrc_clock {
    int64_t start_ns; /* since 1970 */
    int64_t start_ticks;
    int64_t ticks_per_second;
};

struct jfrc_chunk_details {
    const void *bytes; /* the chunk as it is in the input; but one of format 0.9 is turned into format 2.0 */
    uint64_t size_bytes;
    uint64_t offset; /* in the input */
    struct jfrc_clock clock;
    int64_t duration_ns;
    int32_t utc_offset_s; /* of the recording machine; known after jfrc_chunk_load() */
    uint16_t major;
    uint16_t minor;
    bool is_unfinished;      /* its writer had not closed it, so it may last longer than `duration_ns` */
    bool is_final;           /* its writer said that no chunk follows */
    const void *input_bytes; /* as it is in the input, whatever its format */
    uint64_t input_size_bytes;
};

/* The unit that chunks are made of: an event, a metadata record (type 0) or a checkpoint (type 1). */
struct jfrc_record {
    uint64_t offset; /* in the chunk */
    uint64_t size_bytes;
    uint64_t type_id;
};

JFRC_API void jfrc_chunk_destroy(struct jfrc_chunk *chunk);
JFRC_API const struct jfrc_chunk_details *jfrc_chunk_info(const struct jfrc_chunk *chunk);

/*
 * Finds the chunk's records and reads its types. The calls below do this themselves when needed. If it
 * fails, the chunk has no types and no events, and its problem says why.
 */
JFRC_API enum jfrc_status jfrc_chunk_load(struct jfrc_chunk *chunk);

/*
 * The first problem met so far, or NULL. Reading passes over what is damaged and goes on, so ask
 * after the last event. Borrowed from the chunk.
 */
JFRC_API const struct jfrc_problem *jfrc_chunk_problem(const struct jfrc_chunk *chunk);

/* Makes jfrc_value_time() use another clock than the chunk's own. */
JFRC_API void jfrc_chunk_set_clock(struct jfrc_chunk *chunk, struct jfrc_clock clock);

/* The chunk's types by rising id, and NULL past the last. */
JFRC_API const struct jfrc_type *jfrc_chunk_type(struct jfrc_chunk *chunk, size_t index);

/* Moves `record`, which starts zeroed, to the next one. False after the last. */
JFRC_API bool jfrc_chunk_next_record(struct jfrc_chunk *chunk, struct jfrc_record *record);

enum jfrc_finding {
    JFRC_FINDING_MISSING_KEY = 0, /* once for each use of a key that has no constant */
    JFRC_FINDING_DAMAGE = 1,      /* the chunk's problem, if it has one */
    JFRC_FINDING_ODDITY = 2,      /* loses no event here, but other readers may refuse it */
};

/* `problem` is valid during the call. */
typedef void jfrc_finding_fn(void *context, enum jfrc_finding finding, const struct jfrc_problem *problem);

/*
 * Decodes every event and constant, looks up every key, and reports what it finds. Returns the
 * number of whole events.
 */
JFRC_API uint64_t jfrc_chunk_verify(struct jfrc_chunk *chunk, jfrc_finding_fn *report, void *context);

/* Takes all `size` bytes, or fails. */
typedef enum jfrc_status jfrc_write_fn(void *context, const void *data, size_t size);

/*
 * Writes the chunk as one zstd frame with a checksum. `level` is zstd's, and 0 its default. Fails with
 * JFRC_ERROR_MEMORY or with what `write` returned.
 */
JFRC_API enum jfrc_status jfrc_chunk_pack(struct jfrc_chunk *chunk, int level, jfrc_write_fn *write,
                                          void *context);

/* ---- Types ---- */

/* What a value is. A type has one of the kinds from BOOLEAN to STRUCT. */
enum jfrc_kind {
    JFRC_KIND_NULL = 0,
    JFRC_KIND_BOOLEAN = 1,
    JFRC_KIND_BYTE = 2,
    JFRC_KIND_CHAR = 3,
    JFRC_KIND_SHORT = 4,
    JFRC_KIND_INT = 5,
    JFRC_KIND_LONG = 6,
    JFRC_KIND_FLOAT = 7,
    JFRC_KIND_DOUBLE = 8,
    JFRC_KIND_STRING = 9,
    JFRC_KIND_STRUCT = 10,
    JFRC_KIND_ARRAY = 11,
};

enum jfrc_field_flag {
    JFRC_FIELD_IS_ARRAY = 1,
    JFRC_FIELD_IS_UNSIGNED = 2,
    JFRC_FIELD_IS_TIMESTAMP = 4,
    JFRC_FIELD_IS_TIMESPAN = 8,
};

/* Those that take an index return NULL past the last item. */
JFRC_API uint64_t jfrc_type_id(const struct jfrc_type *type);
JFRC_API const char *jfrc_type_name(const struct jfrc_type *type);
JFRC_API const char *jfrc_type_super_name(const struct jfrc_type *type); /* NULL if there is none */
JFRC_API enum jfrc_kind jfrc_type_kind(const struct jfrc_type *type);
JFRC_API bool jfrc_type_is_event(const struct jfrc_type *type);
JFRC_API const struct jfrc_field *jfrc_type_field(const struct jfrc_type *type, size_t index);
JFRC_API const struct jfrc_annotation *jfrc_type_annotation(const struct jfrc_type *type, size_t index);

JFRC_API const char *jfrc_field_name(const struct jfrc_field *field);
JFRC_API unsigned jfrc_field_flags(const struct jfrc_field *field);
JFRC_API const struct jfrc_annotation *jfrc_field_annotation(const struct jfrc_field *field, size_t index);

/* The type of the field's values or elements. A mere wrapper, such as a symbol, gives way to its content. */
JFRC_API const struct jfrc_type *jfrc_field_type(const struct jfrc_field *field);

JFRC_API const struct jfrc_type *jfrc_annotation_type(const struct jfrc_annotation *annotation);

/* The annotation's element `name` (often "value") as text. One that is no array has only index 0. */
JFRC_API const char *jfrc_annotation_value(const struct jfrc_annotation *annotation, const char *name,
                                           size_t index);

/* ---- Values ---- */

/*
 * A handle that is copied freely and needs no release. Nothing is decoded until it is asked for. A
 * null reference, a key without a constant and a field that does not exist all have JFRC_KIND_NULL,
 * and every call accepts every kind, so calls can be chained without checks.
 *
 * Constants may refer to each other in a circle: code that follows every reference must bound its depth.
 */
struct jfrc_value {
    enum jfrc_kind kind;
    uint32_t constant;              /* numbers the chunk's constants densely from 1; 0 for other values */
    const struct jfrc_type *type;   /* for an array, that of its elements; NULL for JFRC_KIND_NULL */
    const struct jfrc_field *field; /* that holds it or its array, if one does */
    const void *opaque[3];
};

/* Walks the fields of a struct or the elements of an array. */
struct jfrc_members {
    size_t left; /* how many are yet to come; may be lowered */
    const void *opaque[5];
};

/* `seconds` is INT64_MIN for a time that was not recorded, and INT64_MAX for "forever". */
struct jfrc_time {
    int64_t seconds;
    int32_t nanos; /* 0 to 999,999,999, also for negative times */
};

JFRC_API struct jfrc_value jfrc_value_field(struct jfrc_value value, const char *name);
JFRC_API struct jfrc_members jfrc_value_members(struct jfrc_value value);
JFRC_API bool jfrc_members_next(struct jfrc_members *members, struct jfrc_value *member);

/* For the kinds from BOOLEAN to LONG, else 0. An unsigned long needs a cast to uint64_t. */
JFRC_API int64_t jfrc_value_integer(struct jfrc_value value);

/* For the kinds from BOOLEAN to DOUBLE, else 0. */
JFRC_API double jfrc_value_double(struct jfrc_value value);

/*
 * The text of a string in UTF-8, or NULL for other kinds. It is not NUL-terminated, and valid until
 * the next such call for the same chunk. Half a surrogate pair, which Java allows, takes three bytes.
 */
JFRC_API const char *jfrc_value_string(struct jfrc_value value, size_t *length);

/* A timestamp as time since 1970, or a timespan as its length, whatever the field's unit. */
JFRC_API struct jfrc_time jfrc_value_time(struct jfrc_value value);

/* A member's content. Of the last five fields, only what suits its kind is set. */
struct jfrc_decoded {
    enum jfrc_kind kind;
    uint32_t constant;              /* never 0 for a STRUCT */
    const struct jfrc_field *field; /* that holds it or its array */
    unsigned flags;                 /* of that field */
    int64_t integer;                /* from BOOLEAN to LONG */
    struct jfrc_time time;          /* from BYTE to LONG, if the flags say timestamp or timespan */
    double real;                    /* FLOAT and DOUBLE */
    const char *text;               /* STRING; not NUL-terminated, and valid with its chunk */
    size_t length;
};

/*
 * Takes up to `capacity` members and returns how many, in a fraction of the time that the calls above need.
 * It stops before an array, a struct that is no constant, and a string that is not in ASCII: take that
 * member with jfrc_members_next().
 */
JFRC_API size_t jfrc_members_decode(struct jfrc_members *members, struct jfrc_decoded *out, size_t capacity);

/*
 * For each of the first `count` elements of an array, the `constant` of its field `name`, or 0. This is the
 * fast way to the methods of a stack trace's frames.
 */
JFRC_API void jfrc_value_constants(struct jfrc_value array, const char *name, uint32_t *numbers,
                                   size_t count);

/* The key that a constant has in the file, else 0. */
JFRC_API uint64_t jfrc_value_key(struct jfrc_value value);

/* The chunk's constants by their numbers, from 1 to the count. Any other number gives a null value. */
JFRC_API uint32_t jfrc_chunk_constant_count(struct jfrc_chunk *chunk);
JFRC_API struct jfrc_value jfrc_chunk_constant(struct jfrc_chunk *chunk, uint32_t number);

/* ---- Events ---- */

struct jfrc_events_opts {
    size_t struct_size;
    /* Events of the types that this refuses are skipped without being decoded. NULL takes all. */
    bool (*select)(void *context, const struct jfrc_type *type);
    void *context;
    size_t by_end_time; /* not 0: in the order of their end times, rather than as they are stored */
    uint64_t
        start_offset; /* of a record, or the end of one: the events that are stored before it are left out */
};

/*
 * `opts` may be NULL. `chunk` is borrowed until the result is destroyed. Fails as jfrc_chunk_load()
 * does, or with JFRC_ERROR_MEMORY or _ARGUMENT.
 */
JFRC_API enum jfrc_status jfrc_events_create(struct jfrc_chunk *chunk, const struct jfrc_events_opts *opts,
                                             struct jfrc_events **out);
JFRC_API void jfrc_events_destroy(struct jfrc_events *events);

/* False after the last event. */
JFRC_API bool jfrc_events_next(struct jfrc_events *events, struct jfrc_value *event);

/* Where the last event that was handed out is stored. Zeroed before the first. */
JFRC_API struct jfrc_record jfrc_events_record(const struct jfrc_events *events);

/* ---- Cutting ---- */

/*
 * Returns `text` with its secrets masked, to be freed with free(); or NULL if memory is short. `key` names
 * the text, as for a system property, or is empty.
 */
typedef char *jfrc_mask_fn(const char *key, const char *text);

/* Such a function, with the rules of the agent. Thread-safe. */
JFRC_API char *jfrc_mask_secrets(const char *key, const char *text);

/*
 * Decodes the UTF-8 character at `*at`, which is before `end`, and moves past it. Malformed bytes give
 * U+FFFD. The result may be half a surrogate pair, as a Java string may hold one.
 */
JFRC_API uint32_t jfrc_text_next(const char **at, const char *end);

struct jfrc_cut_opts {
    size_t struct_size;
    jfrc_mask_fn *mask; /* for the events that hold properties, variables, flags and command lines */
    int64_t start_ns; /* since 1970: the new chunk's header claims no more time than it needs outside these */
    int64_t end_ns;
};

/*
 * A cut makes a finished chunk of some of `chunk`'s events, with only the constants that those use. It keeps
 * the new chunk in memory, and borrows `chunk` until it is destroyed. `opts` may be NULL. Fails as
 * jfrc_chunk_load() does, or with JFRC_ERROR_MEMORY or _ARGUMENT.
 */
JFRC_API enum jfrc_status jfrc_cut_create(struct jfrc_chunk *chunk, const struct jfrc_cut_opts *opts,
                                          struct jfrc_cut **out);
JFRC_API void jfrc_cut_destroy(struct jfrc_cut *cut);

/* Fails with JFRC_ERROR_MEMORY, or with _ARGUMENT if `event` is not from jfrc_events_next() on that chunk. */
JFRC_API enum jfrc_status jfrc_cut_add(struct jfrc_cut *cut, struct jfrc_value event);

/* Fails with JFRC_ERROR_MEMORY or with what `write` returned. */
JFRC_API enum jfrc_status jfrc_cut_write(struct jfrc_cut *cut, jfrc_write_fn *write, void *context);

/* ---- Chunks in parallel ---- */

/* A job is whatever the caller wants to carry from one step to the next, usually around a chunk. */
struct jfrc_pipeline {
    size_t struct_size;
    size_t threads; /* the default is one for each processor, up to 8 */
    void *context;
    /* One at a time. Returns NULL at the end. Jobs stop being taken while 48 MiB of them are open. */
    void *(*take)(void *context, uint64_t *size_bytes);
    /* In parallel. */
    void (*work)(void *context, void *job);
    /* One at a time, in the order taken, and possibly while another job is being taken. Frees the job. */
    void (*finish)(void *context, void *job);
};

/* Returns when every job is finished. The calling thread is one of the threads. Fails with _ARGUMENT. */
JFRC_API enum jfrc_status jfrc_pipeline_run(const struct jfrc_pipeline *pipeline);

#ifdef __cplusplus
}
#endif

#endif
