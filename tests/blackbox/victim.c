/*
 * victim OPTIONS START_OPTIONS CHURN PAUSE_US: a host that records as victim.h says, and exits when its input
 * ends. Meanwhile a thread does CHURN over and over: rotate, dump, stop or none. Workers pause after each 32
 * events. SIGUSR1 stands for a crash that has broken the heap. With CHURN "stall", the crash dump hangs.
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "jfr/recorder/recorder.h"
#include "jfr/runtime/event_type.h"
#include "jfr/runtime/process.h"
#include "jfr_vm.h"
#include "jfrcore.h"
#include "tests/blackbox/victim.h"

enum {
    EVENTS_PER_THREAD = 1024,
    LATE_PERIOD = 256,
    LATE_TYPE_COUNT = 40,
    MAX_TIMERS = 64,
    QEMU_FIRST_TIMER = 0x0caf0000,
    STATUS_WRONG_TIMER = 98,
    STATUS_USED_HEAP = 99,
};

#define FIELDS (int32, worker, NULL), (int32, number, NULL), (string, text, NULL)
#define DECLARE(...) JFRC_EVENT(__VA_ARGS__)
DECLARE(plain, "test.Plain", NULL, NULL, NULL, FIELDS)
DECLARE(traced, "test.Traced", NULL, NULL, NULL, FIELDS)

static struct ledger *ledger;
static useconds_t pause_us;
static _Thread_local volatile bool has_crashed;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): these are the C library's */
extern void *__libc_malloc(size_t size), *__libc_calloc(size_t count, size_t size);
extern void *__libc_realloc(void *memory, size_t size);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void use_heap(void)
{
    if (has_crashed)
        _exit(STATUS_USED_HEAP);
}

__attribute__((visibility("default"))) void *malloc(size_t size)
{
    use_heap();
    return __libc_malloc(size);
}

__attribute__((visibility("default"))) void *calloc(size_t nmemb, size_t size)
{
    use_heap();
    return __libc_calloc(nmemb, size);
}

__attribute__((visibility("default"))) void *realloc(void *ptr, size_t size)
{
    use_heap();
    return __libc_realloc(ptr, size);
}

/* The kernel's id of a timer that runs, or -1. */
static int find_timer(struct itimerspec *left)
{
    for (int i = 0; i < 2 * MAX_TIMERS; i++) {
        int id = i / 2 + i % 2 * QEMU_FIRST_TIMER;
        /* NOLINTNEXTLINE(bugprone-signal-handler): a bare system call */
        if (syscall(SYS_timer_gettime, id, left) == 0 && left->it_value.tv_sec > 0)
            return id;
    }
    return -1;
}

/* The dump's last message then waits for ever. */
static void fill_standard_error(void)
{
    int ends[2];
    if (pipe2(ends, O_NONBLOCK) != 0)
        abort();
    while (write(ends[1], "x", 1) == 1)
        continue;
    fcntl(ends[1], F_SETFL, 0);
    dup2(ends[1], STDERR_FILENO);
}

/* Once the dump hangs, this spares the test the rest of the two minutes. */
static void *hasten_time_limit(void *unused)
{
    while (access("crash.jfr", F_OK) != 0)
        usleep(1000);
    usleep(100000); /* a timer that did not cover the message would be gone by now */
    struct itimerspec left;
    int timer = find_timer(&left);
    if (timer < 0 || left.it_value.tv_sec < 100 || left.it_value.tv_sec >= 120)
        _exit(STATUS_WRONG_TIMER);
    syscall(SYS_timer_settime, timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL);
    sleep(60);
    _exit(STATUS_WRONG_TIMER);
    return unused;
}

static void on_crash(int number)
{
    has_crashed = true;
    jfrc_process_dump_crash("crash.jfr"); /* NOLINT(bugprone-signal-handler): that it is safe is the point */
    _exit(find_timer(&(struct itimerspec){0}) < 0 ? number : STATUS_WRONG_TIMER);
}

__attribute__((noinline)) void even(int worker, int number, const char *text)
{
    traced_commit(worker, number, text);
}

