/* When the host's periodic functions are called, and when no longer. */
#include <link.h>
#include <pthread.h>
#include <sys/wait.h>

#include "os/lock.h"
#include "os/time.h"
#include "tests/hosts/fixture.h"

TestSuite(callbacks, .init = enter_directory, .fini = leave_directory);

static _Atomic int begun_count, ended_count;

static void take_a_while(void *unused)
{
    (void)unused;
    begun_count++;
    for (uint64_t end_ns = jfrc_monotonic_ns() + 3 * JFRC_NS_PER_MS; jfrc_monotonic_ns() < end_ns;)
        continue;
    ended_count++;
}

static void await_a_call(void)
{
    for (int before = begun_count; begun_count == before;)
        sleep_ms(1);
}

static void destroy_globals(void)
{
    int before = ended_count;
    sleep_ms(50);
    REQUIRE(begun_count == before);
}

static void make_globals_after_the_start(void)
{
    start((struct jfrc_recording_opts){0});
    atexit(destroy_globals);
    jfrc_event_set_periodic(text_type(), 1, take_a_while, NULL);
    await_a_call();
}

Test(callbacks, end_before_globals_that_are_younger_than_the_recording)
{
    run_host(make_globals_after_the_start);
}

/* As from a signal handler. */
static void exit_under_a_lock(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    atexit(destroy_globals);
    start((struct jfrc_recording_opts){0});
    jfrc_event_set_periodic(text_type(), 1, take_a_while, NULL);
    await_a_call();
    jfrc_lock(&lock);
}

Test(callbacks, end_at_an_exit_from_inside_the_library)
{
    run_host(exit_under_a_lock);
}

static void change_a_busy_function(void)
{
    start((struct jfrc_recording_opts){0});
    alarm(60);
    for (int round = 0; round < 20; round++) {
        jfrc_event_set_periodic(text_type(), 1, take_a_while, NULL);
        await_a_call();
    }
}

Test(callbacks, one_that_outlasts_its_period_can_be_replaced)
{
    run_host(change_a_busy_function);
}

static _Atomic bool is_listing;

static int stay_in_the_list(struct dl_phdr_info *file, size_t size, void *context)
{
    (void)file, (void)size, (void)context;
    for (is_listing = true; is_listing;)
        sleep_ms(1);
    return 1;
}

static void *list_files(void *unused)
{
    dl_iterate_phdr(stay_in_the_list, NULL);
    return unused;
}

static void fork_beside_a_listing(void)
{
    pthread_t thread;
    int status;
    REQUIRE(text_type() && pthread_create(&thread, NULL, list_files, NULL) == 0);
    while (!is_listing)
        sleep_ms(1);
    if (fork() == 0) {
        alarm(60);
        exit(EXIT_SUCCESS);
    }
    is_listing = false;
    REQUIRE(wait(&status) > 0 && status == 0 && pthread_join(thread, NULL) == 0);
}

Test(callbacks, a_child_that_is_forked_during_one_of_dl_iterate_phdr_can_exit)
{
    run_host(fork_beside_a_listing);
}
