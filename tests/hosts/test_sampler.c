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
#include "jfr_vm.h"
#include "os/macros.h"
#include "os/private_file.h"
#include "os/system_files.h"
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

/* As systemd's SystemCallFilter=@system-service does. */
static void profile_under_a_filter(void)
{
    struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
                                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){JFRC_COUNT(rules), rules}) != 0)
        return;
    start((struct jfrc_recording_opts){.path = "a.jfr", .cpu_interval_ns = JFRC_NS_PER_MS});
    burn(20);
}

Test(sampler, no_perf_event_is_tried_under_a_filter)
{
    run_host(profile_under_a_filter);
    if (count_files("a.jfr") == 0)
        cr_skip_test("no seccomp filter can be set");
    cr_assert_str_eq(get_text(read_events("a.jfr", "jfrcore.Profiler").at[0], "cpuClock"), "timer");
}

static void close_all_and_wait(void)
{
    jfrc_files_force_sharing();
    start((struct jfrc_recording_opts){.path = "a.jfr", .wall_interval_ns = JFRC_NS_PER_MS});
    sleep_ms(300); /* once no thread has anything new, the folder is not listed again */
    for (int fd = STDERR_FILENO + 1; fd < 1024; fd++)
        close(fd);
    for (int i = 0; i < 200; i++)
        sleep_ms(5);
}

Test(sampler, wall_clock_samples_go_on_when_their_descriptor_is_closed)
{
    run_host(close_all_and_wait);
    struct events events = read_events("a.jfr", "jfrcore.WallSample");
    int64_t count = 0;
    for (size_t i = 0; i < events.count; i++)
        count += get_integer(events.at[i], "samples");
    cr_assert_geq(count, 800);
}

static void profile_beside_anothers_proc(void)
{
    if (unshare(CLONE_NEWPID) != 0)
        return;
    if (fork() == 0) {
        start((struct jfrc_recording_opts){.path = "a.jfr", .cpu_interval_ns = JFRC_NS_PER_MS});
        exit(EXIT_SUCCESS);
    }
    int status;
    REQUIRE(wait(&status) > 0 && status == 0);
}

Test(sampler, a_proc_of_another_namespace_is_spoken_of)
{
    const char *errors = run_host(profile_beside_anothers_proc);
    if (count_files("a.jfr") == 0)
        cr_skip_test("no namespace can be made");
    cr_assert_not_null(strstr(errors, "another PID namespace"), "%s", errors);
}

static volatile sig_atomic_t own_count;

static void count_own(int number)
{
    own_count += number == SIGURG;
}

static void do_nothing(int number)
{
    (void)number;
}

static void switch_a_handler_off_and_on(void)
{
    for (int round = 1; round <= 20; round++) {
        signal(SIGURG, do_nothing);
        REQUIRE(jfrc_handler_restore());
        signal(SIGURG, count_own);
        REQUIRE(jfrc_handler_restore());
        sighandler_t old = signal(SIGURG, SIG_IGN);
        REQUIRE(jfrc_handler_restore() && raise(SIGURG) == 0 && own_count == round - 1);
        signal(SIGURG, old);
        REQUIRE(jfrc_handler_restore() && raise(SIGURG) == 0 && own_count == round);
    }
}

Test(sampler, a_handler_can_be_put_back_after_any_number_of_changes)
{
    run_host(switch_a_handler_off_and_on);
}

static bool take_queued_ones(const siginfo_t *info, const ucontext_t *context JFRC_UNUSED)
{
    return info->si_code == SI_QUEUE;
}

/* On the alternate stack, each signal's frame lies where the last one's did. */
static void put_back_without_details(void)
{
    static char stack[64 << 10];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    struct sigaction action = {.sa_handler = count_own, .sa_flags = SA_ONSTACK};
    sigaction(SIGURG, &action, NULL);
    REQUIRE(jfrc_handler_install(JFRC_LISTENER_CLOCKS, take_queued_ones));
    REQUIRE(pthread_sigqueue(pthread_self(), SIGURG, (union sigval){0}) == 0 && own_count == 0);
    action.sa_handler = signal(SIGURG, SIG_IGN);
    sigaction(SIGURG, &action, NULL);
    REQUIRE(raise(SIGURG) == 0 && own_count == 1);
}

Test(sampler, a_handler_that_is_put_back_takes_no_signal_for_an_earlier_sample)
{
    run_host(put_back_without_details);
}

