/*
 * Another recorder's ticks as ours. The two clocks are read together again and again, and a time between two
 * such readings is interpolated. So the same time always maps to the same ticks, and what nests stays nested.
 */
#ifndef JFRC_IMPORT_TICK_MAP_H
#define JFRC_IMPORT_TICK_MAP_H

#include <stdint.h>

enum {
    JFRC_TICK_PAIRS = 1024 /* the first, and the newest */
};

struct jfrc_tick_pair {
    int64_t theirs, ours;
};

/* Zeroed, it maps ticks to themselves. */
struct jfrc_tick_map {
    double rate;    /* our ticks for one of theirs */
    uint64_t count; /* of the pairs that there have been */
    struct jfrc_tick_pair first, ring[JFRC_TICK_PAIRS];
};

/* Needs the rate. A pair that is not after the last on both clocks is ignored. */
void jfrc_tick_map_add(struct jfrc_tick_map *map, struct jfrc_tick_pair pair);

/* The least and the greatest value, which stand for "unknown" and "forever", stay as they are. */
int64_t jfrc_tick_map_time(const struct jfrc_tick_map *map, int64_t theirs);
int64_t jfrc_ticks_scale(int64_t ticks, double factor);

#endif
