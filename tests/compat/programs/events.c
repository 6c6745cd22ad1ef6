#include "events.h"

#include <pthread.h>

/* clang-format off */
JFRC_EVENT(inlined, "compat.Inline", "Inline", "Compat/Native", "Encoded by the program",
           (int32, number, "Number"), (boolean, odd, NULL), (int64, wide, NULL), (uint64, mask, NULL),
           (float, narrow, NULL), (double, real, NULL), (string, text, NULL), (bytes, size, NULL),
           (nanos, span, NULL), (epoch_ms, moment, NULL), (fraction, share, NULL), (hertz, rate, NULL),
           (address, place, NULL))
/* clang-format on */

static const char *const texts[] = {NULL, "", "short", "longer than a word", "caf\xc3\xa9 \xf0\x9f\x9a\x80"};
static struct jfrc_event_type *declared;

void prepare_events(void)
{
    static const struct jfrc_field_def fields[] = {
        {"number", "Number", JFRC_VALUE_INT32},
        {"text", NULL, JFRC_VALUE_STRING},
        {"real", "Real", JFRC_VALUE_DOUBLE},
        {"size", "Size", JFRC_VALUE_BYTES},
    };
    static const struct jfrc_event_def def = {
        sizeof def, "compat.Declared", "Declared", "Compat/Native", "Encoded by the library", fields, 4};
    REQUIRE(jfrc_event_declare(&def, &declared) == JFRC_OK);
    REQUIRE(jfrc_event_set_enabled(declared, true) == JFRC_OK);
    REQUIRE(jfrc_event_set_threshold(declared, 0) == JFRC_OK);
    REQUIRE(jfrc_event_set_stack_trace(declared, true) == JFRC_OK);
    REQUIRE(jfrc_event_set_stack_trace(inlined_type(), true) == JFRC_OK);
}

__attribute__((noinline)) void commit_ten(int first)
{
    REQUIRE(jfrc_thread_prepare() == JFRC_OK);
    REQUIRE(inlined_enabled() && jfrc_event_is_enabled(declared));
    for (int n = first; n < first + 10; n++) {
        uint64_t mask = (UINT64_C(1) << 7 * (n % 10)) - 1; /* every length of a varint */
        uint64_t start = inlined_begin();
        inlined_end(start, n, n % 2, -n, mask, (float)n + 0.5F, n + 0.25, texts[n % 5], 1024 * (uint64_t)n,
                    INT64_C(1000000000) * (n + 1), INT64_C(1700000000000), 0.125, 440,
                    (const void *)(uintptr_t)(4096 + n));
        struct jfrc_arg args[] = {jfrc_arg_integer(n), jfrc_arg_string(texts[n % 5]), jfrc_arg_real(n + 0.25),
                                  jfrc_arg_unsigned(mask)};
        REQUIRE(jfrc_event_commit(declared, 0, args, 4) == JFRC_OK);
    }
}

static void *run_worker(void *first)
{
    pthread_setname_np(pthread_self(), "c-worker");
    commit_ten(*(int *)first);
    return NULL;
}

void commit_ten_on_worker(int first)
{
    pthread_t worker;
    REQUIRE(pthread_create(&worker, NULL, run_worker, &first) == 0);
    pthread_join(worker, NULL);
}
