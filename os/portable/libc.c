#include "os/portable/libc.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "os/time.h"

#undef pthread_create

enum {
    LEAST_STACK_BYTES = 1 << 20
};

/* The running libc's own, where it has them. */
static __typeof__(sem_clockwait) *own_sem_clockwait;
static __typeof__(pthread_cond_clockwait) *own_cond_clockwait;
static __typeof__(pthread_mutex_clocklock) *own_mutex_clocklock;

struct r_debug _r_debug;

__attribute__((constructor(101))) static void look_at_libc(void)
{
    own_sem_clockwait = dlsym(RTLD_DEFAULT, "sem_clockwait");
    own_cond_clockwait = dlsym(RTLD_DEFAULT, "pthread_cond_clockwait");
    own_mutex_clocklock = dlsym(RTLD_DEFAULT, "pthread_mutex_clocklock");
    dlinfo(dlopen(NULL, RTLD_LAZY), RTLD_DI_LINKMAP, &_r_debug.r_map);
    dlerror(); /* which the application would take for its own */
}

/* Else a wait is by the wall clock, and grows by as much as that is set back meanwhile. */
static struct timespec on_wall_clock(clockid_t clock, const struct timespec *deadline)
{
    uint64_t now = jfrc_read_clock_ns(clock),
             end = (uint64_t)deadline->tv_sec * JFRC_NS_PER_SECOND + (uint64_t)deadline->tv_nsec;
    uint64_t left = end > now ? end - now : 0;
    return jfrc_timespec_of(jfrc_read_clock_ns(CLOCK_REALTIME) + (left < INT64_MAX ? left : INT64_MAX));
}

int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *deadline)
{
    if (own_sem_clockwait)
        return own_sem_clockwait(semaphore, clock, deadline);
    struct timespec end = on_wall_clock(clock, deadline);
    return sem_timedwait(semaphore, &end);
}

int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *lock, clockid_t clock,
                           const struct timespec *deadline)
{
    if (own_cond_clockwait)
        return own_cond_clockwait(condition, lock, clock, deadline);
    struct timespec end = on_wall_clock(clock, deadline);
    return pthread_cond_timedwait(condition, lock, &end);
}

int pthread_mutex_clocklock(pthread_mutex_t *lock, clockid_t clock, const struct timespec *deadline)
{
    if (own_mutex_clocklock)
        return own_mutex_clocklock(lock, clock, deadline);
    struct timespec end = on_wall_clock(clock, deadline);
    return pthread_mutex_timedlock(lock, &end);
}

int jfrc_portable_create_thread(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                                void *context)
{
    pthread_attr_t usual;
    size_t bytes = 0;
    pthread_attr_init(&usual);
    pthread_attr_getstacksize(&usual, &bytes);
    if (bytes < LEAST_STACK_BYTES)
        pthread_attr_setstacksize(&usual, LEAST_STACK_BYTES);
    int error = pthread_create(thread, attributes ? attributes : &usual, run, context);
    pthread_attr_destroy(&usual);
    return error;
}

/* glibc exports only the function behind it. Other constructors call this, perhaps before ours has run. */
int pthread_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void))
{
    int (*add)(void (*)(void), void (*)(void), void (*)(void), void *library) =
        dlsym(RTLD_DEFAULT, "__register_atfork");
    if (!add) {
        dlerror();
        add = dlsym(RTLD_DEFAULT, "pthread_atfork");
    }
    return add ? add(prepare, parent, child, NULL) : ENOSYS;
}

int memfd_create(const char *name, unsigned flags)
{
    return (int)syscall(__NR_memfd_create, name, flags);
}

pid_t gettid(void)
{
    return (pid_t)syscall(SYS_gettid);
}

int tgkill(pid_t process, pid_t thread, int signal)
{
    return (int)syscall(SYS_tgkill, process, thread, signal);
}

ssize_t getdents64(int fd, void *buffer, size_t size)
{
    return syscall(SYS_getdents64, fd, buffer, size);
}

ssize_t getrandom(void *buffer, size_t size, unsigned flags)
{
    return syscall(__NR_getrandom, buffer, size, flags);
}

void *reallocarray(void *memory, size_t count, size_t size)
{
    size_t bytes;
    if (!__builtin_mul_overflow(count, size, &bytes))
        return realloc(memory, bytes);
    errno = ENOMEM;
    return NULL;
}

int scandirat(int folder, const char *name, struct dirent ***entries, int (*wants)(const struct dirent *),
              int (*compare)(const struct dirent **, const struct dirent **))
{
    char *path;
    bool is_plain = folder == AT_FDCWD || name[0] == '/';
    if ((is_plain ? asprintf(&path, "%s", name) : asprintf(&path, "/proc/self/fd/%d/%s", folder, name)) < 0)
        return -1;
    int count = scandir(path, entries, wants, compare);
    free(path);
    return count;
}
