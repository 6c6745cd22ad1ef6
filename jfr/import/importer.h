/*
 * The importer: commits the events of another recorder's chunks to our pool, with their constants in our
 * store.
 *
 * Both recorders have the same schema. The chunks come in pieces, as they are written, and an event may come
 * before its constants: it then waits. The input is not trusted. Not thread-safe.
 */
#ifndef JFRC_IMPORT_IMPORTER_H
#define JFRC_IMPORT_IMPORTER_H

#include "jfr/constants/store.h"
#include "jfr/format/schema.h"
#include "jfr/import/tick_map.h"

enum {
    /* Beyond this, an event does not wait, and what it lacks is null. */
    JFRC_IMPORT_MAX_WAITING_BYTES = 8 << 20,
    JFRC_IMPORT_MAX_EXCLUDED = 1024, /* then the oldest is forgotten: nothing says that a thread has ended */
};

struct jfrc_importer;

/* Borrows all three. The caller may add to `ticks` between calls. NULL when out of memory. */
struct jfrc_importer *jfrc_importer_create(struct jfrc_pool *pool, struct jfrc_constants *constants,
                                           const struct jfrc_tick_map *ticks);
void jfrc_importer_destroy(struct jfrc_importer *importer);

/* Before the first records, and whenever types have been added. Takes `schema` over. */
void jfrc_importer_set_schema(struct jfrc_importer *importer, struct jfrc_schema *schema);

/* Leaves out the events of a Java thread from now on, or stops that. HotSpot 25 still writes them. */
void jfrc_importer_exclude(struct jfrc_importer *importer, uint64_t java_id, bool excluded);

enum jfrc_import_flag {
    JFRC_IMPORT_ALL_METHODS = 1, /* also those that no event uses, since Java's events may */
    JFRC_IMPORT_ENDS_OUR_CHUNK =
        2,                 /* so what the other recorder repeats at the end of each chunk is wanted */
    JFRC_IMPORT_SHEDS = 4, /* the events are only counted as lost */
};

/* `records` are the next whole ones of the chunk. What is malformed, or of an unknown type, is counted as
 * lost. */
void jfrc_importer_read(struct jfrc_importer *importer, struct jfrc_cursor records, unsigned flags);

/* Commits the events that wait, with null for what they lack. */
void jfrc_importer_stop_waiting(struct jfrc_importer *importer);

/* Likewise, and the next records are of a new chunk. */
void jfrc_importer_end_chunk(struct jfrc_importer *importer);

struct jfrc_import_state {
    size_t waiting_bytes;
    size_t constants_bytes;    /* kept for this chunk */
    uint64_t incomplete_count; /* of all events that were committed with a null for a key */
};

struct jfrc_import_state jfrc_importer_state(const struct jfrc_importer *importer);

#endif
