#include "jfr/sampler/ring.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "os/thread.h"

enum {
    SLOT_COUNT = 512,
    WAKE_COUNT = SLOT_COUNT / 8,
};

enum state {
    FREE,
    FILLING,
    READY
};

/* The first free slot is taken, so a program that makes few samples touches few pages. */
static _Atomic unsigned char states[SLOT_COUNT];
static struct jfrc_sample *_Atomic slots;
static char *_Atomic own_stacks;
static size_t own_stack_bytes;
static _Atomic uint64_t lost_count;

ptrdiff_t jfrc_ring_create(size_t own_bytes)
{
    if (!slots)
        slots = calloc(SLOT_COUNT, sizeof(struct jfrc_sample));
    if (own_bytes && !own_stacks) {
        own_stack_bytes = own_bytes;
        own_stacks = calloc(SLOT_COUNT, own_bytes);
    }
    return slots && (own_stacks || !own_bytes) ? (ptrdiff_t)own_stack_bytes : -1;
}

struct jfrc_sample *jfrc_ring_reserve(void)
{
    for (size_t i = 0; i < SLOT_COUNT; i++) {
        if (states[i] == FREE &&
            atomic_compare_exchange_strong(&states[i], &(unsigned char){FREE}, FILLING)) {
            slots[i].own = own_stacks ? own_stacks + i * own_stack_bytes : NULL;
            return &slots[i];
        }
    }
    lost_count++;
    return NULL;
}

bool jfrc_ring_publish(struct jfrc_sample *sample)
{
    ptrdiff_t index = sample - slots;
    states[index] = READY;
    return index % WAKE_COUNT == WAKE_COUNT - 1;
}

static int by_time(const void *a, const void *b)
{
    uint64_t first = slots[*(const uint16_t *)a].ticks, second = slots[*(const uint16_t *)b].ticks;
    return (first > second) - (first < second);
}

uint64_t jfrc_ring_drain(void (*prepare)(void), void (*sink)(const struct jfrc_sample *sample))
{
    uint16_t ready[SLOT_COUNT];
    size_t count = 0;
    for (size_t i = 0; i < SLOT_COUNT; i++) {
        if (states[i] == READY)
            ready[count++] = (uint16_t)i;
    }
    qsort(ready, count, sizeof ready[0], by_time);
    prepare();
    for (size_t i = 0; i < count; i++) {
        sink(&slots[ready[i]]);
        states[ready[i]] = FREE;
    }
    return atomic_exchange(&lost_count, 0);
}

JFRC_AFTER_FORK(2)
{
    for (size_t i = 0; slots && i < SLOT_COUNT; i++)
        states[i] = FREE;
    lost_count = 0;
}
