/* A program that knows nothing of jfrcore. Its first argument says what it does. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

KEPT static void three_quarters(int64_t us)
{
    spin(us * 3 / 4);
}

KEPT static void one_quarter(int64_t us)
{
    spin(us / 4);
}

KEPT static void *shares(void *us)
{
    three_quarters((intptr_t)us);
    one_quarter((intptr_t)us);
    return us;
}

static void *named_shares(void *us)
{
    prctl(PR_SET_NAME, "worker");
    shares(us);
    return NULL;
}

/* As servers do, it starts them with every signal blocked. */
static void run_threads(void *(*run)(void *), int count, intptr_t argument)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    for (int i = 0; i < count; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, run, (void *)argument);
        pthread_join(thread, NULL);
    }
}

/* The array makes its frame one that only the frame pointer describes. */
KEPT static void *own_return_address(void)
{
    return __builtin_return_address(0);
}

/* Its frame is full of what earlier calls might have left. */
KEPT static int64_t asleep(int ms)
{
    void *volatile room[ms];
    for (int i = 0; i < ms; i++)
        room[i] = own_return_address();
    int64_t start = read_us(CLOCK_MONOTONIC);
    if (nanosleep(&(struct timespec){0, ms * 1000000L}, NULL) != 0)
        exit(EXIT_FAILURE);
    return read_us(CLOCK_MONOTONIC) - start + !room[0];
}

KEPT static int64_t awake(int64_t us)
{
    int64_t start = read_us(CLOCK_MONOTONIC);
    while (read_us(CLOCK_MONOTONIC) < start + us)
        spin(1);
    return read_us(CLOCK_MONOTONIC) - start;
}

KEPT static void half_asleep(void)
{
    int64_t asleep_us = 0, awake_us = 0;
    for (int i = 0; i < 3; i++) {
        asleep_us += asleep(200 + (int)(asleep_us & 1));
        awake_us += awake(200000);
    }
    printf("%f\n", (double)asleep_us / (double)(asleep_us + awake_us));
}

/* It is nearly always in the kernel, and about to block. */
KEPT static void blocking_calls(void)
{
    static char zeros[1 << 20];
    int fd = open("/dev/zero", O_RDONLY), interrupted = 0;
    while (read_us(CLOCK_THREAD_CPUTIME_ID) < 300000) {
        interrupted += read(fd, zeros, sizeof zeros) != sizeof zeros;
        interrupted += ppoll(NULL, 0, &(struct timespec){0, 1000}, NULL) != 0;
        interrupted += nanosleep(&(struct timespec){0, 1000}, NULL) != 0;
    }
    printf("%d\n", interrupted);
}

static volatile sig_atomic_t signal_count;

KEPT static void in_handler(int number)
{
    signal_count++;
    if (number == SIGUSR1)
        spin(100000);
}

KEPT static void own_signals(void)
{
    struct sigaction old;
    sigaction(SIGTERM, NULL, &old);
    signal(SIGURG, in_handler);
    signal(SIGUSR1, in_handler);
    spin(50000);
    raise(SIGURG);
    raise(SIGUSR1);
    printf("%d %d\n", (int)signal_count, old.sa_handler == SIG_DFL);
}

static volatile sig_atomic_t depth, deepest;

static void raise_once_more(int number)
{
    depth++;
    deepest = depth > deepest ? depth : deepest;
    if (signal_count++ == 0)
        raise(number);
    depth--;
}

/* With a full mask, as Go's runtime has it. */
static void nested_signals(void)
{
    struct sigaction action = {.sa_handler = raise_once_more};
    sigfillset(&action.sa_mask);
    sigaction(SIGURG, &action, NULL);
    while (deepest == 0) /* one may merge with a sample's */
        raise(SIGURG);
    printf("%d\n", (int)deepest);
}

static volatile sig_atomic_t handlers_stack_flags = -1;

static void note_stack(int number)
{
    (void)number;
    stack_t stack;
    sigaltstack(NULL, &stack); /* NOLINT(bugprone-signal-handler,cert-sig30-c) */
    handlers_stack_flags = stack.ss_flags;
}

/* In strict ISO C, signal() is sysv_signal(). */
static void plain_handlers(void)
{
    static char other_stack[64 << 10];
    sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack}, NULL);
    signal(SIGURG, note_stack);
    while (handlers_stack_flags < 0) /* one may merge with a sample's */
        raise(SIGURG);
    printf("%d %d\n", sysv_signal(SIGTERM, SIG_IGN) == SIG_DFL, (int)handlers_stack_flags);
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
extern sighandler_t bsd_signal(int number, sighandler_t handler);

