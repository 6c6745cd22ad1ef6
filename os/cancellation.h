/* Keeping pthread_cancel() from ending a thread inside the library. All of it is signal-safe. */
#ifndef JFRC_OS_CANCELLATION_H
#define JFRC_OS_CANCELLATION_H

#include <pthread.h>
#include <stdbool.h>

/* Around a cancellation point that is under no lock. The second takes what the first gave. */
static inline int jfrc_cancellation_off(void)
{
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    return state;
}

void jfrc_cancellation_restore(int state);

struct jfrc_cancellation {
    int state, type;
    bool was_blocked;
};

/*
 * The same for what a signal handler may call, at the cost of two system calls. On glibc, a handler
 * that has interrupted a cancellation point may run with asynchronous cancellation, and a request that is on
 * its way by then ends the thread even if cancellation has been turned off since. musl would drop that
 * request, and the call would start again.
 */
struct jfrc_cancellation jfrc_cancellation_shut_out(void);
void jfrc_cancellation_let_in(struct jfrc_cancellation before);

#endif
