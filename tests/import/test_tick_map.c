#include <criterion/criterion.h>
#include <stdlib.h>

#include "jfr/import/tick_map.h"

enum {
    STEP = 100000000
};

/* Their clock drifts and is read with some noise, for longer than the map remembers. */
Test(tick_map, times_keep_their_order_and_their_place_as_readings_are_added)
{
    static struct jfrc_tick_map map = {.rate = 2.5};
    unsigned seed = 1;
    int64_t ours = 5000, earlier = 0, mapped_earlier = 0;
    for (int64_t i = 0; i < 3 * JFRC_TICK_PAIRS; i++, ours += STEP * 5 / 2 + rand_r(&seed) % 100000) {
        jfrc_tick_map_add(&map, (struct jfrc_tick_pair){i * STEP, ours});
        cr_assert_eq(jfrc_tick_map_time(&map, i * STEP), ours);
        if (i > 1)
            cr_assert_eq(jfrc_tick_map_time(&map, earlier), mapped_earlier);
        earlier = i * STEP - rand_r(&seed) % STEP;
        mapped_earlier = jfrc_tick_map_time(&map, earlier);
        int64_t any = (int64_t)(rand_r(&seed) % (i + 3) - 1) * STEP + rand_r(&seed) % 3 - 1;
        cr_assert_lt(jfrc_tick_map_time(&map, any), jfrc_tick_map_time(&map, any + 1));
    }
}

Test(tick_map, unknown_and_endless_times_stay_so)
{
    static struct jfrc_tick_map map = {.rate = 3};
    cr_assert_eq(jfrc_tick_map_time(&map, 77), 77);
    jfrc_tick_map_add(&map, (struct jfrc_tick_pair){100, 1000});
    cr_assert_eq(jfrc_tick_map_time(&map, 90), 970);
    cr_assert_eq(jfrc_tick_map_time(&map, INT64_MIN), INT64_MIN);
    cr_assert_eq(jfrc_tick_map_time(&map, INT64_MAX - 1), INT64_MAX);
    cr_assert_eq(jfrc_ticks_scale(INT64_MAX, 0.5), INT64_MAX);
    cr_assert_eq(jfrc_ticks_scale(INT64_MAX / 2, 3), INT64_MAX);
}