/* Each must show the default action, and setting that again must not cost the file. */
static void old_calls(void)
{
    printf("%d %d %d\n", bsd_signal(SIGHUP, SIG_IGN) == SIG_DFL, ssignal(SIGPIPE, SIG_IGN) == SIG_DFL,
           sigset(SIGTERM, SIG_DFL) == SIG_DFL);
    fflush(stdout);
    raise(SIGTERM);
}
#pragma GCC diagnostic pop

static void install_over_and_over(void)
{
    while (read_us(CLOCK_THREAD_CPUTIME_ID) < 200000) {
        signal(SIGURG, in_handler);
        sigaction(SIGURG, &(struct sigaction){.sa_handler = in_handler}, NULL);
    }
    printf("%d\n", (int)signal_count);
}

static void suspend(int number)
{
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    raise(number);
    sigsuspend(&before);
}

static void (*old_handler)(int, long, long);

static void call_old_handler(int number)
{
    old_handler(number, 1, 1); /* as the registers may be when a single argument is passed */
}

/* A library that is loaded with RTLD_DEEPBIND is given the kernel's handler too. */
static int chain_behind_our_back(int number)
{
    uintptr_t action[4];
    syscall(SYS_rt_sigaction, number, NULL, action, sizeof(uint64_t));
    old_handler = (void (*)(int, long, long))action[0];
    return !sigaction(number, &(struct sigaction){.sa_handler = call_old_handler, .sa_flags = SA_ONSTACK},
                      NULL);
}

/* Rust gives each thread such a stack. */
static void set_small_stack(size_t frame_count, size_t more_bytes)
{
    const size_t guard_bytes = 1 << 16, frame_bytes = getauxval(AT_MINSIGSTKSZ);
    const size_t bytes = frame_bytes ? frame_count * frame_bytes + more_bytes : frame_count * (5120 + 4096);
    char *guard = mmap(NULL, guard_bytes + bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(guard, guard_bytes, PROT_NONE);
    sigaltstack(&(stack_t){.ss_sp = guard + guard_bytes, .ss_size = bytes}, NULL);
}

static void abort_with_small_stack(void)
{
    set_small_stack(1, 4096);
    abort();
}

static void abort_in_handler(int number)
{
    (void)number;
    abort();
}

/* As Rust ends after a stack overflow. No sample may come on top. */
static void abort_on_small_stack(void)
{
    struct sigaction action = {.sa_handler = abort_in_handler, .sa_flags = SA_ONSTACK};
    sigaddset(&action.sa_mask, SIGURG);
    set_small_stack(2, 2048);
    sigaction(SIGUSR1, &action, NULL);
    raise(SIGUSR1);
}

static void *abort_now(void *unused)
{
    (void)unused;
    abort();
}

/* The file appears only once the signal has come. */
static void outlive_an_abort(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, abort_now, NULL);
    while (access("a.jfr", F_OK) != 0)
        continue;
}

static void exit_with_7(int unused)
{
    (void)unused;
    _exit(7);
}

static void *watch_the_end(void *first)
{
    while (access("a.jfr", F_OK) != 0)
        continue;
    pthread_kill(*(pthread_t *)first, SIGUSR1);
    raise(SIGHUP);
    return NULL;
}

/* Without jfrcore, nothing comes after that call. */
static void disturb_an_exit(void)
{
    static pthread_t first, other;
    first = pthread_self();
    signal(SIGUSR1, exit_with_7);
    pthread_create(&other, NULL, watch_the_end, &first);
    _exit(3);
}

static _Atomic int change_count;

static void *change_user_for_ever(void *unused)
{
    while (seteuid(geteuid()) == 0)
        change_count++;
    return unused;
}

static void exit_beside_changes_of_user(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, change_user_for_ever, NULL);
    while (change_count == 0)
        usleep(1000);
    _exit(EXIT_SUCCESS);
}

/* As the first process of a container, which no signal without a handler can end but SIGKILL from outside. */
static void outlive_signals(void)
{
    raise(SIGPIPE);
    raise(SIGBUS);
    raise(SIGTERM);
    while (access("a.jfr", F_OK) != 0)
        usleep(1000);
    shares((void *)200000);
}

static void replace_itself(char *program, intptr_t times)
{
    char left[24];
    snprintf(left, sizeof left, "%ld", (long)times - 1);
    shares((void *)250000);
    if (times > 0)
        execveat(AT_FDCWD, program, (char *[]){program, "execs", left, NULL}, environ, 0);
}

static void *wait_for_ever(void *unused)
{
    pause();
    return unused;
}