__attribute__((noinline)) void odd(int worker, int number, const char *text)
{
    __asm__ volatile(""); /* or the compiler makes one function of the two */
    traced_commit(worker, number, text);
}

static void commit_new_type(int worker, int number, const char *text)
{
    static const struct jfrc_field_def fields[] = {{"worker", NULL, JFRC_VALUE_INT32},
                                                   {"number", NULL, JFRC_VALUE_INT32},
                                                   {"text", NULL, JFRC_VALUE_STRING}};
    char name[32];
    sprintf(name, "test.Late%d", number);
    struct jfrc_event_def def = {sizeof def, name, NULL, NULL, NULL, fields, 3};
    struct jfrc_event_type *type = NULL;
    jfrc_event_declare(&def, &type);
    jfrc_event_commit(
        type, 0,
        (struct jfrc_arg[]){jfrc_arg_integer(worker), jfrc_arg_integer(number), jfrc_arg_string(text)}, 3);
}

static void *work_a_while(void *count)
{
    int worker = (int)((_Atomic uint64_t *)count - ledger->counts);
    char text[64];
    sprintf(text, THREAD_FORMAT, worker);
    pthread_setname_np(pthread_self(), text);
    for (int i = 0; i < EVENTS_PER_THREAD; i++) {
        int number = (int)ledger->counts[worker];
        sprintf(text, TEXT_FORMAT, worker, number / 3);
        if (number % TRACED_PERIOD == 0)
            (number / TRACED_PERIOD % 2 ? odd : even)(worker, number, text);
        else if (worker == 0 && number % LATE_PERIOD == 1 && number / LATE_PERIOD < LATE_TYPE_COUNT)
            commit_new_type(worker, number, text);
        else
            plain_commit(worker, number, text);
        ledger->counts[worker]++;
        if (pause_us && i % 32 == 31)
            usleep(pause_us);
    }
    return NULL;
}

static void *work(void *count)
{
    for (pthread_t thread; pthread_create(&thread, NULL, work_a_while, count) == 0;)
        pthread_join(thread, NULL);
    abort();
}

static void *churn(void *what)
{
    for (unsigned round = 0; strcmp(what, "none") != 0; round++) {
        if (strcmp(what, "dump") == 0)
            jfrc_dump("dump.jfr");
        else if (strcmp(what, "stop") == 0 && jfrc_stop() == JFRC_OK)
            jfrc_start_file("out.jfr");
        else if (round % 2)
            jfrc_rotate();
        else
            jfrc_recorder_flush(jfrc_process()->recorder);
        usleep(pause_us + 200);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    ledger = mmap(NULL, sizeof *ledger, PROT_READ | PROT_WRITE, MAP_SHARED, open(LEDGER_PATH, O_RDWR), 0);
    if (argc != 5 || ledger == MAP_FAILED || jfr_vm_on_flight_recorder_option(argv[1]) ||
        jfr_vm_on_start_flight_recording_option(argv[2]) || jfr_vm_on_create_vm_1(false) ||
        jfr_vm_on_create_vm_2() || jfr_vm_on_create_vm_3())
        return EXIT_FAILURE;
    pause_us = (useconds_t)strtoul(argv[4], NULL, 10);
    jfrc_event_set_stack_trace(traced_type(), true);
    signal(SIGUSR1, on_crash);
    bool stalls = strcmp(argv[3], "stall") == 0;
    if (stalls)
        fill_standard_error();
    pthread_t thread;
    for (int worker = 0; worker < WORKER_COUNT; worker++)
        pthread_create(&thread, NULL, work, &ledger->counts[worker]);
    if (!stalls)
        pthread_create(&thread, NULL, churn, argv[3]);

    /* So that the crash hits a thread in the middle of its work. */
    sigset_t crash;
    sigemptyset(&crash);
    sigaddset(&crash, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &crash, NULL);
    if (stalls)
        pthread_create(&thread, NULL, hasten_time_limit, NULL);
    while (getchar() != EOF)
        continue;
    return EXIT_SUCCESS;
}
