/* For the files that stand in front of the C library's calls. Each defines FOR_EACH_CALL(X) first. */
#ifndef JFRC_PRELOAD_INTERPOSE_H
#define JFRC_PRELOAD_INTERPOSE_H

#include <dlfcn.h>

#include "jfrcore_launch.h"

#define EXPORTED __attribute__((visibility("default")))

/* NULL in a process that is not recorded. */
extern const struct jfrc_launch_hooks *_Atomic hooks __attribute__((visibility("hidden")));

#define DECLARE(name) static __typeof__(name) *next_##name;
#define FIND(name) next_##name = (__typeof__(name) *)dlsym(RTLD_NEXT, #name);

FOR_EACH_CALL(DECLARE)

__attribute__((constructor(101))) static void find_all(void)
{
    FOR_EACH_CALL(FIND)
}

/* Another library's constructor may come before ours. */
#define NEXT(name) (next_##name ? next_##name : (find_all(), next_##name))

#endif
