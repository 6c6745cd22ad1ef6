#include "jfr/sampler/thread_table.h"

#include <stdatomic.h>
#include <stdlib.h>

/* Ids are mostly consecutive. A search always tries every probe, so a removal needs no marker. */
enum {
    SLOT_COUNT = 1 << 16,
    PROBE_COUNT = 16,
    STRIDE = 4099,
};

struct jfrc_thread_slot {
    _Atomic pid_t thread;
    void *_Atomic value;
};

static struct jfrc_thread_slot *probe(struct jfrc_thread_slot *slots, pid_t thread, size_t number)
{
    return &slots[((size_t)thread + number * STRIDE) % SLOT_COUNT];
}

static struct jfrc_thread_slot *find(struct jfrc_thread_slot *slots, pid_t thread)
{
    for (size_t i = 0; slots && i < PROBE_COUNT; i++) {
        if (probe(slots, thread, i)->thread == thread)
            return probe(slots, thread, i);
    }
    return NULL;
}

bool jfrc_thread_table_set(struct jfrc_thread_table *table, pid_t thread, void *value)
{
    if (!table->slots && value) {
        struct jfrc_thread_slot *made = calloc(SLOT_COUNT, sizeof *made), *none = NULL;
        if (!atomic_compare_exchange_strong(&table->slots, &none, made))
            free(made);
    }
    struct jfrc_thread_slot *slots = table->slots, *slot = find(slots, thread);
    for (size_t i = 0; slots && value && !slot && i < PROBE_COUNT; i++) {
        if (atomic_compare_exchange_strong(&probe(slots, thread, i)->thread, &(pid_t){0}, thread))
            slot = probe(slots, thread, i);
    }
    if (slot)
        slot->value = value;
    if (slot && !value)
        slot->thread = 0;
    return slot || !value;
}

void jfrc_thread_table_clear(struct jfrc_thread_table *table)
{
    struct jfrc_thread_slot *slots = table->slots;
    for (size_t i = 0; slots && i < SLOT_COUNT; i++) {
        if (slots[i].thread) { /* a store would copy the page */
            slots[i].value = NULL;
            slots[i].thread = 0;
        }
    }
}

void *jfrc_thread_table_get(struct jfrc_thread_table *table, pid_t thread)
{
    struct jfrc_thread_slot *slot = find(table->slots, thread);
    return slot ? slot->value : NULL;
}
