#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "buffers/epoch.h"
#include "jfr/constants/cache.h"
#include "jfr/constants/intern.h"
#include "tests/buffers/fixture.h"

enum {
    LIMIT_BYTES = 1 << 20,
    CACHE_ENTRIES = 64,
};

static struct jfrc_constants *constants;
static struct jfrc_cache *cache;

static void create(void)
{
    set_up();
    constants = jfrc_constants_create(region, pool, LIMIT_BYTES);
    cache = jfrc_cache_create(constants, CACHE_ENTRIES, 4096);
}

static void destroy(void)
{
    jfrc_cache_destroy(cache);
    jfrc_constants_destroy(constants);
    tear_down();
}

TestSuite(store, .init = create, .fini = destroy);
TestSuite(cache, .init = create, .fini = destroy);

static jfrc_ref symbol(unsigned number)
{
    char text[16];
    return jfrc_intern_symbol(constants, (struct jfrc_text){text, (size_t)sprintf(text, "%u", number)});
}

static jfrc_ref stack_at_line(int32_t line)
{
    const uint64_t method[JFRC_MAX_PARTS] = {0, symbol(1), symbol(2), 0, 0};
    struct jfrc_frame frame = {jfrc_intern_parts(constants, JFRC_METHODS, method), line, 0,
                               JFRC_FRAME_COMPILED};
    return jfrc_intern_stack(constants, &frame, 1, false);
}

static void let_epochs_pass(void)
{
    for (int i = 0; i < 10; i++)
        jfrc_constants_reclaim(constants, jfrc_epoch_advance(pool));
}

static void count_record(void *count, jfrc_ref ref, struct jfrc_cursor value)
{
    *(int *)count += ref != 0 && jfrc_cursor_left(&value) > 0;
}

static int export_count(jfrc_ref ref, uint64_t stamp)
{
    int count = 0;
    return jfrc_constants_export(constants, ref, stamp, count_record, &count) ? count : -1;
}

Test(store, equal_values_share_a_key_and_others_do_not)
{
    cr_assert_eq(stack_at_line(10), stack_at_line(10));
    cr_assert_neq(stack_at_line(10), stack_at_line(11));
}

Test(store, an_export_brings_all_that_is_referred_to_once_for_each_stamp)
{
    cr_assert_eq(export_count(stack_at_line(10), 1), 4);
    cr_assert_eq(export_count(stack_at_line(10), 1), 0);
    cr_assert_eq(export_count(stack_at_line(11), 1), 1);
    cr_assert_eq(export_count(stack_at_line(11), 2), 4);
}

Test(store, a_hold_keeps_a_whole_tree_and_a_freed_key_is_not_reused)
{
    jfrc_ref held = stack_at_line(10), loose = stack_at_line(11);
    cr_assert(jfrc_constants_hold(constants, held));
    let_epochs_pass();
    cr_assert_eq(export_count(held, 1), 4);
    cr_assert_eq(export_count(loose, 1), -1);
    cr_assert_gt(stack_at_line(11), loose);

    jfrc_constants_release(constants, held);
    let_epochs_pass();
    cr_assert_eq(jfrc_constants_bytes(constants), 0);
}

Test(store, a_stack_reads_as_it_was_given_and_shares_its_frames)
{
    const uint64_t parts[JFRC_MAX_PARTS] = {0, symbol(1), symbol(2), 0, 0};
    jfrc_ref method = jfrc_intern_parts(constants, JFRC_METHODS, parts);
    struct jfrc_frame frames[32];
    struct jfrc_bytes expected = {0}, found = {0};
    jfrc_bytes_put(&expected, (uint8_t[]){1, 32}, 2);
    for (int i = 0; i < 32; i++) {
        frames[i] = (struct jfrc_frame){method, i - 1, 300 * i, i % JFRC_FRAME_TYPE_COUNT};
        const uint64_t numbers[] = {jfrc_ref_key(method), (uint32_t)(i - 1), 300U * (unsigned)i,
                                    frames[i].type};
        for (size_t part = 0; part < 4; part++)
            jfrc_bytes_put_varint(&expected, numbers[part]);
    }
    jfrc_intern_stack(constants, frames, 32, false);
    size_t bytes = jfrc_constants_bytes(constants);
    cr_assert(jfrc_constants_read(constants, jfrc_intern_stack(constants, frames, 32, true), &found));
    cr_assert(found.size == expected.size && memcmp(found.data, expected.data, found.size) == 0);
    cr_assert_eq(jfrc_constants_bytes(constants) - bytes, JFRC_LINE_BYTES);
    jfrc_bytes_free(&expected);
    jfrc_bytes_free(&found);
}

Test(store, a_key_keeps_its_first_definition)
{
    struct jfrc_bytes value = {0};
    jfrc_bytes_put_utf8(&value, "text", 4);
    cr_assert(jfrc_constants_define(constants, jfrc_ref_of(JFRC_STRINGS, 5), &value));
    cr_assert_not(jfrc_constants_define(constants, jfrc_ref_of(JFRC_STRINGS, 5), &value));
    jfrc_bytes_free(&value);
}

