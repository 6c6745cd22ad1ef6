#include "preload/ends.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "os/macros.h"
#include "preload/other_stack.h"

/* Not in every C library's headers.
 * NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,readability-redundant-*) */
#pragma GCC diagnostic ignored "-Wredundant-decls"
int __cxa_atexit(void (*run)(void *), void *argument, void *library);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*,readability-redundant-*) */

/* clang-format off */
#define FOR_EACH_CALL(X) X(_exit)
/* clang-format on */
#include "preload/interpose.h"

uint64_t swap_mask(uint64_t blocked)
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

__attribute__((destructor)) void await_death(void)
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

/* The caller's stack may be an alternate one, which is made for the program's handlers. */
void end_recording(int number)
{
    if (hooks && hooks->is_recorded()) {
        swap_mask(UINT64_MAX);
        jfrc_call_on_other_stack(write_as_killer, number);
    }
    await_death();
}

/* Functions that libraries have added run after this one. */
static void end_quickly(void)
{
    uint64_t mask = swap_mask(UINT64_MAX);
    end_recording(0);
    swap_mask(mask);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved */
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
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* After kill(getpid(), ...), the caller's exit() can be past our destructor before the handler has begun. */
static void await_late_death(void *unused JFRC_UNUSED)
{
    await_death();
}

/* glibc exports only the function behind at_quick_exit(), and musl only that. */
void watch_exits(void)
{
    __cxa_atexit(await_late_death, NULL, NULL); /* of no library, so glibc calls it after all destructors */
    int (*add)(void (*)(void), void *library) = dlsym(RTLD_DEFAULT, "__cxa_at_quick_exit");
    if (add || (add = dlsym(RTLD_DEFAULT, "at_quick_exit")))
        add(end_quickly, NULL);
}
