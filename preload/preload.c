/*
 * libjfrcore-preload.so, which `jfrc record` puts into a program. It stands in front of the C library's calls
 * that start a thread, take the sampler's signal away, limit the address space, or end the program without
 * exit(). In a JVM, which has the agent, it only passes them on.
 */
#include <alloca.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "jfr/sampler/handler.h"
#include "jfrcore.h"
#include "jfrcore_launch.h"
#include "os/macros.h"
#include "os/signals.h"
#include "preload/other_stack.h"

#undef pthread_create /* which a release renames */

#pragma GCC diagnostic ignored "-Wdeprecated-declarations" /* programs call them all the same */

/* Not in every C library's headers.
 * NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,readability-redundant-*) */
#pragma GCC diagnostic ignored "-Wredundant-decls"
sighandler_t bsd_signal(int number, sighandler_t handler);
int __sigaction(int number, const struct sigaction *action, struct sigaction *old);
int __cxa_atexit(void (*run)(void *), void *argument, void *library);
#if !__GLIBC_PREREQ(2, 34)
int execveat(int folder, const char *path, char *const words[], char *const variables[], int flags);
#endif
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*,readability-redundant-*) */

/* clang-format off */
#define FOR_EACH_CALL(X) X(__sysv_signal) X(_exit) X(execv) X(execve) X(execveat) X(execvp) X(execvpe) X(fexecve) \
    X(pthread_create) X(prlimit) X(pthread_sigmask) X(setrlimit) X(sigaction) X(sigignore) X(signal) \
    X(sigprocmask) X(sigset)
/* clang-format on */
#include "preload/interpose.h"

const struct jfrc_launch_hooks *_Atomic hooks;

/* ---- Signals ---- */

static bool is_fatal(int number)
{
    return number == SIGHUP || number == SIGINT || number == SIGQUIT || number == SIGTERM ||
           number == SIGPIPE || number == SIGALRM || jfrc_signal_is_of_a_crash(number);
}

/* Returns whether it was open before. */
static bool change_mask(int how, int number)
{
    sigset_t set, before;
    sigemptyset(&set);
    sigaddset(&set, number);
    NEXT(pthread_sigmask)(how, &set, &before);
    return !sigismember(&before, number);
}

/* In the kernel's form, which has the C library's own signals too. Returns the old one. */
static uint64_t swap_mask(uint64_t blocked)
{
    uint64_t before = 0;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &blocked, &before, sizeof blocked);
    return before;
}

/*
 * Which process a signal or _exit() is about to end, with that thread's id in the lower half, and until which
 * second of the monotonic clock that can be expected.
 */
static _Atomic uint64_t killer;
static _Atomic time_t dying_until;

static time_t present_second(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec;
}

static uint64_t own_ids(void)
{
    return (uint64_t)getpid() << 32 | (uint64_t)syscall(SYS_gettid);
}

/* Other threads run on while the file is written, and must not end or replace the process in its stead. */
static uint64_t await_killer(void)
{
    uint64_t found;
    while ((found = killer) && found >> 32 == (uint64_t)getpid() && found != own_ids() &&
           present_second() < dying_until)
        syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 1000000}, NULL);
    return found;
}

__attribute__((destructor)) static void await_death(void)
{
    await_killer();
}

/* For the first thread that is about to end the process. Later ones wait here. */
static void write_as_killer(int number)
{
    enum {
        WRITING_SECONDS = 180,
        DYING_SECONDS = 2,
        CHANGE_OF_IDS = 33, /* glibc's signal for setuid(), whose caller keeps our threads from starting */
    };
    stack_t alternate;
    bool has_left_alternate = sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, &alternate) == 0;
    if (has_left_alternate)
        swap_mask(~(UINT64_C(1) << (CHANGE_OF_IDS - 1)));
    uint64_t last;
    do {
        last = await_killer();
        dying_until = present_second() + WRITING_SECONDS;
    } while (!atomic_compare_exchange_strong(&killer, &last, own_ids()));
    hooks->end(number);
    dying_until = present_second() + DYING_SECONDS;
    swap_mask(UINT64_MAX);
    if (has_left_alternate)
        sigaltstack(&alternate, NULL);
}

/*
 * Leaves all signals blocked, or a handler or a timer could still change the status. The caller's stack may
 * be an alternate one, which is made for the program's handlers.
 */
