#include "os/restarts.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>

#include "os/cpu.h"
#include "os/macros.h"

/* Others, such as clone() and the locks that lend a priority, start again whatever a handler says. */
static bool may_be_interrupted(struct jfrc_cpu_call call)
{
    enum {
        OPERATION_BITS = 0x7f,
        WAIT = 0,
        WAIT_FOR_BITS = 9,
        OPENAT2_CALL = 437, /* on every processor */
    };
    static const long calls[] = {
        SYS_read,     SYS_readv,        SYS_write,           SYS_writev,   SYS_recvfrom,
        SYS_recvmsg,  SYS_recvmmsg,     SYS_sendto,          SYS_sendmsg,  SYS_sendmmsg,
        SYS_sendfile, SYS_splice,       SYS_accept,          SYS_accept4,  SYS_connect,
        SYS_wait4,    SYS_waitid,       SYS_flock,           SYS_fcntl,    SYS_openat,
        SYS_ioctl,    SYS_mq_timedsend, SYS_mq_timedreceive, SYS_vmsplice, SYS_tee,
#ifdef SYS_open
        SYS_open,     SYS_creat,
#endif
#ifdef SYS_preadv2
        SYS_preadv2,  SYS_pwritev2,
#endif
        OPENAT2_CALL};
    uint64_t operation = call.second_argument & OPERATION_BITS;
    bool may = call.number == SYS_futex && (operation == WAIT || operation == WAIT_FOR_BITS);
    for (size_t i = 0; i < JFRC_COUNT(calls); i++)
        may |= call.number == calls[i];
    return may;
}

__attribute__((noinline)) static bool next_handler_interrupts(const ucontext_t *context)
{
    sigset_t pending;
    struct sigaction action;
    if (sigpending(&pending) != 0)
        return false;
    for (int number = 1; number <= 64; number++) {
        if (sigismember(&pending, number) == 1 && sigismember(&context->uc_sigmask, number) == 0 &&
            sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_DFL &&
            action.sa_handler != SIG_IGN)
            return !(action.sa_flags & SA_RESTART);
    }
    return false;
}

void jfrc_leave_restart_to_next_signal(ucontext_t *context)
{
    if (may_be_interrupted(jfrc_cpu_restarted_call(context)) && next_handler_interrupts(context))
        jfrc_cpu_end_call(context, -EINTR);
}
