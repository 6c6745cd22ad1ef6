/*
 * libjfrcore-preload.so, which `jfrc record` puts into a program. It stands in front of the C library's calls
 * that start a thread, take the sampler's signal away, limit the address space, or end the program without
 * exit(). In a JVM, which has the agent, it only passes them on.
 */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "jfrcore.h"
#include "jfrcore_launch.h"
#include "preload/ends.h"
#include "preload/signals.h"

#undef pthread_create /* which a release renames */

/* clang-format off */
#define FOR_EACH_CALL(X) X(prlimit) X(pthread_create) X(setrlimit)
/* clang-format on */
#include "preload/interpose.h"

const struct jfrc_launch_hooks *_Atomic hooks;

/* Linked into the program, it passes us its own routine, before which a thread must call nothing. */
static bool has_thread_sanitizer;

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

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved */
EXPORTED int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                            void *argument)
{
    struct start *start =
        hooks && !has_thread_sanitizer && !hooks->is_own_thread(run) ? malloc(sizeof *start) : NULL;
    if (!start)
        return NEXT(pthread_create)(thread, attributes, run, argument);
    *start = (struct start){run, argument};
    int error = NEXT(pthread_create)(thread, attributes, run_profiled, start);
    if (error)
        free(start);
    return error;
}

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
    has_thread_sanitizer = dlsym(RTLD_DEFAULT, "__tsan_init");
    if (!dlsym(RTLD_DEFAULT, "JLI_Launch") && program_needs_libraries())
        hooks = jfrc_launch(JFRC_VERSION);
    if (hooks)
        watch_exits();
    dlerror();
    if (hooks)
        watch_signals();
    errno = saved_errno;
}
