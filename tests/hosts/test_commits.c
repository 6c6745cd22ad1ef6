/* Commits at awkward moments: in a fork, at a thread's end, and under the host's own locks. */
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "buffers/queue.h"
#include "buffers/writer.h"
#include "jfr/emit/vm_event.h"
#include "jfr/runtime/controller.h"
#include "jfr/runtime/threads.h"
#include "os/lock.h"
#include "tests/hosts/fixture.h"

TestSuite(commits, .init = enter_directory, .fini = leave_directory);

static bool commits_in_forks;
static int32_t next_number;

static void commit_in_fork(void)
{
    if (commits_in_forks)
        numbered_commit(next_number++);
}

/* Before the library's, so the child runs this first, as it does the handler of an early signal. */
static void watch_forks(void)
{
    pthread_atfork(commit_in_fork, commit_in_fork, commit_in_fork);
}

__attribute__((section(".preinit_array"), used)) static void (*const at_start)(void) = watch_forks;

static void fork_with_a_black_box(void)
{
    start((struct jfrc_recording_opts){.path = "a.jfr", .blackbox = "box"});
    REQUIRE(jfrc_thread_prepare() == JFRC_OK);
    commits_in_forks = true;
    commit_in_fork();
    int status = 1;
    if (fork() == 0)
        _exit(0);
    REQUIRE(wait(&status) > 0 && status == 0);
    commit_in_fork();
}

Test(commits, a_child_leaves_its_parents_buffer_alone_from_the_first_moment)
{
    cr_assert_str_empty(run_host(fork_with_a_black_box));
    cr_assert_eq(expect_run_up_to("a.jfr", 4), 0);
}

