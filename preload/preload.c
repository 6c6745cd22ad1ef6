/*
 * libjfrcore-preload.so, which `jfrc record` puts into a program. It stands in front of the C library's calls
 * that start a thread, take the sampler's signal away, limit the address space, or end the program without
 * exit(). In a JVM, which has the agent, it only passes them on.
 */
#include <alloca.h>
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "jfr/sampler/handler.h"
#include "jfrcore.h"
#include "jfrcore_launch.h"
#include "os/macros.h"

#undef pthread_create /* which a release renames */

#define EXPORTED __attribute__((visibility("default")))

/* clang-format off */
#define FOR_EACH_CALL(X) X(_exit) X(execv) X(execve) X(execvp) X(execvpe) X(fexecve) X(pthread_create) \
    X(prlimit) X(pthread_sigmask) X(setrlimit) X(sigaction) X(signal) X(sigprocmask) X(sysv_signal)
#define DECLARE(name) static __typeof__(name) *next_##name;
#define FIND(name) next_##name = (__typeof__(name) *)dlsym(RTLD_NEXT, #name);
/* clang-format on */

FOR_EACH_CALL(DECLARE)

static void find_all(void)
{
    FOR_EACH_CALL(FIND)
}

/* Another library's constructor may come before ours. */
#define NEXT(name) (next_##name ? next_##name : (find_all(), next_##name))

static const struct jfrc_launch_hooks *_Atomic hooks;

/* ---- Signals ---- */

static bool is_fatal(int number)
{
    return number == SIGHUP || number == SIGINT || number == SIGQUIT || number == SIGTERM ||
           number == SIGPIPE || number == SIGALRM || number == SIGABRT || number == SIGSEGV ||
           number == SIGBUS || number == SIGILL || number == SIGFPE;
}

/* It takes the place of SIG_DFL, which is what the program is told. */
static void write_and_die(int number)
{
    hooks->end(false, number);
    NEXT(sigaction)(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    raise(number);
}

static void note_change(int number)
{
    struct sigaction present;
    int saved_errno = errno;
    if (hooks && number == JFRC_SAMPLING_SIGNAL) {
        hooks->on_handler_change();
    } else if (hooks && is_fatal(number) && NEXT(sigaction)(number, NULL, &present) == 0 &&
               present.sa_handler == SIG_DFL) {
        struct sigaction ours = {.sa_handler = write_and_die, .sa_flags = SA_ONSTACK | SA_RESTART};
        sigfillset(&ours.sa_mask);
        NEXT(sigaction)(number, &ours, NULL);
    }
    errno = saved_errno;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved */
EXPORTED int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    int result = NEXT(sigaction)(number, action, old);
    if (result == 0 && old && old->sa_handler == write_and_die)
        *old = (struct sigaction){.sa_handler = SIG_DFL};
    if (result == 0 && action)
        note_change(number);
    return result;
}

static sighandler_t after_signal(int number, sighandler_t old)
{
    note_change(number);
    return old == write_and_die ? SIG_DFL : old;
}

EXPORTED sighandler_t signal(int number, sighandler_t handler)
{
    return after_signal(number, NEXT(signal)(number, handler));
}

EXPORTED sighandler_t sysv_signal(int number, sighandler_t handler)
{
    return after_signal(number, NEXT(sysv_signal)(number, handler));
}

/* What signal() means to a program in strict ISO C. NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl*) */
EXPORTED sighandler_t __sysv_signal(int number, sighandler_t handler)
{
    return sysv_signal(number, handler);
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

EXPORTED void _exit(int status)
{
    if (hooks)
        hooks->end(false, 0);
    NEXT(_exit)(status);
    __builtin_unreachable();
}

EXPORTED void _Exit(int status)
{
    _exit(status);
}

/* A search of the PATH tries many files that are not there. */
static bool before_exec(const char *path)
{
    return hooks && !(path && strchr(path, '/') && access(path, F_OK) != 0) && hooks->end(true, 0);
}

static int after_exec(bool has_ended)
{
    int saved_errno = errno;
    if (has_ended)
        hooks->on_failed_exec();
    errno = saved_errno;
    return -1;
}

#define EXEC(name, path, ...)           \
    bool has_ended = before_exec(path); \
    NEXT(name)(__VA_ARGS__);            \
    return after_exec(has_ended)

EXPORTED int execv(const char *path, char *const words[])
{
    EXEC(execv, path, path, words);
}

EXPORTED int execve(const char *path, char *const words[], char *const variables[])
{
    EXEC(execve, path, path, words, variables);
}

EXPORTED int execvp(const char *path, char *const words[])
{
    EXEC(execvp, path, path, words);
}

EXPORTED int execvpe(const char *path, char *const words[], char *const variables[])
{
    EXEC(execvpe, path, path, words, variables);
}

EXPORTED int fexecve(int fd, char *const words[], char *const variables[])
{
    EXEC(fexecve, NULL, fd, words, variables);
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

__attribute__((constructor)) static void start_recording(void)
{
    int saved_errno = errno;
    find_all();
    if (!dlsym(RTLD_DEFAULT, "JLI_Launch"))
        hooks = jfrc_launch(JFRC_VERSION);
    dlerror();
    for (int number = 1; hooks && number < SIGSYS; number++)
        note_change(number);
    errno = saved_errno;
}
