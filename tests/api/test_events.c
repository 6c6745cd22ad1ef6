#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "jfr/format/utf8.h"
#include "jfr/runtime/threads.h"
#include "jfr_vm.h"
#include "tests/api/fixture.h"

/* clang-format off */
JFRC_EVENT(all, "test.All", "All", "Test", "One of each",
           (boolean, z, NULL), (int32, i, NULL), (int64, j, NULL), (uint64, u, NULL), (float, f, NULL),
           (double, d, NULL), (string, s, NULL), (bytes, b, NULL), (nanos, n, NULL), (epoch_ms, e, NULL),
           (fraction, p, NULL), (hertz, h, NULL), (address, a, NULL))
JFRC_EVENT(empty, "test.Empty", NULL, NULL, NULL)
JFRC_EVENT(text, "test.Text", NULL, NULL, NULL, (string, value, NULL))
/* clang-format on */

static void begin(void)
{
    enter_directory();
    cr_assert_eq(jfrc_start(&(struct jfrc_recording_opts){.struct_size = sizeof(struct jfrc_recording_opts),
                                                          .path = "a.jfr",
                                                          .overflow_blocks = true}),
                 JFRC_OK);
}

static struct events stop_and_read(const char *type_name)
{
    cr_assert_eq(jfrc_stop(), JFRC_OK);
    return read_events("a.jfr", type_name);
}

TestSuite(events, .init = begin, .fini = leave_directory);

static void check_one_of_each(struct jfrc_value event)
{
    const int64_t expected[] = {1, INT32_MIN, INT64_MIN, -1, 7, -8, 1000, 50, 0xabc};
    for (size_t i = 0; i < 9; i++)
        cr_assert_eq(get_integer(event, (char[]){"zijubneha"[i], 0}), expected[i], "field %zu", i);
    cr_assert(jfrc_value_double(get(event, "f")) == -1.5 && jfrc_value_double(get(event, "d")) == INFINITY);
    cr_assert_eq(jfrc_value_double(get(event, "p")), 0.5);
    cr_assert_str_eq(get_text(event, "s"), "\xf0\x9f\x9a\x80");
    cr_assert_eq(get_integer(event, "eventThread.osThreadId"), gettid());
    cr_assert_eq(get(event, "stackTrace").kind, JFRC_KIND_NULL);
}

Test(events, every_type_of_field_reads_back_from_the_macro_and_from_the_function)
{
    all_commit(true, INT32_MIN, INT64_MIN, UINT64_MAX, -1.5F, INFINITY, "\xf0\x9f\x9a\x80", 7, -8, 1000, 0.5,
               50, (void *)0xabc);
    const struct jfrc_arg args[] = {jfrc_arg_integer(256),
                                    jfrc_arg_integer(INT32_MIN),
                                    jfrc_arg_integer(INT64_MIN),
                                    jfrc_arg_unsigned(UINT64_MAX),
                                    jfrc_arg_real(-1.5),
                                    jfrc_arg_real(INFINITY),
                                    jfrc_arg_string("\xf0\x9f\x9a\x80"),
                                    jfrc_arg_integer(7),
                                    jfrc_arg_integer(-8),
                                    jfrc_arg_integer(1000),
                                    jfrc_arg_real(0.5),
                                    jfrc_arg_integer(50),
                                    jfrc_arg_integer(0xabc)};
    cr_assert_eq(jfrc_event_commit(all_type(), 0, args, 13), JFRC_OK);
    struct events events = stop_and_read("test.All");
    check_one_of_each(events.at[0]);
    check_one_of_each(events.at[1]);
}

Test(events, numbers_of_every_length)
{
    for (int bits = 0; bits < 64; bits++) {
        uint64_t power = UINT64_C(1) << bits;
        all_commit(false, 0, (int64_t)(power - 1), power, 0, 0, "0123456\xc3\xa9", UINT64_MAX / 3 >> bits, 0,
                   0, 0, 0, NULL);
    }
    struct events events = stop_and_read("test.All");
    for (int bits = 0; bits < 64; bits++) {
        cr_assert_eq((uint64_t)get_integer(events.at[bits], "u"), UINT64_C(1) << bits);
        cr_assert_eq((uint64_t)get_integer(events.at[bits], "j"), (UINT64_C(1) << bits) - 1);
        cr_assert_eq((uint64_t)get_integer(events.at[bits], "b"), UINT64_MAX / 3 >> bits);
        cr_assert_str_eq(get_text(events.at[bits], "s"), "0123456\xc3\xa9");
    }
}

