/* Which type ids occur in which stretch of a chunk, so that a search for a few types can pass the rest. */
#ifndef JFRC_READER_SPANS_H
#define JFRC_READER_SPANS_H

#include "jfr/format/bytes.h"

enum {
    JFRC_SPAN_BYTES = 4096,
    JFRC_ID_CLASSES = 256, /* an id is in the class of its remainder */
};

struct jfrc_id_set {
    uint64_t words[JFRC_ID_CLASSES / 64];
};

struct jfrc_span {
    size_t start; /* of its first record */
    struct jfrc_id_set classes;
};

/* Starts zeroed. */
struct jfrc_spans {
    struct jfrc_bytes list;    /* of struct jfrc_span, rising; the last is empty */
    struct jfrc_id_set seen;   /* the classes that occur at all */
    struct jfrc_id_set shared; /* those with more than one id */
    uint64_t first_ids[JFRC_ID_CLASSES];
};

static inline void jfrc_id_set_add(struct jfrc_id_set *set, uint64_t id)
{
    set->words[id % JFRC_ID_CLASSES / 64] |= (uint64_t)1 << id % 64;
}

static inline bool jfrc_id_set_has(const struct jfrc_id_set *set, uint64_t id)
{
    return set->words[id % JFRC_ID_CLASSES / 64] >> id % 64 & 1;
}

static inline bool jfrc_id_sets_meet(const struct jfrc_id_set *a, const struct jfrc_id_set *b)
{
    uint64_t common = 0;
    for (size_t i = 0; i < JFRC_ID_CLASSES / 64; i++)
        common |= a->words[i] & b->words[i];
    return common != 0;
}

/* Notes a record's type in `span`, which the caller then appends to the list. */
static inline void jfrc_spans_note(struct jfrc_spans *spans, struct jfrc_span *span, uint64_t id)
{
    jfrc_id_set_add(&span->classes, id);
    if (!jfrc_id_set_has(&spans->seen, id)) {
        jfrc_id_set_add(&spans->seen, id);
        spans->first_ids[id % JFRC_ID_CLASSES] = id;
    } else if (spans->first_ids[id % JFRC_ID_CLASSES] != id) {
        jfrc_id_set_add(&spans->shared, id);
    }
}

#endif
