#include "jfr/sampler/signals.h"

#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "jfr/sampler/handler.h"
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

static void answer(struct question *question, const ucontext_t *context)
{
    question->answered_ticks = jfrc_clock_ticks();
    question->state = the_walker->walk(question->walked, context, question->stack) ? ANSWERED : DECLINED;
}

/* The one that the calling thread is asked, now in the state `next`. NULL if there is none. */
static struct question *take_question(pid_t next)
{
    pid_t self = gettid();
    for (struct question *question = questions; question < questions + MAX_QUESTIONS; question++) {
        if (question->state == self && atomic_compare_exchange_strong(&question->state, &(pid_t){self}, next))
            return question;
    }
    return NULL;
}

static bool on_signal(const siginfo_t *info, const ucontext_t *context)
{
    struct question *question = take_question(WALKING);
    if (question)
        answer(question, context);
    return info->si_code == SI_QUEUE && info->si_value.sival_ptr == questions;
}

static _Thread_local bool was_blocked;

void jfrc_signals_reach_thread(void)
{
    was_blocked = !jfrc_thread_is_ours() && jfrc_handler_change_mask(SIG_UNBLOCK);
}

void jfrc_signals_release_thread(void)
{
    if (was_blocked)
        jfrc_handler_change_mask(SIG_BLOCK);
}

void jfrc_signals_decline(void)
{
    take_question(DECLINED);
}

bool jfrc_signals_install(const struct jfrc_walker *walker)
{
    if (!the_walker)
        the_walker = walker;
    return jfrc_handler_install(JFRC_LISTENER_QUESTIONS, on_signal);
}

/* The signal has a mark, since it may come after a clock's has brought the answer. */
static void interrupt(pid_t thread)
{
    siginfo_t info = {.si_signo = JFRC_SAMPLING_SIGNAL, .si_code = SI_QUEUE};
    info.si_value.sival_ptr = questions;
    jfrc_handler_restore();
    syscall(SYS_rt_tgsigqueueinfo, getpid(), thread, JFRC_SAMPLING_SIGNAL, &info);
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
    interrupt(thread->os_id);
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