Test(events, strings_of_every_size)
{
    enum {
        LONGEST = 24 << 20
    };
    char *letters = memset(malloc(LONGEST), 'x', LONGEST);
    text_commit(NULL);
    for (size_t length = 0; length < LONGEST; length += 1 + length / 4)
        cr_assert_eq(jfrc_event_commit(text_type(), 0, &(struct jfrc_arg){{.text = letters}, length}, 1),
                     JFRC_OK);
    free(letters);
    struct events events = stop_and_read("test.Text");
    cr_assert_eq(get(events.at[0], "value").kind, JFRC_KIND_NULL);
    size_t index = 1;
    for (size_t length = 0, found; length < LONGEST; length += 1 + length / 4)
        cr_assert(index < events.count && jfrc_value_string(get(events.at[index++], "value"), &found) &&
                  found == length);
}

Test(events, misuse_gives_a_status_and_one_message)
{
    cr_redirect_stderr();
    struct jfrc_arg arg = jfrc_arg_string("caf\xe9");
    for (int round = 0; round < 2; round++) {
        cr_assert_eq(jfrc_event_commit(text_type(), 0, &arg, 1), JFRC_ERROR_FORMAT);
        cr_assert_eq(jfrc_event_commit(text_type(), 0, &arg, 2), JFRC_ERROR_ARGUMENT);
        cr_assert_eq(jfrc_event_commit(NULL, 0, &arg, 1), JFRC_ERROR_ARGUMENT);
        cr_assert_eq(jfrc_event_commit(text_type(), 0, &(struct jfrc_arg){{.text = ""}, UINT64_MAX}, 1),
                     JFRC_ERROR_LIMIT);
    }
    struct events events = stop_and_read("test.Text");
    cr_assert_eq(events.count, 2);
    cr_assert_str_eq(get_text(events.at[0], "value"), "caf\xc3\xa9");
    cr_assert_gt(get_integer(read_events("a.jfr", "jdk.DataLoss").at[0], "amount"), 256 << 20);
    cr_assert_str_eq(
        logged(),
        "[jfrcore][warning] test.Text: a string is not UTF-8, and was recorded as Latin-1\n"
        "[jfrcore][warning] test.Text: an event was left out, because its arguments do not match its fields\n"
        "[jfrcore][warning] NULL: an event was left out, because its arguments do not match its fields\n"
        "[jfrcore][warning] test.Text: an event was dropped, because it is over 256 MiB\n");
}

Test(events, utf8_is_checked_exactly)
{
    const char *const good[] = {"", "eight by", "\x7f\xc2\x80\xdf\xbf",
                                "\xe0\xa0\x80\xed\x9f\xbf\xee\x80\x80", "1234567\xf4\x8f\xbf\xbf"};
    const char *const bad[] = {"\x80",         "\xc1\xbf",         "\xe0\x9f\xbf",
                               "\xed\xa0\x80", "\xf0\x8f\xbf\xbf", "\xf4\x90\x80\x80",
                               "12345678\xc3", "\xe2\x82 ",        "\xf8\x88\x80\x80\x80"};
    for (size_t i = 0; i < sizeof good / sizeof good[0]; i++)
        cr_assert(jfrc_utf8_is_valid(good[i], strlen(good[i])), "good %zu", i);
    for (size_t i = 0; i < sizeof bad / sizeof bad[0]; i++)
        cr_assert_not(jfrc_utf8_is_valid(bad[i], strlen(bad[i])), "bad %zu", i);
}