static void end_recording(int number)
{
    if (hooks && hooks->is_recorded()) {
        swap_mask(UINT64_MAX);
        jfrc_call_on_other_stack(write_as_killer, number);
    }
    await_death();
}

static void write_and_die(int number, siginfo_t *info, void *context);

/*
 * Code that gets past us, as with RTLD_DEEPBIND, is given our handler as the old one. It may call that with
 * one argument, or put it back with signal().
 */
static bool is_called_by_kernel(int number)
{
    struct sigaction present;
    return NEXT(sigaction)(number, NULL, &present) == 0 && present.sa_sigaction == write_and_die &&
           present.sa_flags & SA_SIGINFO;
}

/* It takes the place of SIG_DFL, which is what the program is told. */
static void write_and_die(int number, siginfo_t *info, void *context)
{
    bool is_direct = is_called_by_kernel(number);
    bool is_sent = is_direct && info->si_code <= 0 && !(number == SIGABRT && info->si_pid == getpid());
    if (getpid() == 1 && (is_sent || !jfrc_signal_is_of_a_crash(
                                         number))) { /* a container's first process does not die of it */
        if (number != SIGPIPE && number != SIGALRM)
            hooks->save(); /* but SIGKILL may be next */
        return;
    }
    /* Another handler would overwrite an alternate stack that we have left, and its _exit() wait for us. */
    uint64_t mask = swap_mask(UINT64_MAX);
    end_recording(number);
    NEXT(sigaction)(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    /* A crash's core dump is better with the signal's details, and without our frames. */
    if (!is_direct || syscall(SYS_rt_tgsigqueueinfo, getpid(), syscall(SYS_gettid), number, info) != 0)
        raise(number);
    if (!jfrc_signal_is_of_a_crash(number)) /* a return into sigsuspend() would block it again */
        change_mask(SIG_UNBLOCK, number);
    else if (is_direct)
        sigdelset(&((ucontext_t *)context)->uc_sigmask, number);
    swap_mask(mask);
}

static void note_change(int number)
{
    struct sigaction present;
    int saved_errno = errno;
    if (hooks && number == JFRC_SAMPLING_SIGNAL) {
        hooks->on_handler_change();
    } else if (hooks && is_fatal(number) && NEXT(sigaction)(number, NULL, &present) == 0 &&
               present.sa_handler == SIG_DFL) {
        struct sigaction ours = {.sa_sigaction = write_and_die,
                                 .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
        memset(&ours.sa_mask, 0xff, sizeof ours.sa_mask); /* sigfillset() leaves out the C library's own */
        if (NEXT(sigaction)(number, &ours, &present) == 0 && present.sa_handler != SIG_DFL)
            NEXT(sigaction)(number, &present, NULL); /* which another thread has just installed */
    }
    errno = saved_errno;
}

/* Until ours is in front of it again, the program's new handler would get this thread's samples. */
static bool hold_samples(int number)
{
    return hooks && number == JFRC_SAMPLING_SIGNAL && change_mask(SIG_BLOCK, number);
}

static void release_samples(bool are_held)
{
    if (are_held)
        change_mask(SIG_UNBLOCK, JFRC_SAMPLING_SIGNAL);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved */
EXPORTED int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    bool are_held = action && hold_samples(number);
    int result = NEXT(sigaction)(number, action, old);
    if (result == 0 && old && old->sa_sigaction == write_and_die)
        *old = (struct sigaction){.sa_handler = SIG_DFL};
    if (result == 0 && action)
        note_change(number);
    release_samples(are_held);
    return result;
}

static sighandler_t after_signal(int number, sighandler_t old)
{
    note_change(number);
    return (uintptr_t)old == (uintptr_t)write_and_die ? SIG_DFL : old;
}

static sighandler_t set_handler(__typeof__(signal) *set, int number, sighandler_t handler)
{
    bool are_held = hold_samples(number);
    sighandler_t old = after_signal(number, set(number, handler));
    release_samples(are_held);
    return old;
}

EXPORTED sighandler_t signal(int number, sighandler_t handler)
{
    return set_handler(NEXT(signal), number, handler);
}

/* What signal() means to a program in strict ISO C. NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl*) */
EXPORTED sighandler_t __sysv_signal(int number, sighandler_t handler)
{
    return set_handler(NEXT(__sysv_signal), number, handler);
}

/* It reads and changes the mask itself. */
EXPORTED sighandler_t sigset(int number, sighandler_t handler)
{
    return after_signal(number, NEXT(sigset)(number, handler));
}

EXPORTED int sigignore(int number)
{
    int result = NEXT(sigignore)(number);
    note_change(number);
    return result;
}

/* Other names of those. NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl*) */
EXPORTED int __sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    return sigaction(number, action, old);
}

EXPORTED sighandler_t bsd_signal(int number, sighandler_t handler)
{
    return signal(number, handler);
}

EXPORTED sighandler_t ssignal(int number, sighandler_t handler)
{
    return signal(number, handler);
}

EXPORTED sighandler_t sysv_signal(int number, sighandler_t handler)
{
    return __sysv_signal(number, handler);
}

/* A program that blocks a profiler's signal too is blocking them all, and does not mean ours. */
static const sigset_t *without_ours(int how, const sigset_t *set, sigset_t *copy)
{
    if (!hooks || !set || how == SIG_UNBLOCK || !sigismember(set, SIGVTALRM))
        return set;
    *copy = *set;
    sigdelset(copy, JFRC_SAMPLING_SIGNAL);
    return copy;
}

EXPORTED int sigprocmask(int how, const sigset_t *set, sigset_t *old)
{
    sigset_t copy;
    return NEXT(sigprocmask)(how, without_ours(how, set, &copy), old);
}

EXPORTED int pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
    sigset_t copy;
    return NEXT(pthread_sigmask)(how, without_ours(how, set, &copy), old);
}

