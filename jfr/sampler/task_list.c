#include "jfr/sampler/task_list.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "jfr/constants/intern.h"
#include "jfr/runtime/process.h"
#include "jfr/runtime/threads.h"
#include "jfr/sampler/handler.h"
#include "jfr/sampler/thread_table.h"
#include "os/file.h"
#include "os/fork.h"
#include "os/log.h"
#include "os/private_file.h"
#include "os/system_files.h"
#include "os/thread.h"
#include "os/time.h"

enum {
    SILENT_INTERVALS = 50,
    SILENT_MS = 1000,
    UPDATES_A_CHECK = 10,
    FIRST_THREADS = 2, /* the main one, and a JVM's */
};

static struct jfrc_file folder_file;
static struct jfrc_listed_thread *threads;
static uint64_t total_count;
static bool allows_perf, insists_on_perf, uses_perf, lacks_timers, has_lost_folder;

static _Atomic uint64_t interval; /* 0 while the list is closed */
static struct jfrc_listed_thread *_Atomic arrivals;

/* A thread that arrives looks at these, since a second clock would count its time twice. */
static struct jfrc_thread_table listed;
static _Atomic uint64_t opening;
static _Thread_local uint64_t opening_at_arrival;

/* Not on a thread of ours, beside which the program may call setenv(). */
__attribute__((constructor(101))) static void read_choice(void)
{
    const char *choice = getenv("JFRC_CPU_CLOCK");
    allows_perf = !choice || strcmp(choice, "timer") != 0;
    insists_on_perf = choice && strcmp(choice, "perf") == 0;
}

static bool open_folder(void)
{
    return jfrc_file_open(&folder_file, "/proc/self/task", O_RDONLY | O_DIRECTORY, 0);
}

const char *jfrc_task_list_open(uint64_t interval_ns)
{
    if (!open_folder())
        return "/proc/self/task cannot be read";
    if (jfrc_proc_is_foreign())
        jfrc_log(JFRC_LOG_WARNING,
                 "the profile lacks most threads, since /proc is that of another PID namespace");
    jfrc_file_read_beside(&folder_file);
    total_count = 0;
    uses_perf = false;
    opening++;
    interval = interval_ns;
    return NULL;
}

bool jfrc_task_list_use(bool (*job)(int folder, void *context), void *context)
{
    /* Where our descriptors are in the program's table, it may have closed this one. */
    if (!jfrc_file_is_intact(&folder_file) && !open_folder())
        has_lost_folder = true;
    return jfrc_file_use(&folder_file, job, context);
}

void jfrc_task_read(int folder, pid_t id, const char *file, char *text, size_t size)
{
    char path[32];
    snprintf(path, sizeof path, "%d/%s", (int)id, file);
    int fd = (int)syscall(SYS_openat, folder, path, O_RDONLY | O_CLOEXEC); /* see jfrc_open() */
    ssize_t length = fd < 0 ? 0 : syscall(SYS_read, fd, text, size - 1);
    jfrc_close(fd);
    length -= length > 0 && text[length - 1] == '\n';
    text[length > 0 ? length : 0] = '\0';
}

struct jfrc_listed_thread *jfrc_task_list_first(void)
{
    return threads;
}

struct jfrc_listed_thread *jfrc_task_list_find(pid_t id)
{
    struct jfrc_listed_thread *thread;
    HASH_FIND(hh, threads, &id, sizeof id, thread);
    return thread;
}

uint64_t jfrc_task_list_total(void)
{
    return total_count;
}

bool jfrc_task_list_uses_perf(void)
{
    return uses_perf;
}

static void destroy(struct jfrc_listed_thread *thread)
{
    jfrc_cpu_clock_stop(&thread->clock);
    free(thread);
}

static void drop_arrivals(void)
{
    for (struct jfrc_listed_thread *each = atomic_exchange(&arrivals, NULL), *next; each; each = next) {
        next = each->next_arrival;
        destroy(each);
    }
}