static void *interrupt_read(void *reader)
{
    char path[64], line[256] = "", wanted[16];
    snprintf(path, sizeof path, "/proc/self/task/%d/syscall", (int)getpid());
    snprintf(wanted, sizeof wanted, "%d ", SYS_read);
    while (strncmp(line, wanted, strlen(wanted)) != 0)
        jfrc_file_read(path, line, sizeof line);
    pthread_sigqueue(*(pthread_t *)reader, SIGURG, (union sigval){0});
    return NULL;
}

/* The program's signal is pending as ours is handled. */
static bool take_and_raise(const siginfo_t *info, const ucontext_t *context)
{
    raise(SIGUSR1);
    return take_queued_ones(info, context);
}

static int byte_pipe[2];

static void write_a_byte(int number JFRC_UNUSED)
{
    REQUIRE(write(byte_pipe[1], "", 1) == 1);
}

static void read_under_two_signals(void)
{
    pthread_t self = pthread_self(), sender;
    REQUIRE(pipe(byte_pipe) == 0 && jfrc_handler_install(JFRC_LISTENER_CLOCKS, take_and_raise));
    for (int flags = 0; flags <= SA_RESTART; flags += SA_RESTART) {
        sigaction(SIGUSR1, &(struct sigaction){.sa_handler = write_a_byte, .sa_flags = flags}, NULL);
        REQUIRE(pthread_create(&sender, NULL, interrupt_read, &self) == 0);
        if (!flags)
            REQUIRE(read(byte_pipe[0], &(char){0}, 1) < 0 && errno == EINTR);
        REQUIRE(read(byte_pipe[0], &(char){0}, 1) == 1 && pthread_join(sender, NULL) == 0);
    }
}

Test(sampler, the_programs_signal_decides_whether_a_call_starts_again)
{
    run_host(read_under_two_signals);
}

static struct sigaction olds[2];

/* The other two are what the registers happen to hold when a call has one argument. */
static void call_olds_with_one_argument(int number)
{
    for (size_t i = 0; i < JFRC_COUNT(olds); i++)
        olds[i].sa_sigaction(number, (siginfo_t *)8, (void *)16);
}

static void chain_with_one_argument(void)
{
    signal(SIGURG, count_own);
    for (size_t i = 0; i < JFRC_COUNT(olds); i++) { /* the second stands for the handler itself */
        REQUIRE(jfrc_handler_restore());
        sigaction(SIGURG, &(struct sigaction){.sa_handler = call_olds_with_one_argument}, &olds[i]);
    }
    REQUIRE(jfrc_handler_restore() && raise(SIGURG) == 0 && own_count == 1);
}

Test(sampler, the_old_handler_may_be_called_as_signal_gives_it)
{
    run_host(chain_with_one_argument);
}

static void handle_once(void)
{
    sigaction(SIGURG, &(struct sigaction){.sa_handler = count_own, .sa_flags = (int)SA_RESETHAND}, NULL);
    REQUIRE(jfrc_handler_restore() && raise(SIGURG) == 0 && raise(SIGURG) == 0 && own_count == 1);
}

Test(sampler, a_handler_for_one_signal_gets_one)
{
    run_host(handle_once);
}

static _Atomic bool has_entered, was_cancelled, has_left;

static bool outlast_a_cancellation(const siginfo_t *info JFRC_UNUSED, const ucontext_t *context JFRC_UNUSED)
{
    has_entered = true;
    while (!was_cancelled)
        sched_yield();
    sched_yield(); /* a signal that is on its way comes as this returns */
    has_left = true;
    return true;
}

static void cancel_once_entered(pthread_t thread)
{
    while (!has_entered)
        sched_yield();
    was_cancelled = pthread_cancel(thread) == 0;
    REQUIRE(pthread_join(thread, NULL) == 0 && has_left);
}

static void *await_a_signal(void *unused)
{
    sigset_t none;
    sigemptyset(&none);
    for (;;)
        sigsuspend(&none);
    return unused;
}

static void cancel_inside_the_handler(void)
{
    pthread_t thread;
    jfrc_handler_change_mask(SIG_BLOCK);
    REQUIRE(jfrc_handler_install(JFRC_LISTENER_CLOCKS, outlast_a_cancellation) &&
            pthread_create(&thread, NULL, await_a_signal, NULL) == 0 && pthread_kill(thread, SIGURG) == 0);
    cancel_once_entered(thread);
}

Test(sampler, a_cancellation_waits_for_the_end_of_a_walk)
{
    run_host(cancel_inside_the_handler);
}

static void add_no_frames(void *context JFRC_UNUSED, struct jfr_vm_stack *stack JFRC_UNUSED)
{
}