/* ---- Threads ---- */

struct start {
    void *(*run)(void *);
    void *argument;
};

static void *run_profiled(void *given)
{
    struct start start = *(struct start *)given;
    free(given);
    jfrc_thread_profile();
    return start.run(start.argument);
}

EXPORTED int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                            void *argument)
{
    struct start *start = hooks && !hooks->is_own_thread(run) ? malloc(sizeof *start) : NULL;
    if (!start)
        return NEXT(pthread_create)(thread, attributes, run, argument);
    *start = (struct start){run, argument};
    int error = NEXT(pthread_create)(thread, attributes, run_profiled, start);
    if (error)
        free(start);
    return error;
}

/* ---- Limits ---- */

static int after_limit(int result, bool is_address_space)
{
    if (hooks && result == 0 && is_address_space)
        hooks->on_limit_change();
    return result;
}

EXPORTED int setrlimit(__rlimit_resource_t resource, const struct rlimit *limit)
{
    return after_limit(NEXT(setrlimit)(resource, limit), resource == RLIMIT_AS);
}

EXPORTED int prlimit(pid_t process, enum __rlimit_resource resource, const struct rlimit *limit,
                     struct rlimit *old)
{
    return after_limit(NEXT(prlimit)(process, resource, limit, old), limit && resource == RLIMIT_AS);
}

/* On 64 bits, these are the same. */
EXPORTED int setrlimit64(__rlimit_resource_t resource, const struct rlimit64 *limit)
{
    return setrlimit(resource, (const struct rlimit *)limit);
}

EXPORTED int prlimit64(pid_t process, enum __rlimit_resource resource, const struct rlimit64 *limit,
                       struct rlimit64 *old)
{
    return prlimit(process, resource, (const struct rlimit *)limit, (struct rlimit *)old);
}

/* ---- Ends ---- */

/* Functions that libraries have added run after this one. */
static void end_quickly(void)
{
    uint64_t mask = swap_mask(UINT64_MAX);
    end_recording(0);
    swap_mask(mask);
}

EXPORTED void _exit(int status)
{
    end_recording(0);
    NEXT(_exit)(status);
    __builtin_unreachable();
}

EXPORTED void _Exit(int status)
{
    _exit(status);
}

/* After kill(getpid(), ...), the caller's exit() can be past our destructor before the handler has begun. */
static void await_late_death(void *unused JFRC_UNUSED)
{
    await_death();
}

/* glibc exports only the function behind at_quick_exit(), and musl only that. */
static void watch_exits(void)
{
    __cxa_atexit(await_late_death, NULL, NULL); /* of no library, so glibc calls it after all destructors */
    int (*add)(void (*)(void), void *library) = dlsym(RTLD_DEFAULT, "__cxa_at_quick_exit");
    if (add || (add = dlsym(RTLD_DEFAULT, "at_quick_exit")))
        add(end_quickly, NULL);
}