static void crowd(int count)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 128 << 10);
    for (int i = 0; i < count; i++)
        pthread_create(&(pthread_t){0}, &attributes, wait_for_ever, NULL);
    int64_t start = read_us(CLOCK_PROCESS_CPUTIME_ID);
    sleep(2);
    printf("%lld\n", (long long)(read_us(CLOCK_PROCESS_CPUTIME_ID) - start));
}

/* It works until it is being profiled, which takes a moment after fork(). */
static void fork_child(void)
{
    pid_t child = fork();
    if (child == 0) {
        char line[256];
        for (bool is_sampled = false; !is_sampled; usleep(1000)) {
            FILE *timers = fopen("/proc/self/timers", "r");
            is_sampled = !timers || fgets(line, sizeof line, timers);
            if (timers)
                fclose(timers);
        }
        one_quarter(400000);
        _exit(EXIT_SUCCESS);
    }
    waitpid(child, NULL, 0);
    three_quarters(100000);
    printf("%d\n", (int)child);
}

/* Stand-ins for other languages' functions, in a process that has no demangler. */
#define NAMED(function, symbol)          \
    void function(void) __asm__(symbol); \
    KEPT void function(void)             \
    {                                    \
        spin(30000 + __LINE__);          \
    }
NAMED(in_cxx, "_ZN4shop4Cart5totalEi")
NAMED(in_old_rust, "_ZN4shop13Cart$LT$T$GT$3add17h0123456789abcdefE")
NAMED(in_rust, "_RNvNtCs1234_4shop4cart5empty")

static void languages(void)
{
    in_cxx();
    in_old_rust();
    in_rust();
}

int main(int argc, char **argv)
{
    const char *mode = argv[1];
    intptr_t number = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    if (strcmp(mode, "shares") == 0)
        shares((void *)number);
    else if (strcmp(mode, "threads") == 0 && number > 0)
        run_threads(named_shares, (int)number, 400000 / number);
    else if (strcmp(mode, "half-asleep") == 0)
        half_asleep();
    else if (strcmp(mode, "blocking") == 0)
        blocking_calls();
    else if (strcmp(mode, "signals") == 0)
        own_signals();
    else if (strcmp(mode, "nested-signals") == 0)
        nested_signals();
    else if (strcmp(mode, "plain-handlers") == 0)
        plain_handlers();
    else if (strcmp(mode, "old-calls") == 0)
        old_calls();
    else if (strcmp(mode, "install") == 0)
        install_over_and_over();
    else if (strcmp(mode, "suspend") == 0)
        suspend((int)number);
    else if (strcmp(mode, "deep-chain") == 0 && chain_behind_our_back(SIGTERM))
        raise(SIGTERM);
    else if (strcmp(mode, "small-stack") == 0 ||
             (strcmp(mode, "deep-chain-small-stack") == 0 && chain_behind_our_back(SIGABRT)))
        abort_with_small_stack();
    else if (strcmp(mode, "on-small-stack") == 0)
        abort_on_small_stack();
    else if (strcmp(mode, "outlive-abort") == 0)
        outlive_an_abort();
    else if (strcmp(mode, "disturbed-exit") == 0)
        disturb_an_exit();
    else if (strcmp(mode, "changing-user") == 0)
        exit_beside_changes_of_user();
    else if (strcmp(mode, "outlive") == 0)
        outlive_signals();
    else if (strcmp(mode, "execs") == 0)
        replace_itself(argv[0], number);
    else if (strcmp(mode, "daemon-exec") == 0 && shares((void *)250000) && daemon(true, true) == 0 &&
             shares((void *)100000))
        execl(argv[0], argv[0], "shares", (char *)NULL);
    else if (strcmp(mode, "brief-session") == 0 && fork() == 0)
        exit(setsid() < 0);
    else if (strcmp(mode, "brief-session") == 0)
        wait(NULL);
    else if (strcmp(mode, "quick-exit") == 0)
        quick_exit(EXIT_SUCCESS);
    else if (strcmp(mode, "crowd") == 0)
        crowd((int)number);
    else if (strcmp(mode, "languages") == 0)
        languages();
    else if (strcmp(mode, "fork") == 0)
        fork_child();
    else if (strcmp(mode, "die") == 0 && shares((void *)100000))
        raise((int)number);
    else if (strcmp(mode, "exec") == 0 && shares((void *)250000))
        execl(argv[0], argv[0], "shares", "100000", (char *)NULL);
    fflush(stdout);
    if (strcmp(argv[argc - 1], "_exit") == 0)
        _exit(EXIT_SUCCESS);
    return EXIT_SUCCESS;
}