static bool interrupt_slowly(void *context JFRC_UNUSED)
{
    return !outlast_a_cancellation(NULL, NULL);
}

static void *interpret(void *unused)
{
    struct jfr_vm_frame_source source = {
        .struct_size = sizeof source, .walk = add_no_frames, .interrupt = interrupt_slowly};
    jfrc_handler_change_mask(SIG_BLOCK);
    pthread_setname_np(pthread_self(), "interpreter");
    jfr_vm_set_frame_source(&source);
    /* NOLINTNEXTLINE(cert-pos47-c,concurrency-thread-canceltype-asynchronous): as inside read() */
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &(int){0});
    jfrc_handler_change_mask(SIG_UNBLOCK);
    for (volatile bool goes_on = true; goes_on;)
        continue;
    return unused;
}

static void cancel_inside_an_interrupt(void)
{
    pthread_t thread;
    start((struct jfrc_recording_opts){.path = "a.jfr", .cpu_interval_ns = JFRC_NS_PER_MS});
    REQUIRE(pthread_create(&thread, NULL, interpret, NULL) == 0);
    cancel_once_entered(thread);
}

Test(sampler, a_thread_that_is_cancelled_in_an_interrupt_keeps_its_sample)
{
    run_host(cancel_inside_an_interrupt);
    struct events samples = read_events("a.jfr", "jdk.ExecutionSample");
    size_t count = 0;
    for (size_t i = 0; i < samples.count; i++)
        count += strcmp(get_text(samples.at[i], "sampledThread.osName"), "interpreter") == 0;
    cr_assert_gt(count, 0);
}

static void *create_stack(void)
{
    return malloc(1);
}

static bool walk(const void *walked JFRC_UNUSED, const ucontext_t *context JFRC_UNUSED,
                 void *stack JFRC_UNUSED)
{
    return true;
}

static void count_answer(void *count, const struct jfrc_sampled_thread *thread JFRC_UNUSED,
                         uint64_t ticks JFRC_UNUSED, const void *stack)
{
    *(int *)count += stack != NULL;
}

static void ask_beside_a_later_handler(void)
{
    static const struct jfrc_walker walker = {create_stack, walk};
    struct jfrc_sampled_thread self = {.os_id = gettid()};
    int count = 0;
    REQUIRE(jfrc_signals_install(&walker));
    signal(SIGURG, count_own);
    REQUIRE(jfrc_signals_ask(&self));
    jfrc_signals_collect(count_answer, &count, true);
    REQUIRE(count == 1 && own_count == 0);

    /* The signal comes after its question was withdrawn. */
    jfrc_handler_change_mask(SIG_BLOCK);
    REQUIRE(jfrc_signals_ask(&self));
    jfrc_signals_collect(count_answer, &count, true);
    jfrc_handler_change_mask(SIG_UNBLOCK);
    REQUIRE(own_count == 0 && raise(SIGURG) == 0 && own_count == 1);
}

Test(sampler, a_question_never_goes_to_the_programs_handler)
{
    run_host(ask_beside_a_later_handler);
}

static bool walk_freed(const void *walked JFRC_UNUSED, const ucontext_t *context JFRC_UNUSED,
                       void *stack JFRC_UNUSED)
{
    _exit(EXIT_FAILURE);
}

static void leave_with_a_question_pending(void)
{
    static const struct jfrc_walker walker = {create_stack, walk_freed};
    struct jfrc_sampled_thread self = {.os_id = gettid()};
    int count = 0;
    jfrc_handler_change_mask(SIG_BLOCK);
    REQUIRE(jfrc_signals_install(&walker) && jfrc_signals_ask(&self));
    jfrc_signals_decline();
    jfrc_handler_change_mask(SIG_UNBLOCK);
    jfrc_signals_collect(count_answer, &count, false);
    REQUIRE(count == 0 && self.question_count == 0);
}

Test(sampler, a_thread_that_has_left_the_runtime_is_not_walked)
{
    run_host(leave_with_a_question_pending);
}

#ifdef __x86_64__
Test(sampler, a_perf_event_leaves_the_end_of_a_system_call_to_the_timer)
{
    const siginfo_t of_perf = {.si_code = POLL_IN};
    ucontext_t context = {.uc_mcontext.gregs[REG_RIP] = 0x1000};
    uint32_t count;
    cr_assert(jfrc_cpu_clock_has_struck(&of_perf, &context, &count) && count == 1);
    context.uc_mcontext.gregs[REG_RCX] = 0x1000;
    cr_assert(jfrc_cpu_clock_has_struck(&of_perf, &context, &count) && count == 0);
}
#endif
