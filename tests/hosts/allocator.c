/*
 * A program whose allocator, like jemalloc, adds fork handlers at its first call and is locked between them.
 * Where that one would hang, this one ends with status 9. It can also commit in free(), and be interrupted.
 */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "jfrcore.h"

extern void *libc_malloc(size_t size) __asm__("__libc_malloc");
extern void *libc_calloc(size_t count, size_t size) __asm__("__libc_calloc");
extern void libc_free(void *memory) __asm__("__libc_free");

JFRC_EVENT(freed, "test.Freed", NULL, NULL, NULL, (int32, value, NULL))

static _Thread_local bool is_locked;
static _Thread_local volatile bool commits_in_free, is_interrupted;
static _Atomic bool reads_clock;
static _Atomic long calls_until_reading;

static void require(bool holds)
{
    if (!holds)
        syscall(SYS_exit_group, 9);
}

static void lock(void)
{
    is_locked = true;
}

static void unlock(void)
{
    is_locked = false;
}

/* A thread's start allocates only if no old stack is at hand. */
static void unlock_in_child(void)
{
    struct stat threads;
    require(stat("/proc/self/task", &threads) == 0 && threads.st_nlink == 3);
    unlock();
}

static void enter(void)
{
    static _Atomic bool has_begun;
    if (!atomic_exchange(&has_begun, true))
        pthread_atfork(lock, unlock, unlock_in_child);
    require(!is_locked);
    require(!(reads_clock || --calls_until_reading == 0) || jfrc_ticks() != 0);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved */
__attribute__((visibility("default"))) void *malloc(size_t size)
{
    enter();
    return libc_malloc(size);
}

__attribute__((visibility("default"))) void *calloc(size_t count, size_t size)
{
    enter();
    if (is_interrupted) {
        is_interrupted = false;
        raise(SIGTERM);
    }
    return libc_calloc(count, size);
}

__attribute__((visibility("default"))) void free(void *memory)
{
    require(!reads_clock || jfrc_ticks() != 0);
    if (commits_in_free) {
        commits_in_free = false;
        freed_commit(0);
        commits_in_free = true;
    }
    libc_free(memory);
}
typedef int visit_fn(struct dl_phdr_info *file, size_t size, void *context);

/* An allocator that unwinds would wait for this function's lock under its own. */
__attribute__((visibility("default"))) int dl_iterate_phdr(visit_fn *visit, void *context)
{
    static int (*_Atomic next)(visit_fn *, void *);
    if (!next)
        next = (int (*)(visit_fn *, void *))(uintptr_t)dlsym(RTLD_NEXT, "dl_iterate_phdr");
    bool was_locked = is_locked;
    is_locked = true;
    int result = next(visit, context);
    is_locked = was_locked;
    return result;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* The C library frees its buffers of a thread after the last destructor. */
static void *commit_to_the_end(void *unused)
{
    freed_commit(strerror(-1) != NULL);
    commits_in_free = true;
    return unused;
}

static int reuse_a_stack(void)
{
    require(jfrc_start_file("a.jfr") == JFRC_OK);
    for (int i = 0; i < 3; i++) {
        pthread_t thread;
        require(pthread_create(&thread, NULL, commit_to_the_end, NULL) == 0 &&
                pthread_join(thread, NULL) == 0);
    }
    return 0;
}

static void do_nothing(void *unused)
{
    (void)unused;
}

static void leave(int signal)
{
    (void)signal;
    exit(EXIT_SUCCESS);
}

/* After the first time, only atexit() allocates. */
static int exit_inside_atexit(void)
{
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = leave}, NULL);
    for (int i = 0; i < 100; i++, is_interrupted = true)
        jfrc_event_set_periodic(freed_type(), 1000, do_nothing, NULL);
    return 1;
}

/* The first reading starts a thread, and both allocate. */
static int start_the_clock(void)
{
    reads_clock = true;
    errno = EDOM;
    uint64_t first = jfrc_ticks();
    return errno != EDOM || jfrc_ticks() < first || jfrc_start_file("a.jfr") != JFRC_OK;
}

/* As a profiler that times only some calls, so that the first reading may come under any of our locks. */
static int start_the_clock_late(const char *calls)
{
    calls_until_reading = strtol(calls, NULL, 10);
    return jfrc_start_file("a.jfr") != JFRC_OK;
}

static int list_libraries(void)
{
    struct jfrc_recording_opts opts = {
        .struct_size = sizeof opts, .path = "a.jfr", .cpu_interval_ns = 1000000};
    jfrc_event_set_stack_trace(freed_type(), true);
    require(jfrc_start(&opts) == JFRC_OK);
    freed_commit(0);
    return jfrc_stop() != JFRC_OK;
}

int main(int count, char **words)
{
    if (count > 1 && strcmp(words[1], "list") == 0)
        return list_libraries();
    if (count > 2 && strcmp(words[1], "clock") == 0)
        return start_the_clock_late(words[2]);
    if (count > 1 && strcmp(words[1], "clock") == 0)
        return start_the_clock();
    if (count > 1 && strcmp(words[1], "atexit") == 0)
        return exit_inside_atexit();
    if (count > 1 && strcmp(words[1], "free") == 0)
        return reuse_a_stack();
    if (count > 1 && strcmp(words[1], "daemon") == 0)
        return jfrc_start_file("a.jfr") != JFRC_OK || daemon(1, 1) != 0 || !jfrc_is_recording();
    int status = 1;
    if (fork() == 0)
        _exit(0);
    wait(&status);
    return status != 0;
}