Test(store, at_its_limit_it_refuses_with_one_warning_and_later_recovers)
{
    cr_redirect_stderr();
    unsigned made = 0;
    while (symbol(made))
        made++;
    cr_assert_eq(symbol(made), 0);
    cr_assert(made == LIMIT_BYTES / JFRC_LINE_BYTES && jfrc_constants_overflowed(constants));
    cr_assert_neq(symbol(0), 0, "what it has, it still finds");
    let_epochs_pass();
    cr_assert_neq(symbol(made), 0);
    cr_assert_stderr_eq_str("[jfrcore][warning] no room for more constants: some stacks, classes, "
                            "threads or strings will read as null\n");
}

Test(cache, equal_hashes_are_not_equal_stacks)
{
    const uint64_t first[] = {1, 2, 3}, second[] = {1, 2, 4};
    struct jfrc_cache_query queries[] = {{first, 3, 42, 0}, {second, 3, 42, 0}, {first, 2, 42, 0}};
    struct jfrc_cached found;
    for (unsigned i = 0; i < 3; i++) {
        cr_assert_not(jfrc_cache_find(cache, &queries[i], &found));
        jfrc_cache_insert(cache, &queries[i], (struct jfrc_cached){symbol(i), i});
    }
    for (unsigned i = 0; i < 3; i++)
        cr_assert(jfrc_cache_find(cache, &queries[i], &found) && found.ref == symbol(i) && found.extra == i);
}

Test(cache, one_word_anywhere_tells_queries_of_any_length_apart)
{
    for (size_t count = 1; count <= 30; count++) {
        uint64_t words[30] = {0};
        jfrc_cache_clear(cache);
        for (int has_all = 0; has_all < 2; has_all++) {
            for (uint32_t odd = 0; odd < count; words[odd++] = 0) {
                words[odd] = 1;
                struct jfrc_cache_query query = {words, count, 42, 0};
                struct jfrc_cached found = {0, odd};
                cr_assert_eq(jfrc_cache_find(cache, &query, &found), has_all, "word %u of %zu", odd, count);
                cr_assert_eq(found.extra, odd);
                jfrc_cache_insert(cache, &query, found);
            }
        }
    }
}

Test(cache, entries_share_their_words)
{
    uint64_t words[600]; /* seven of these would fill it */
    for (size_t i = 0; i < 600; i++)
        words[i] = i;
    for (words[0] = 0; words[0] < 50; words[0]++) {
        struct jfrc_cache_query query = jfrc_cache_query_of(words, 600);
        cr_assert_not(jfrc_cache_find(cache, &query, &(struct jfrc_cached){0}));
        jfrc_cache_insert(cache, &query, (struct jfrc_cached){0});
        cr_assert(jfrc_cache_find(cache, &query, &(struct jfrc_cached){0}));
    }
    cr_assert_eq(*jfrc_cache_generation(cache), 0);
}

Test(cache, holds_its_constants_until_it_is_cleared)
{
    const uint64_t word = 7;
    struct jfrc_cache_query query = jfrc_cache_query_of(&word, 1);
    struct jfrc_cached found;
    cr_assert_not(jfrc_cache_find(cache, &query, &found));
    jfrc_ref ref = symbol(1);
    jfrc_cache_insert(cache, &query, (struct jfrc_cached){ref, 0});
    let_epochs_pass();
    cr_assert_eq(export_count(ref, 1), 1);

    jfrc_cache_clear(cache);
    jfrc_cache_insert(cache, &query, (struct jfrc_cached){ref, 0});
    cr_assert_not(jfrc_cache_find(cache, &query, &found), "what was worked out before a clear is stale");
    let_epochs_pass();
    cr_assert_eq(jfrc_constants_bytes(constants), 0);
}

/* Returns the number of wrong answers. There are more keys than entries, so the cache is cleared often. */
static void *look_up_randomly(void *argument)
{
    unsigned seed = (unsigned)(uintptr_t)argument;
    uintptr_t wrong = 0;
    for (int i = 0; i < 50000; i++) {
        uint32_t number = (uint32_t)rand_r(&seed) % (CACHE_ENTRIES * 3 / 2);
        const uint64_t words[] = {number, 0, 0, 0, 0, 0, 0, 0};
        struct jfrc_cache_query query = jfrc_cache_query_of(words, 1 + number % 8);
        struct jfrc_cached found;
        if (jfrc_cache_find(cache, &query, &found))
            wrong += found.extra != number || found.ref != symbol(number);
        else
            jfrc_cache_insert(cache, &query, (struct jfrc_cached){symbol(number), number});
    }
    return (void *)wrong;
}

Test(cache, a_lookup_that_races_with_a_clear_never_gives_a_wrong_answer)
{
    pthread_t threads[4];
    for (uintptr_t i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, look_up_randomly, (void *)i);
    for (int i = 0; i < 4; i++) {
        void *wrong;
        pthread_join(threads[i], &wrong);
        cr_assert_null(wrong);
    }
    cr_assert_gt(*jfrc_cache_generation(cache), 100);
}
