/*
 * Runs a Criterion suite with plain fork(), for ThreadSanitizer and QEMU: Criterion's own sandbox wants
 * addresses that the sanitizer has taken. The tests call these definitions instead of the library's.
 */
#include <criterion/criterion.h>
#include <criterion/internal/ordered-set.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct criterion_test *running;
static const struct criterion_test_extra_data *suite_data;
static _Atomic bool has_failed;

void criterion_send_assert(struct criterion_assert_stats *stats)
{
    if (stats->passed)
        return;
    fprintf(stderr, "%s:%u: %s\n", stats->file, stats->line, stats->message);
    has_failed = true;
}

void criterion_abort_test(void)
{
    _exit(EXIT_FAILURE);
}

void criterion_skip_test(const char *why, ...)
{
    fprintf(stderr, "skipped %s::%s: %s\n", running->category, running->name, why);
    _exit(has_failed ? EXIT_FAILURE : EXIT_SUCCESS);
}

void criterion_internal_test_setup(void)
{
    if (suite_data && suite_data->init)
        suite_data->init();
    if (running->data->init)
        running->data->init();
}

void criterion_internal_test_main(void (*test)(void))
{
    test();
}

void criterion_internal_test_teardown(void)
{
    if (running->data->fini)
        running->data->fini();
    if (suite_data && suite_data->fini)
        suite_data->fini();
}

static bool passes(const struct criterion_test *test)
{
    running = test;
    pid_t child = fork();
    if (child == 0) {
        test->test();
        exit(has_failed ? EXIT_FAILURE
                        : EXIT_SUCCESS); /* the sanitizer changes the status if it saw a race */
    }
    int status;
    if (child > 0 && waitpid(child, &status, 0) == child && status == 0)
        return true;
    fprintf(stderr, "FAILED: %s::%s\n", test->category, test->name);
    return false;
}

/* JFRC_TEST_SKIPS has lines of the form "SUITE::TEST: why". */
static bool is_skipped(const struct criterion_test *test)
{
    char name[256];
    snprintf(name, sizeof name, "%s::%s:", test->category, test->name);
    const char *skips = getenv("JFRC_TEST_SKIPS"), *line = skips ? strstr(skips, name) : NULL;
    if (line)
        fprintf(stderr, "skipped %.*s\n", (int)strcspn(line, "\n"), line);
    return line;
}

int main(void)
{
    int counts[2] = {0};
    struct criterion_test_set *tests = criterion_initialize();
    FOREACH_SET(struct criterion_suite_set * suite, tests->suites)
    {
        suite_data = suite->suite.data;
        if (!suite->tests)
            continue;
        FOREACH_SET(struct criterion_test * test, suite->tests)
        {
            if (!is_skipped(test))
                counts[passes(test)]++;
        }
    }
    criterion_finalize(tests);
    printf("%d passed, %d failed\n", counts[true], counts[false]);
    return counts[false] > 0 || counts[true] == 0;
}