static void run_thread(void *(*run)(void *))
{
    pthread_t thread;
    cr_assert(pthread_create(&thread, NULL, run, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static pthread_key_t key;
static _Atomic bool was_handled;

static void commit_in_handler(int signal)
{
    (void)signal;
    numbered_commit(0);
    was_handled = true;
}

/* In the second round, and so after the library's destructor. */
static void raise_late(void *value)
{
    if (value == &key)
        pthread_setspecific(key, &was_handled);
    else
        raise(SIGUSR1);
}

static void *prepare_and_end(void *unused)
{
    jfrc_thread_prepare();
    pthread_setspecific(key, &key);
    return unused;
}

Test(commits, a_prepared_thread_takes_signals_and_commits_to_its_very_end)
{
    start((struct jfrc_recording_opts){.path = "a.jfr"});
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = commit_in_handler}, NULL);
    pthread_key_create(&key, raise_late);
    run_thread(prepare_and_end);
    cr_assert(was_handled && jfrc_stop() == JFRC_OK);
    cr_assert_eq(expect_run_up_to("a.jfr", 1), 0);
}

/* No destructor runs after that round, as none does after the C library's last calls of free(). */
static void commit_in_last_round(void *value)
{
    static _Thread_local int round;
    if (++round < PTHREAD_DESTRUCTOR_ITERATIONS)
        pthread_setspecific(key, value);
    else
        numbered_commit(next_number++);
}

static void *just_end(void *unused)
{
    pthread_setspecific(key, &key);
    return unused;
}

static size_t count_writers(void)
{
    size_t count = 0;
    for (const struct jfrc_writer *writer = jfrc_process()->pool->writers; writer; writer = writer->next)
        count++;
    return count;
}

Test(commits, what_ended_threads_have_left_behind_does_not_pile_up)
{
    start((struct jfrc_recording_opts){.path = "a.jfr"});
    numbered_commit(next_number++);
    pthread_key_create(&key, commit_in_last_round);
    for (int i = 0; i < 400; i++)
        run_thread(i % 2 ? just_end : prepare_and_end);
    cr_assert_lt(count_writers(), 50);
    jfrc_stop();
    cr_assert_eq(read_events("a.jfr", "test.Numbered").count, 401);
}

Test(commits, fibres_that_end_outside_any_recording_are_forgotten)
{
    struct jfr_vm_thread_info info = {.struct_size = sizeof info, .name = "fibre"};
    while (++info.id < 10000)
        jfr_vm_on_thread_exit(jfr_vm_on_java_thread_start(NULL, &info));
    for (int i = 0; i < 1000 && jfrc_constants_bytes(jfrc_process()->constants) > 100000; i++, info.id++) {
        jfr_vm_on_thread_exit(jfr_vm_on_java_thread_start(NULL, &info));
        sleep_ms(10);
    }
    cr_assert_leq(jfrc_constants_bytes(jfrc_process()->constants), 100000);
}

static pthread_mutex_t loggers_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int message_count;

static void log_under_lock(void *context, enum jfrc_log_level level, const char *message)
{
    (void)context, (void)level, (void)message;
    message_count++;
    pthread_mutex_lock(&loggers_lock);
    pthread_mutex_unlock(&loggers_lock);
}

static void block_while_the_flusher_logs(void)
{
    alarm(60);
    jfrc_set_log(JFRC_LOG_WARNING, log_under_lock, NULL);
    start((struct jfrc_recording_opts){.path = "a.jfr", .overflow_blocks = 1, .memory_bytes = 64 << 10});
    pthread_mutex_lock(&loggers_lock);
    remove_tree("chunks"); /* which is spoken of under the recorder's lock */
    while (message_count == 0)
        sleep_ms(10);
    commit_range(0, 1000000);
    pthread_mutex_unlock(&loggers_lock);
}

Test(commits, one_that_blocks_gives_up_on_a_flusher_that_waits_for_its_thread)
{
    run_host(block_while_the_flusher_logs);
    cr_assert_gt(read_events("a.jfr", "jdk.DataLoss").count, 0);
}

static void fill_the_region(void)
{
    struct jfrc_region *region = jfrc_recorder_region(jfrc_process()->recorder);
    jfrc_region_shorten(region, 0);
    while (jfrc_region_acquire(region, 1))
        continue;
}

static void note_message(void *context, enum jfrc_log_level level, const char *message)
{
    (void)context, (void)level, (void)message;
    message_count++;
}

Test(commits, a_full_region_is_spoken_of_but_not_by_the_thread_that_commits)
{
    jfrc_set_log(JFRC_LOG_WARNING, note_message, NULL);
    cr_assert_eq(jfrc_thread_prepare(), JFRC_OK);
    fill_the_region();
    pthread_setname_np(pthread_self(), "another");
    cr_assert(jfrc_thread_make_ready(&jfrc_this_thread) && !jfrc_vm_event_open() && !jfrc_vm_event_open());
    cr_assert_eq(message_count, 0);
    jfrc_set_log(JFRC_LOG_WARNING, NULL, NULL);
    cr_assert_eq(message_count, 2);
}

static struct jfrc_controller_thread know_nobody(bool wants_mount)
{
    (void)wants_mount;
    return (struct jfrc_controller_thread){0};
}

/* As the application's malloc() does when we call it. */
Test(commits, no_type_is_handed_to_a_runtime_under_our_locks)
{
    static const struct jfrc_controller runtime = {.bind_types = abort, .thread = know_nobody};
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    const struct jfrc_event_def def = {.struct_size = sizeof def, .name = "test.Late"};
    struct jfrc_event_type *type;
    cr_assert(jfrc_controller_install(&runtime) && jfrc_recorder_begin(jfrc_process()->recorder) == JFRC_OK);
    cr_assert_eq(jfrc_event_declare(&def, &type), JFRC_OK);
    jfrc_lock(&lock);
    enum jfrc_status status = jfrc_event_commit(type, 0, NULL, 0);
    jfrc_unlock(&lock);
    cr_assert_eq(status, JFRC_ERROR_STATE);
    jfrc_recorder_end(jfrc_process()->recorder);
}

static _Atomic bool was_prepared;

static void *prepare_when_cancelled(void *unused)
{
    pthread_cancel(pthread_self());
    was_prepared = jfrc_thread_prepare() == JFRC_OK;
    return unused;
}

Test(commits, preparing_is_no_cancellation_point_in_a_runtime_either)
{
    static const struct jfrc_controller runtime = {.bind_types = pthread_testcancel, .thread = know_nobody};
    cr_assert(jfrc_controller_install(&runtime) && jfrc_recorder_begin(jfrc_process()->recorder) == JFRC_OK);
    run_thread(prepare_when_cancelled);
    cr_assert(was_prepared);
    jfrc_recorder_end(jfrc_process()->recorder);
}

static _Atomic bool is_in_handler, is_cancelled;

static void commit_until_cancelled(int signal)
{
    (void)signal;
    static char filler[4000];
    memset(filler, 'x', sizeof filler - 1);
    for (is_in_handler = true; !is_cancelled;)
        text_commit(filler);
}

/* raise() would not do: the signal must come inside a cancellation point. */
static void *await_pending_signal(void *unused)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    REQUIRE(jfrc_thread_prepare() == JFRC_OK && pthread_sigmask(SIG_BLOCK, &set, NULL) == 0);
    raise(SIGUSR1);
    for (sigemptyset(&set);;)
        sigsuspend(&set);
    return unused;
}

/* On a stack that the next thread gets. */
static void *leave_a_result(void *result)
{
    return result;
}

static void cancel_threads_in_handlers(void)
{
    text_type();
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = commit_until_cancelled}, NULL);
    start((struct jfrc_recording_opts){
        .path = "a.jfr", .memory_bytes = 128 << 10, .max_size_bytes = 1 << 20, .overflow_blocks = true});
    for (int i = 0; i < 200; i++) {
        pthread_t thread;
        REQUIRE(pthread_create(&thread, NULL, leave_a_result, &i) == 0 && pthread_join(thread, NULL) == 0);
        is_in_handler = is_cancelled = false;
        REQUIRE(pthread_create(&thread, NULL, await_pending_signal, NULL) == 0);
        while (!is_in_handler)
            sched_yield();
        pthread_cancel(thread);
        is_cancelled = true;
        void *result;
        REQUIRE(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
    }
    numbered_commit(0);
}

Test(commits, a_thread_may_be_cancelled_while_its_handler_commits)
{
    cr_assert_str_empty(run_host(cancel_threads_in_handlers));
    cr_assert_eq(read_events("a.jfr", "test.Numbered").count, 1);
}
