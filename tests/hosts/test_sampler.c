/* The sampler's clocks and signals, in hosts that make things hard for them. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "jfr/sampler/cpu_clock.h"
#include "jfr/sampler/handler.h"
#include "jfr/sampler/profile.h"
#include "jfr/sampler/signals.h"
#include "os/macros.h"
#include "os/private_file.h"
#include "os/time.h"
#include "tests/hosts/fixture.h"

TestSuite(sampler, .init = enter_directory, .fini = leave_directory);

static void burn(uint64_t ms)
{
    for (uint64_t end_ns = jfrc_read_clock_ns(CLOCK_THREAD_CPUTIME_ID) + ms * JFRC_NS_PER_MS;
         jfrc_read_clock_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns;) {
        for (volatile int i = 0; i < 10000; i++)
            continue;
    }
}

/* As a native thread does in a JVM, if it attaches for each call. */
static void *arrive_again_and_again(void *unused)
{
    for (int i = 0; i < 200; i++) {
        jfrc_thread_profile();
        burn(1);
    }
    return unused;
}

static void profile_two_such_threads(void)
{
    start((struct jfrc_recording_opts){.path = "a.jfr", .cpu_interval_ns = 10 * JFRC_NS_PER_MS});
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, arrive_again_and_again, NULL) == 0);
    arrive_again_and_again(NULL);
    pthread_join(thread, NULL);
}

Test(sampler, a_thread_has_one_clock_however_often_it_tells_of_itself)
{
    run_host(profile_two_such_threads);
    cr_assert_leq(read_events("a.jfr", "jdk.ExecutionSample").count, 3 * 40);
}
