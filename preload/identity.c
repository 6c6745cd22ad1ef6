/* setuid() and its like, which our threads could make fatal: see os/identity.h. */
#include <grp.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* clang-format off */
#define FOR_EACH_CALL(X) X(initgroups) X(setegid) X(seteuid) X(setgid) X(setgroups) X(setregid) X(setresgid) \
    X(setresuid) X(setreuid) X(setuid)
/* clang-format on */
#include "preload/interpose.h"

static bool is_alone(void)
{
    return hooks && hooks->must_change_ids_alone();
}

#define CHANGE(name, ...) (is_alone() ? (int)syscall(SYS_##name, __VA_ARGS__) : NEXT(name)(__VA_ARGS__))

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved */
EXPORTED int setuid(uid_t id)
{
    return CHANGE(setuid, id);
}

EXPORTED int setreuid(uid_t real, uid_t effective)
{
    return CHANGE(setreuid, real, effective);
}

EXPORTED int setresuid(uid_t real, uid_t effective, uid_t saved)
{
    return CHANGE(setresuid, real, effective, saved);
}

EXPORTED int setgid(gid_t id)
{
    return CHANGE(setgid, id);
}

EXPORTED int setregid(gid_t real, gid_t effective)
{
    return CHANGE(setregid, real, effective);
}

EXPORTED int setresgid(gid_t real, gid_t effective, gid_t saved)
{
    return CHANGE(setresgid, real, effective, saved);
}

/* The C library refuses -1. */
EXPORTED int seteuid(uid_t id)
{
    return id != (uid_t)-1 && is_alone() ? (int)syscall(SYS_setresuid, -1, id, -1) : NEXT(seteuid)(id);
}

EXPORTED int setegid(gid_t id)
{
    return id != (gid_t)-1 && is_alone() ? (int)syscall(SYS_setresgid, -1, id, -1) : NEXT(setegid)(id);
}

EXPORTED int setgroups(size_t count, const gid_t *groups)
{
    return CHANGE(setgroups, count, groups);
}

/* The C library's does not come through that. */
EXPORTED int initgroups(const char *user, gid_t group)
{
    if (!is_alone())
        return NEXT(initgroups)(user, group);
    enum {
        MAX_GROUPS = 65536 /* the kernel's */
    };
    int count = MAX_GROUPS;
    gid_t *groups = calloc(MAX_GROUPS, sizeof *groups);
    if (!groups)
        return -1;
    bool is_cut = getgrouplist(user, group, groups, &count) < 0;
    int result = setgroups(is_cut ? MAX_GROUPS : (size_t)count, groups);
    free(groups);
    return result;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