Test(events, disabled_and_short_ones_are_left_out)
{
    jfrc_event_set_enabled(numbered_type(), false);
    cr_assert(!numbered_enabled() && numbered_begin() == 0);
    numbered_commit(1);
    jfrc_event_set_enabled(numbered_type(), true);
    jfrc_event_set_threshold(numbered_type(), 3600000000000);
    numbered_end(numbered_begin(), 2);
    jfrc_event_set_threshold(numbered_type(), 15000000);
    numbered_commit(3);
    uint64_t start = numbered_begin();
    sleep_ms(20);
    numbered_end(start, 4);

    struct events events = stop_and_read("test.Numbered");
    cr_assert(events.count == 1 && get_integer(events.at[0], "number") == 4 && !numbered_enabled());
    struct jfrc_time duration = jfrc_value_time(get(events.at[0], "duration"));
    cr_assert(duration.seconds > 0 || duration.nanos > 19900000);
}

static _Atomic int tick_count;

static void tick(void *stop_at)
{
    empty_commit();
    if (++tick_count == *(int *)stop_at)
        jfrc_event_set_periodic(empty_type(), 0, NULL, NULL);
}

Test(events, periodic_ones_come_until_they_are_stopped)
{
    static int stop_at = 3;
    cr_assert_eq(jfrc_event_set_periodic(empty_type(), 5, tick, &stop_at), JFRC_OK);
    while (tick_count < stop_at)
        sleep_ms(5);
    sleep_ms(50);
    struct events events = stop_and_read("test.Empty");
    cr_assert_eq(events.count, 3);
    cr_assert_str_eq(get_text(events.at[0], "eventThread.osName"), "jfrcore-tasks");

    jfrc_event_set_periodic(empty_type(), 1, tick, &stop_at);
    sleep_ms(30);
    cr_assert_eq(tick_count, 3, "nothing is recording");
}

/* Neither inlined nor merged, and not a tail call. */
__attribute__((noinline)) static int descend(int depth)
{
    static volatile int result;
    if (depth == 0)
        numbered_commit(0);
    else
        result = descend(depth - 1);
    return result;
}

Test(events, backtraces_have_function_and_library_names)
{
    jfrc_event_set_stack_trace(numbered_type(), true);
    descend(2);
    jfrc_rotate();
    descend(2);
    descend(100);
    struct events events = stop_and_read("test.Numbered");
    for (size_t i = 0; i < 3; i++) {
        struct jfrc_members frames = jfrc_value_members(get(events.at[i], "stackTrace.frames"));
        cr_assert_eq(get_integer(events.at[i], "stackTrace.truncated"), i == 2);
        cr_assert(i < 2 || frames.left == 64);
        bool has_libc = false;
        struct jfrc_value frame;
        for (int depth = 0; jfrc_members_next(&frames, &frame); depth++) {
            cr_assert_eq(strncmp(get_text(frame, "method.name"), "descend", 7) == 0, depth < 3 || i == 2);
            cr_assert(depth > 3 || strcmp(get_text(frame, "method.type.name"), "test_api") == 0);
            cr_assert_str_eq(get_text(frame, "type"), "Native");
            has_libc |= strcmp(get_text(frame, "method.type.name"), "libc.so.6") == 0;
        }
        cr_assert_eq(has_libc, i < 2);
    }
}

/* The flusher reads only the first event of a buffer, as long as the thread has said that the rest are like
 * it. */
Test(events, one_with_a_stack_or_another_thread_among_plain_ones_gets_its_constants)
{
    for (int32_t round = 0; round < 9; round++) {
        commit_range(3000 * round, 3000 * round + 2999);
        struct jfr_vm_thread_info info = {sizeof info, "fibre", (uint64_t)round + 1, NULL};
        struct jfr_vm_thread *fibre = round % 3 ? jfr_vm_on_java_thread_start(NULL, &info) : NULL;
        jfrc_event_set_stack_trace(numbered_type(), !fibre);
        jfr_vm_on_set_current_thread(round % 3 == 1 ? fibre : NULL);
        numbered_commit(3000 * round + 2999);
        jfrc_event_set_stack_trace(numbered_type(), false);
        jfr_vm_on_set_current_thread(NULL);
        jfrc_rotate();
        if (fibre)
            jfr_vm_on_thread_exit(fibre);
    }
    cr_assert_eq(jfrc_stop(), JFRC_OK);
    cr_assert_eq(expect_run_up_to("a.jfr", 27000), 0); /* which also looks up every key */
}
