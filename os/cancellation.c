#include "os/cancellation.h"

#include <signal.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

/* That of pthread_cancel(), which the C library's own functions refuse to block: 32 on glibc, 33 on musl. */
static uint64_t cancelling_signal_bit;

/* Early, since a program can raise glibc's SIGRTMIN. */
__attribute__((constructor(101))) static void find_cancelling_signal(void)
{
    cancelling_signal_bit = UINT64_C(1) << (SIGRTMIN - 2 - 1);
}

/* If glibc's pthread_setcancelstate() were to end the thread, pthread_join() would get a stale result. */
void jfrc_cancellation_restore(int state)
{
    if (state == PTHREAD_CANCEL_DISABLE) /* musl has a third, in pthread_cond_wait() */
        return;
    int type;
    pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, &type);
    pthread_setcancelstate(state, &state);
    if (type != PTHREAD_CANCEL_DEFERRED)
        pthread_setcanceltype(type, &type);
}

/* True if it was blocked. */
static bool change_mask(int how)
{
    uint64_t before = 0;
    syscall(SYS_rt_sigprocmask, how, &cancelling_signal_bit, &before, sizeof before);
    return before & cancelling_signal_bit;
}

struct jfrc_cancellation jfrc_cancellation_shut_out(void)
{
    struct jfrc_cancellation before = {.was_blocked = change_mask(SIG_BLOCK)};
    before.state = jfrc_cancellation_off();
    /* Or glibc's cancellation points would not return until the blocked signal has come. */
    /* NOLINTNEXTLINE(cert-pos47-c,concurrency-thread-canceltype-asynchronous): nothing can cancel now */
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &before.type);
    return before;
}

void jfrc_cancellation_let_in(struct jfrc_cancellation before)
{
    pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, &(int){0});
    jfrc_cancellation_restore(before.state);
    if (!before.was_blocked)
        change_mask(SIG_UNBLOCK);
    pthread_setcanceltype(before.type, &before.type);
}
