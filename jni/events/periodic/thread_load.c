#include "jni/events/periodic/thread_load.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "jni/hotspot/management.h"
#include "jni/jdk/threads.h"
#include "jni/objects/thread_notes.h"
#include "os/hash_table.h"
#include "os/lock.h"
#include "os/macros.h"
#include "os/system_files.h"
#include "os/time.h"

enum {
    START_FIELD = 22
};

struct reading {
    uint64_t at_ns;
    int64_t cpu_ns, user_ns;
};

struct entry {
    jlong java_id;
    struct reading last;
    UT_hash_handle hh;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* never held during a call into the VM */
static struct entry *entries;

uint64_t jfrc_thread_load_now_ns(void)
{
    return jfrc_read_clock_ns(CLOCK_BOOTTIME); /* the one in which the kernel gives a thread's start */
}

static bool recall(jlong java_id, struct reading *reading)
{
    struct entry *entry;
    jfrc_lock(&lock);
    HASH_FIND(hh, entries, &java_id, sizeof java_id, entry);
    if (entry)
        *reading = entry->last;
    jfrc_unlock(&lock);
    return entry;
}

static void remember(jlong java_id, struct reading reading)
{
    struct entry *entry;
    jfrc_lock(&lock);
    HASH_FIND(hh, entries, &java_id, sizeof java_id, entry);
    if (entry) {
        entry->last = reading;
    } else if ((entry = malloc(sizeof *entry))) {
        *entry = (struct entry){.java_id = java_id, .last = reading};
        HASH_ADD(hh, entries, java_id, sizeof java_id, entry);
        if (!JFRC_HASH_ADDED(entry->hh))
            free(entry);
    }
    jfrc_unlock(&lock);
}

void jfrc_thread_load_forget(uint64_t before_ns)
{
    struct entry *entry, *next;
    jfrc_lock(&lock);
    HASH_ITER(hh, entries, entry, next)
    {
        if (entry->last.at_ns < before_ns) {
            /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it takes the head to have a predecessor */
            HASH_DEL(entries, entry);
            free(entry);
        }
    }
    jfrc_unlock(&lock);
}

/* To the kernel's tick of 10 ms. Not known for a thread that is older than the agent. */
static bool find_start(const struct jfrc_jvm *jvm, jthread thread, uint64_t *start_ns)
{
    uint32_t os_id = jfrc_thread_os_id(jvm, thread);
    if (!os_id || jfrc_proc_is_foreign())
        return false;
    char path[64], stat[1024];
    snprintf(path, sizeof path, "/proc/self/task/%u/stat", os_id);
    jfrc_file_read(path, stat, sizeof stat);
    int64_t ns = jfrc_file_number(jfrc_stat_field(stat, START_FIELD),
                                  (int64_t)JFRC_NS_PER_SECOND / sysconf(_SC_CLK_TCK));
    *start_ns = (uint64_t)ns;
    return ns != JFRC_UNKNOWN;
}

bool jfrc_thread_load_read(const struct jfrc_jvm *jvm, JNIEnv *env, jthread thread, bool is_last,
                           struct jfrc_thread_load *load)
{
    jlong java_id = (jlong)jfrc_thread_java_id(env, thread);
    struct reading before = {0};
    bool was_read = recall(java_id, &before);
    jlong asked_id = is_last ? 0 : java_id; /* spares the VM a search */
    struct reading now = {.cpu_ns = jfrc_management_thread_cpu_ns(env, asked_id, true)};
    now.at_ns = jfrc_thread_load_now_ns();
    if (now.cpu_ns == JFRC_UNKNOWN)
        return false;
    int64_t cpu_ns = now.cpu_ns - before.cpu_ns;
    bool has_run = cpu_ns >= (int64_t)JFRC_NS_PER_MS;
    if (has_run) /* only then, for this reads a file */
        now.user_ns = jfrc_management_thread_cpu_ns(env, asked_id, false);
    if (now.user_ns == JFRC_UNKNOWN)
        return false;
    if (!is_last)
        remember(java_id, has_run ? now : (struct reading){now.at_ns, before.cpu_ns, before.user_ns});
    if (!has_run || (!was_read && !find_start(jvm, thread, &before.at_ns)))
        return false;

    /* User time moves in ticks, and CPU time may have been carried over, so each can exceed its whole. */
    int64_t user_ns = now.user_ns - before.user_ns, wall_ns = (int64_t)(now.at_ns - before.at_ns);
    user_ns = user_ns < cpu_ns ? user_ns : cpu_ns;
    double whole_ns = (double)(wall_ns > cpu_ns ? wall_ns : cpu_ns);
    *load = (struct jfrc_thread_load){(double)user_ns / whole_ns, (double)(cpu_ns - user_ns) / whole_ns};
    return true;
}