void jfrc_task_list_arrive(void)
{
    /* A thread that an older fork handler has started would see the parent's. The child's listing finds it.
     */
    uint64_t interval_ns = jfrc_threads_are_inherited() ? 0 : interval;
    if (!interval_ns || jfrc_thread_is_ours() || opening_at_arrival == opening ||
        jfrc_thread_table_get(&listed, gettid()))
        return;
    struct jfrc_listed_thread *self = calloc(1, sizeof *self);
    if (!self)
        return;
    opening_at_arrival = opening;
    self->id = gettid();
    self->found_ns = jfrc_monotonic_ns();
    prctl(PR_GET_NAME, self->name);
    jfrc_cpu_clock_start(&self->clock, self->id, interval_ns);
    self->next_arrival = arrivals;
    while (!atomic_compare_exchange_weak(&arrivals, &self->next_arrival, self))
        continue;
    if (!interval) /* it was closed meanwhile */
        drop_arrivals();
}

/* Takes it over. */
static bool add(struct jfrc_listed_thread *thread)
{
    if (!jfrc_task_list_find(thread->id))
        HASH_ADD(hh, threads, id, sizeof thread->id, thread);
    bool was_added = JFRC_HASH_ADDED(thread->hh);
    total_count += was_added && !thread->is_ours;
    thread->is_among_first = !thread->is_ours && total_count <= FIRST_THREADS;
    if (was_added)
        jfrc_thread_table_set(&listed, thread->id, thread);
    else
        destroy(thread);
    return was_added;
}

static void take_arrivals(void)
{
    for (struct jfrc_listed_thread *each = atomic_exchange(&arrivals, NULL), *next; each; each = next) {
        next = each->next_arrival;
        add(each);
    }
}

/* Threads that stay idle cost no more than a timer. But on a busy machine, ticks can miss a thread for long.
 */
static bool wants_perf(const struct jfrc_listed_thread *thread)
{
    return (thread->was_sampled || thread->is_among_first) && allows_perf && !thread->has_tried_perf;
}

static void note_listed(int folder, pid_t id)
{
    take_arrivals();
    struct jfrc_listed_thread *thread = jfrc_task_list_find(id);
    if (!thread && (thread = calloc(1, sizeof *thread))) {
        thread->id = id;
        thread->found_ns = jfrc_monotonic_ns();
        jfrc_task_read(folder, id, "comm", thread->name, sizeof thread->name);
        thread->is_ours = id != getpid() && strncmp(thread->name, "jfrcore-", strlen("jfrcore-")) == 0;
        if (!add(thread))
            return;
    }
    if (!thread)
        return;
    thread->is_listed = true;
    if (!thread->is_ours && !thread->clock.has_timer && !jfrc_cpu_clock_start(&thread->clock, id, interval))
        lacks_timers |= errno != EINVAL && errno != ESRCH;
    if (wants_perf(thread)) {
        thread->has_tried_perf = true;
        /* A filter may kill for the call, as systemd's do, and there is no way to ask it. */
        if (insists_on_perf || prctl(PR_GET_SECCOMP) <= 0)
            uses_perf |= jfrc_cpu_clock_refine(&thread->clock, id, interval);
    }
}

