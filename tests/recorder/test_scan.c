/* The scanner skips what looks like the event before, so these events differ in little. */
#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "jfr/recorder/scan.h"
#include "tests/reader/builder.h"

enum {
    ROUNDS = 4000,
    EVENTS = 20,
    MAX_EVENT_BYTES = 80,
    KEY_COUNT = 1 << 9,
};

#define HEAD "event startTime:J duration:J thread:31* stack:35*"
#define TYPES                                                                              \
    "31 java.lang.Thread struct id:J\n35 jdk.types.StackTrace struct truncated:Z\n"        \
    "100 Plain " HEAD " number:J\n200 Other " HEAD " number:J\n328 Text " HEAD " text:T\n" \
    "400 Unusual event startTime:J thread:31*"

typedef bool key_set[JFRC_POOL_ID_COUNT][KEY_COUNT];

static unsigned seed = 1;
static key_set expected, visited;

static void note(void *set, jfrc_ref ref)
{
    if (jfrc_ref_key(ref) >= KEY_COUNT)
        cr_assert_fail("no event has that key");
    (*(key_set *)set)[jfrc_ref_pool(ref)][jfrc_ref_key(ref)] = jfrc_ref_key(ref) != 0;
}

/* Now and then gives `value` other varint digits. They are 0 to 3, so that one field may pass for another. */
static uint64_t drift(uint64_t *value, int max_digits)
{
    if (rand_r(&seed) % 8 == 0) {
        *value = 0;
        for (int left = 1 + rand_r(&seed) % max_digits; left > 0; left--)
            *value = *value << 7 | (unsigned)rand_r(&seed) % 4;
    }
    return *value;
}

static uint8_t *put_key(uint8_t *at, enum jfrc_pool_id pool, uint64_t *key)
{
    note(&expected, jfrc_ref_of(pool, drift(key, 2)));
    return jfrc_varint_put(at, *key);
}

static uint8_t *put_event(uint8_t *start, bool has_padded_size, bool alternates)
{
    static uint64_t kind, time, duration, thread, stack, last;
    const uint64_t id = (uint64_t[]){100, 200, 328, 400}[(alternates ? kind++ : drift(&kind, 1)) % 4];
    uint8_t *at = jfrc_varint_put(start + (has_padded_size ? JFRC_PADDED_BYTES : 1), id);
    at = jfrc_varint_put(at, drift(&time, 10) ^ (unsigned)rand_r(&seed) % 4);
    if (id != 400)
        at = jfrc_varint_put(at, drift(&duration, 3));
    at = put_key(at, JFRC_THREADS, &thread);
    if (id != 400)
        at = put_key(at, JFRC_STACKS, &stack);
    if (id == 328) {
        *at = JFRC_STRING_POOLED;
        at = put_key(at + 1, JFRC_STRINGS, &last);
    } else if (id != 400) {
        at = jfrc_varint_put(at, (uint64_t)rand_r(&seed));
    }
    if (has_padded_size)
        jfrc_padded_put(start, (size_t)(at - start));
    else
        *start = (uint8_t)(at - start);
    return at;
}

Test(scan, visits_exactly_the_keys_of_the_whole_events)
{
    struct jfrc_bytes descriptor = {0};
    build_descriptor(&descriptor, TYPES);
    struct jfrc_schema *schema;
    cr_assert_eq(jfrc_schema_parse(descriptor.data, descriptor.size, &schema), JFRC_OK);
    struct jfrc_scanner *scanner = jfrc_scanner_create(note, &visited);
    jfrc_scanner_set_schema(scanner, schema, true);

    for (int round = 0; round < ROUNDS; round++) {
        memset(expected, 0, sizeof expected);
        memset(visited, 0, sizeof visited);
        jfrc_scanner_forget(scanner);
        uint8_t events[(EVENTS + 1) * MAX_EVENT_BYTES] = {0}, *end = events;
        for (int i = 0; i < EVENTS; i++)
            end = put_event(end, round % 4 == 0, round % 3 == 0);
        size_t whole_bytes = (size_t)(end - events), size = whole_bytes + (size_t)round % MAX_EVENT_BYTES;
        memcpy(end, (uint8_t[]){MAX_EVENT_BYTES, 100, 1, 1, 127, 127}, 6); /* it is cut short */

        uint8_t *exact = memcpy(malloc(size), events, size); /* so that ASan sees a read past the end */
        struct jfrc_scan_result result = jfrc_scan(scanner, exact, size);
        free(exact);
        cr_assert(result.whole_bytes == whole_bytes && !result.has_unknown_type, "round %d", round);
        cr_assert_eq(memcmp(expected, visited, sizeof visited), 0, "round %d", round);
    }
    jfrc_scanner_destroy(scanner);
    jfrc_schema_destroy(schema);
    jfrc_bytes_free(&descriptor);
}
