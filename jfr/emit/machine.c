/* The periodic events about the operating system, the processors, the swap space and other processes. */
#include <dirent.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/times.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "jfr/archive/secrets.h"
#include "jfr/emit/system.h"
#include "os/clock.h"
#include "os/lock.h"
#include "os/private_file.h"
#include "os/system_files.h"
#include "os/thread.h"
#include "os/time.h"

void jfrc_emit_os(struct jfrc_periodic_request *request)
{
    char release[2048], libc[64] = "", threads[64] = "", *text;
    struct utsname kernel;
    jfrc_file_read("/etc/os-release", release, sizeof release);
    confstr(_CS_GNU_LIBC_VERSION, libc, sizeof libc);
    confstr(_CS_GNU_LIBPTHREAD_VERSION, threads, sizeof threads);
    if (uname(&kernel) != 0 ||
        asprintf(&text, "%suname: %s %s %s %s\nlibc: %s %s \n", release, kernel.sysname, kernel.release,
                 kernel.version, kernel.machine, libc, threads) < 0)
        return;
    JFRC_EMIT(request, JFRC_TEXT("osVersion", text));
    free(text);
}

/* NULL if there is no such line. */
static char *copy_field(const char *text, const char *name)
{
    const char *value = jfrc_file_field(text, name);
    return *value ? strndup(value, strcspn(value, "\n")) : NULL;
}

static char *describe_cpu(const char *info)
{
    static const char *const lines[][2] = {
        {"model name", "Brand"},
        {"vendor_id", "Vendor"},
        {"cpu family", "Family"},
        {"model", "Model"},
        {"stepping", "Stepping"},
        {"flags", "Supports"},
        {"CPU implementer", "Implementer"},
        {"CPU part", "Part"},
        {"Features", "Supports"},
    };
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    for (size_t i = 0; out && i < JFRC_COUNT(lines); i++) {
        const char *value = jfrc_file_field(info, lines[i][0]);
        if (*value)
            fprintf(out, "%s: %.*s\n", lines[i][1], (int)strcspn(value, "\n"), value);
    }
    return out && fclose(out) == 0 ? text : NULL;
}

static struct {
    char *name, *description;
    int64_t socket_threads, socket_cores;
} cpu;

/* The first processor stands for all: on a large machine, reading the others takes milliseconds. */
static void read_cpu(void)
{
    char info[4096];
    jfrc_file_read("/proc/cpuinfo", info, sizeof info);
    cpu.name = copy_field(info, "model name");
    cpu.description = describe_cpu(info);
    cpu.socket_threads = jfrc_file_number(jfrc_file_field(info, "siblings"), 1);
    cpu.socket_cores = jfrc_file_number(jfrc_file_field(info, "cpu cores"), 1);
}

/* The C library opens a file for it. */
static bool count_processors(void *count)
{
    *(int64_t *)count = sysconf(_SC_NPROCESSORS_ONLN);
    return true;
}

void jfrc_emit_cpu(struct jfrc_periodic_request *request)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_cpu);
    int64_t threads;
    jfrc_with_system_files(count_processors, &threads);
    bool is_regular = cpu.socket_threads > 0 && cpu.socket_cores > 0 && threads % cpu.socket_threads == 0;
    int64_t sockets = is_regular ? threads / cpu.socket_threads : JFRC_UNKNOWN;
    JFRC_EMIT(request, JFRC_TEXT("cpu", cpu.name), JFRC_TEXT("description", cpu.description),
              JFRC_NUMBER("sockets", sockets),
              JFRC_NUMBER("cores", is_regular ? sockets * cpu.socket_cores : JFRC_UNKNOWN),
              JFRC_NUMBER("hwThreads", threads));
}

/* In the kernel's clock ticks, summed over the processors. */
struct cpu_times {
    int64_t all, busy;
    int64_t own_user, own_system;
};