/* False only if exec() is sure to fail, as it does for most files in a search. */
static bool may_run(const char *path)
{
    return faccessat(AT_FDCWD, path, X_OK, AT_EACCESS) == 0 ||
           (errno != ENOENT && errno != ENOTDIR && errno != EACCES);
}

static bool may_find(const char *name)
{
    const char *folders = getenv("PATH");
    if (strchr(name, '/'))
        return may_run(name);
    if (!folders || strlen(name) > NAME_MAX || strlen(folders) > PATH_MAX)
        return true;
    char *path = alloca(strlen(folders) + strlen(name) + sizeof "/"); /* a handler's stack may be small */
    for (const char *at = folders, *end = ""; at == folders || *end; at = end + 1) {
        end = strchrnul(at, ':');
        size_t length = (size_t)(end - at);
        memcpy(stpcpy(mempcpy(path, at, length), length ? "/" : ""), name, strlen(name) + 1);
        if (may_run(path))
            return true;
    }
    return false;
}

#define EXEC(name, may_succeed, ...)                                \
    await_death();                                                  \
    bool was_told = hooks && (may_succeed) && hooks->before_exec(); \
    await_death();                                                  \
    int result = NEXT(name)(__VA_ARGS__);                           \
    if (was_told)                                                   \
        hooks->on_failed_exec();                                    \
    return result

EXPORTED int execv(const char *path, char *const words[])
{
    EXEC(execv, may_run(path), path, words);
}

EXPORTED int execve(const char *path, char *const words[], char *const variables[])
{
    EXEC(execve, may_run(path), path, words, variables);
}

EXPORTED int execvp(const char *path, char *const words[])
{
    EXEC(execvp, may_find(path), path, words);
}

EXPORTED int execvpe(const char *path, char *const words[], char *const variables[])
{
    EXEC(execvpe, may_find(path), path, words, variables);
}

EXPORTED int fexecve(int fd, char *const words[], char *const variables[])
{
    EXEC(fexecve, true, fd, words, variables);
}

EXPORTED int execveat(int folder, const char *path, char *const words[], char *const variables[], int flags)
{
    if (!NEXT(execveat)) { /* the program has looked for it by name, and found ours alone */
        errno = ENOSYS;
        return -1;
    }
    EXEC(execveat, true, folder, path, words, variables, flags);
}

/* Without the heap, as a child of vfork() must. */
static int exec_list(int (*exec)(const char *, char *const[], char *const[]), bool has_variables,
                     const char *path, const char *first, va_list rest)
{
    size_t count = 1;
    va_list counted;
    va_copy(counted, rest);
    for (const char *word = first; word; word = va_arg(counted, const char *))
        count++;
    va_end(counted);
    char **words = alloca(count * sizeof *words);
    words[0] = (char *)(uintptr_t)first;
    for (size_t i = 1; i < count; i++)
        words[i] = va_arg(rest, char *);
    return exec(path, words, has_variables ? va_arg(rest, char **) : environ);
}

#define EXEC_LIST(exec, has_variables)                              \
    va_list rest;                                                   \
    va_start(rest, first);                                          \
    int result = exec_list(exec, has_variables, path, first, rest); \
    va_end(rest);                                                   \
    return result

EXPORTED int execl(const char *path, const char *first, ...)
{
    EXEC_LIST(execve, false);
}

EXPORTED int execle(const char *path, const char *first, ...)
{
    EXEC_LIST(execve, true);
}

EXPORTED int execlp(const char *path, const char *first, ...)
{
    EXEC_LIST(execvpe, false);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* One without any, as Go's -buildmode=pie makes, takes the thread pointer away that our handlers need. */
static bool program_needs_libraries(void)
{
    struct link_map *program;
    void *handle = dlopen(NULL, RTLD_LAZY);
    if (!handle || dlinfo(handle, RTLD_DI_LINKMAP, &program) != 0)
        return false;
    const ElfW(Dyn) *entry = program->l_ld;
    while (entry && entry->d_tag != DT_NULL && entry->d_tag != DT_NEEDED)
        entry++;
    return entry && entry->d_tag == DT_NEEDED;
}

__attribute__((constructor)) static void start_recording(void)
{
    int saved_errno = errno;
    if (!dlsym(RTLD_DEFAULT, "JLI_Launch") && program_needs_libraries())
        hooks = jfrc_launch(JFRC_VERSION);
    if (hooks)
        watch_exits();
    dlerror();
    for (int number = 1; hooks && number < SIGSYS; number++)
        note_change(number);
    errno = saved_errno;
}
