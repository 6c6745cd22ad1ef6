#include "jfr/import/tick_map.h"

#include <math.h>

static struct jfrc_tick_pair pair_at(const struct jfrc_tick_map *map, uint64_t number)
{
    return map->ring[number % JFRC_TICK_PAIRS];
}

void jfrc_tick_map_add(struct jfrc_tick_map *map, struct jfrc_tick_pair pair)
{
    if (map->count == 0)
        map->first = pair;
    else if (pair.theirs <= pair_at(map, map->count - 1).theirs ||
             pair.ours <= pair_at(map, map->count - 1).ours)
        return;
    map->ring[map->count++ % JFRC_TICK_PAIRS] = pair;
}

static int64_t saturate(double ticks)
{
    const double limit = 0x1p62;
    return ticks >= limit ? INT64_MAX : ticks <= -limit ? INT64_MIN : llround(ticks);
}

int64_t jfrc_ticks_scale(int64_t ticks, double factor)
{
    return factor == 1 || ticks == INT64_MIN || ticks == INT64_MAX ? ticks : saturate((double)ticks * factor);
}

static int64_t follow(struct jfrc_tick_pair from, double rate, int64_t theirs)
{
    int64_t span, ours;
    if (__builtin_sub_overflow(theirs, from.theirs, &span) ||
        __builtin_add_overflow(from.ours, jfrc_ticks_scale(span, rate), &ours))
        return theirs < 0 ? INT64_MIN : INT64_MAX;
    return ours;
}

int64_t jfrc_tick_map_time(const struct jfrc_tick_map *map, int64_t theirs)
{
    if (map->count == 0 || theirs == INT64_MIN || theirs == INT64_MAX)
        return theirs;
    uint64_t oldest = map->count > JFRC_TICK_PAIRS ? map->count - JFRC_TICK_PAIRS : 0, after = map->count;
    /* From the newest, which nearly all times are near. */
    while (after > oldest && pair_at(map, after - 1).theirs > theirs)
        after--;
    struct jfrc_tick_pair low = after > oldest ? pair_at(map, after - 1) : map->first;
    if (after == map->count || theirs < map->first.theirs)
        return follow(low, map->rate, theirs);
    struct jfrc_tick_pair high = pair_at(map, after);
    return follow(low, (double)(high.ours - low.ours) / (double)(high.theirs - low.theirs), theirs);
}