static bool read_cpu_times(struct cpu_times *now)
{
    char line[256];
    int64_t user, nice, system, idle, waiting, interrupts, soft_interrupts, stolen;
    jfrc_file_read("/proc/stat", line, sizeof line);
    if (sscanf(line,
               "cpu %" SCNd64 "%" SCNd64 "%" SCNd64 "%" SCNd64 "%" SCNd64 "%" SCNd64 "%" SCNd64 "%" SCNd64,
               &user, &nice, &system, &idle, &waiting, &interrupts, &soft_interrupts, &stolen) != 8)
        return false;
    struct tms own;
    times(&own);
    int64_t busy = user + nice + system + interrupts + soft_interrupts;
    *now = (struct cpu_times){busy + idle + waiting + stolen, busy, own.tms_utime, own.tms_stime};
    return true;
}

static int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct cpu_times last;

JFRC_AFTER_FORK(2)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    last = (struct cpu_times){0}; /* the child's own times begin at zero */
}

/* A load needs two readings that are a tick apart, so the first request writes nothing. */
void jfrc_emit_cpu_load(struct jfrc_periodic_request *request)
{
    struct cpu_times now;
    jfrc_lock(&lock);
    struct cpu_times before = last;
    bool has_moved = read_cpu_times(&now) && now.all > before.all;
    if (has_moved)
        last = now;
    jfrc_unlock(&lock);
    if (!has_moved || before.all == 0)
        return;

    /* The kernel rounds each count by itself, so a part can come out a tick larger than its whole. */
    int64_t user = now.own_user - before.own_user, system = now.own_system - before.own_system;
    int64_t busy = larger(now.busy - before.busy, user + system);
    double all = (double)larger(now.all - before.all, busy);
    JFRC_EMIT(request, JFRC_REAL("jvmUser", (double)user / all), JFRC_REAL("jvmSystem", (double)system / all),
              JFRC_REAL("machineTotal", (double)busy / all));
}

void jfrc_emit_time_stamp_counter(struct jfrc_periodic_request *request)
{
    bool is_tsc = jfrc_clock_tsc_origin != 0;
    JFRC_EMIT(request, JFRC_NUMBER("fastTimeEnabled", is_tsc), JFRC_NUMBER("fastTimeAutoEnabled", is_tsc),
              JFRC_NUMBER("osFrequency", JFRC_NS_PER_SECOND),
              JFRC_NUMBER("fastTimeFrequency", jfrc_clock_ticks_per_second()));
}

void jfrc_emit_swap_space(struct jfrc_periodic_request *request)
{
    char info[2048];
    if (jfrc_file_read("/proc/meminfo", info, sizeof info))
        JFRC_EMIT(request, JFRC_NUMBER("totalSize", jfrc_file_bytes(info, "SwapTotal")),
                  JFRC_NUMBER("freeSize", jfrc_file_bytes(info, "SwapFree")));
}

/* Its arguments, or else its name, masked. For the caller to free. NULL if it has gone. */
static char *describe_process(const char *pid, char *line, size_t line_bytes)
{
    char path[sizeof "/proc//cmdline" + NAME_MAX];
    snprintf(path, sizeof path, "/proc/%s/cmdline", pid);
    size_t size = jfrc_file_read(path, line, line_bytes);
    if (size > 0)
        return jfrc_secrets_mask_arguments(line, size + (line[size - 1] != '\0'));
    snprintf(path, sizeof path, "/proc/%s/comm", pid);
    return jfrc_file_read(path, line, line_bytes) ? strndup(line, strcspn(line, "\n")) : NULL;
}

struct listing {
    struct dirent **entries;
    int count;
};

static bool list_processes(void *context)
{
    struct listing *listing = context;
    listing->count = scandir("/proc", &listing->entries, NULL, NULL);
    return true;
}

void jfrc_emit_processes(struct jfrc_periodic_request *request)
{
    const size_t line_bytes = 128 << 10;
    char *line = malloc(line_bytes);
    struct listing listing = {0};
    if (line)
        jfrc_with_system_files(list_processes, &listing);
    for (int i = 0; i < listing.count; free(listing.entries[i++])) {
        const char *pid = listing.entries[i]->d_name;
        char *command = jfrc_file_number(pid, 1) > 0 ? describe_process(pid, line, line_bytes) : NULL;
        if (command)
            JFRC_EMIT(request, JFRC_TEXT("pid", pid), JFRC_TEXT("commandLine", command));
        free(command);
    }
    free(listing.entries);
    free(line);
}
