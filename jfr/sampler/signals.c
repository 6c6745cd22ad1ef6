#include "jfr/sampler/signals.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "os/clock.h"
#include "os/thread.h"

enum {
    MAX_QUESTIONS = 64,
    PATIENCE_SECONDS = 5,
};

/* A positive state is the id of the thread that is asked. */
enum {
    FREE = 0,
    WALKING = -1,
    ANSWERED = -2,
    DECLINED = -3,
};

/* Whoever moves `state` away from a thread's id has the other fields, until it stores the next state. */
static struct question {
    _Atomic pid_t state;
    const void *walked;
    void *stack;
    uint64_t answered_ticks;

    struct jfrc_sampled_thread *thread; /* these two are the sampling thread's alone */
    uint64_t asked_ticks;
} questions[MAX_QUESTIONS];

static const struct jfrc_walker *the_walker;
static struct sigaction earlier;

static void answer(struct question *question, const ucontext_t *context)
{
    question->answered_ticks = jfrc_clock_ticks();
    question->state = the_walker->walk(question->walked, context, question->stack) ? ANSWERED : DECLINED;
}

static void on_signal(int signal, siginfo_t *info, void *context)
{
    int saved_errno = errno;
    pid_t self = gettid();
    struct question *question = questions;
    for (; question < questions + MAX_QUESTIONS; question++) {
        if (question->state == self &&
            atomic_compare_exchange_strong(&question->state, &(pid_t){self}, WALKING))
            break;
    }
    if (question < questions + MAX_QUESTIONS)
        answer(question, context);
    errno = saved_errno;

    bool is_ours = question < questions + MAX_QUESTIONS && info->si_code == SI_TKILL;
    if (is_ours || earlier.sa_handler == SIG_DFL || earlier.sa_handler == SIG_IGN)
        return;
    if (earlier.sa_flags & SA_SIGINFO)
        earlier.sa_sigaction(signal, info, context);
    else
        earlier.sa_handler(signal);
}

static _Thread_local bool was_blocked;

/* Returns whether it was blocked before. */
static bool change_mask(int how)
{
    sigset_t ours, before;
    sigemptyset(&ours);
    sigaddset(&ours, SIGURG);
    pthread_sigmask(how, &ours, &before);
    return sigismember(&before, SIGURG);
}

void jfrc_signals_reach_thread(void)
{
    was_blocked = !jfrc_thread_is_ours() && change_mask(SIG_UNBLOCK);
}

void jfrc_signals_release_thread(void)
{
    if (was_blocked)
        change_mask(SIG_BLOCK);
}

bool jfrc_signals_install(const struct jfrc_walker *walker)
{
    static bool is_installed;
    /* On the alternate stack if there is one, which Go requires of the handlers on its threads. */
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    if (!is_installed) {
        the_walker = walker;
        is_installed = sigaction(SIGURG, NULL, &earlier) == 0 && sigaction(SIGURG, &action, NULL) == 0;
    }
    return is_installed;
}

bool jfrc_signals_ask(struct jfrc_sampled_thread *thread)
{
    struct question *question = NULL;
    for (struct question *each = questions + MAX_QUESTIONS; each-- > questions;) {
        if (each->state == thread->os_id)
            return false;
        question = each->thread ? question : each;
    }
    if (!question || !(question->stack = the_walker->create_stack()))
        return false;
    question->thread = thread;
    question->walked = thread->walked;
    question->asked_ticks = jfrc_clock_ticks();
    question->state = thread->os_id;
    thread->question_count++;
    tgkill(getpid(), thread->os_id, SIGURG);
    return true;
}

void jfrc_signals_collect(jfrc_answer_sink *sink, void *context, bool is_last)
{
    uint64_t now = jfrc_clock_ticks();
    for (struct question *question = questions; question < questions + MAX_QUESTIONS; question++) {
        struct jfrc_sampled_thread *thread = question->thread;
        if (!thread)
            continue;
        bool is_late = now - question->asked_ticks > PATIENCE_SECONDS * jfrc_clock_ticks_per_second();
        if (is_late || is_last || thread->has_ended)
            atomic_compare_exchange_strong(&question->state, &(pid_t){thread->os_id}, FREE);
        while (is_last && question->state == WALKING)
            sched_yield();
        pid_t state = question->state;
        if (state > 0 || state == WALKING)
            continue;
        if (state == ANSWERED)
            sink(context, thread, question->answered_ticks, question->stack);
        else if (state == FREE && is_late)
            sink(context, thread, question->asked_ticks, NULL);
        free(question->stack);
        question->thread = NULL;
        thread->question_count--;
    }
}