static bool list(int folder, void *unused JFRC_UNUSED)
{
    enum {
        LENGTH_AT = 16,
        NAME_AT = 19
    };
    char entries[8192];
    long size = lseek(folder, 0, SEEK_SET) == 0 ? 1 : -1;
    while (size > 0 && (size = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0) {
        uint16_t length;
        for (const char *entry = entries; entry < entries + size; entry += length) {
            memcpy(&length, entry + LENGTH_AT, sizeof length);
            if (entry[NAME_AT] != '.')
                note_listed(folder, (pid_t)strtol(entry + NAME_AT, NULL, 10));
        }
    }
    return size == 0;
}

/* If all that are known live, and the folder has as many, there is no other. That is cheaper than a listing.
 */
static bool is_up_to_date(void)
{
    enum {
        LINKS_OF_AN_EMPTY_FOLDER = 2
    };
    for (struct jfrc_listed_thread *each = threads; each; each = each->hh.next) {
        if (wants_perf(each) || (!each->is_ours && !each->clock.has_timer) || !jfrc_thread_cpu_ns(each->id))
            return false;
    }
    struct stat folder;
    return stat("/proc/self/task", &folder) == 0 &&
           folder.st_nlink == LINKS_OF_AN_EMPTY_FOLDER + HASH_COUNT(threads);
}

static void check_for_silence(struct jfrc_listed_thread *thread)
{
    static bool has_warned;
    uint64_t cpu_ns = has_warned || thread->is_ours ? 0 : jfrc_thread_cpu_ns(thread->id);
    if (!thread->silent_since_cpu_ns)
        thread->silent_since_cpu_ns = cpu_ns;
    if (cpu_ns > thread->silent_since_cpu_ns + SILENT_INTERVALS * interval + SILENT_MS * JFRC_NS_PER_MS) {
        has_warned = true;
        jfrc_log(JFRC_LOG_WARNING,
                 "the thread %d (%s) uses CPU time and gives no samples: it may have blocked SIGURG, which "
                 "jfrc_thread_profile() undoes",
                 (int)thread->id, thread->name);
    }
}

static void drop(struct jfrc_listed_thread *thread, void (*on_end)(struct jfrc_listed_thread *thread))
{
    on_end(thread);
    jfrc_thread_table_set(&listed, thread->id, NULL);
    HASH_DEL(threads, thread);
    destroy(thread);
}

size_t jfrc_task_list_update(void (*on_end)(struct jfrc_listed_thread *thread))
{
    static unsigned update_count;
    static bool has_warned;
    take_arrivals();
    bool is_current = is_up_to_date();
    if (!is_current)
        jfrc_task_list_use(list, NULL);
    if ((lacks_timers || has_lost_folder) && !has_warned) {
        has_warned = true;
        jfrc_log(JFRC_LOG_WARNING, "some threads are not sampled, %s",
                 lacks_timers ? "for lack of timers: see ulimit -i"
                              : "since /proc/self/task cannot be opened again");
    }

    bool checks = ++update_count % UPDATES_A_CHECK == 0, restarts = jfrc_handler_was_replaced();
    size_t count = 0;
    struct jfrc_listed_thread *thread, *next;
    HASH_ITER(hh, threads, thread, next)
    {
        /* A listing can skip a thread when another ends. */
        if (!is_current && !thread->is_listed && !jfrc_thread_cpu_ns(thread->id)) {
            drop(thread, on_end);
            continue;
        }
        thread->is_listed = false;
        count += !thread->is_ours;
        if (restarts && thread->clock.has_timer)
            jfrc_cpu_clock_start(&thread->clock, thread->id, interval);
        if (checks)
            check_for_silence(thread);
    }
    return count;
}

void jfrc_task_list_close(void (*on_end)(struct jfrc_listed_thread *thread))
{
    interval = 0;
    drop_arrivals();
    while (threads)
        drop(threads, on_end); /* NOLINT(clang-analyzer-unix.Malloc): the head has moved on */
    jfrc_file_close(&folder_file);
}

bool jfrc_task_ref(const struct jfrc_profile_host *host, pid_t id, const char *name, uint64_t ticks,
                   jfrc_ref *ref)
{
    *ref = 0;
    if (host->find_thread && !host->find_thread(id, ticks, ref))
        return false;
    if (!*ref)
        *ref = jfrc_intern_thread(
            jfrc_process_if_any()->constants,
            &(struct jfrc_thread_info){.os_name = {name, strlen(name)}, .os_id = (uint64_t)id});
    return true;
}

/* The clocks have stayed with the parent. */
JFRC_AFTER_FORK(2)
{
    jfrc_keep_reachable(arrivals);
    jfrc_keep_reachable(threads);
    jfrc_keep_reachable(listed.slots);
    interval = 0;
    arrivals = threads = NULL;
    listed.slots = NULL;
    jfrc_file_forget(&folder_file);
}
