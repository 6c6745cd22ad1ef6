#include "jni/events/signals.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <unistd.h>

#include "jfr/recorder/clock.h"
#include "jni/stacks/hotspot_layout.h"
#include "jni/stacks/hotspot_sample.h"
#include "jni/stacks/vm_structs.h"

enum {
    MAX_QUESTIONS = 64,
    PATIENCE_SECONDS = 5,
};

/* A positive state is the id of the thread that is asked. */
enum {
    FREE = 0,
    WALKING = -1,
    ANSWERED = -2,
    NOT_IN_JAVA = -3, /* any more */
};

/* Whoever moves `state` away from a thread's id has the other fields, until it stores the next state. */
static struct question {
    _Atomic pid_t state;
    const char *java_thread;
    struct jfrc_raw_stack *stack;
    uint64_t answered_ticks;

    struct jfrc_sampled_thread *thread; /* these two are the worker's alone */
    uint64_t asked_ticks;
} questions[MAX_QUESTIONS];

static struct sigaction earlier;

static void answer(struct question *question, const ucontext_t *context)
{
    bool is_in_java =
        jfrc_vm_int(question->java_thread, jfrc_hotspot.thread_state) == jfrc_hotspot.state_in_java;
    question->answered_ticks = jfrc_clock_ticks();
    if (is_in_java)
        jfrc_hotspot_sample_self(question->java_thread, context, question->stack);
    question->state = is_in_java ? ANSWERED : NOT_IN_JAVA;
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

bool jfrc_signals_install(void)
{
    static bool is_installed;
    /* On the alternate stack if there is one, which Go requires of the handlers on its threads. */
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    if (!is_installed && jfrc_hotspot_can_sample())
        is_installed = sigaction(SIGURG, NULL, &earlier) == 0 && sigaction(SIGURG, &action, NULL) == 0;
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
    if (!question || !(question->stack = jfrc_raw_stack_create()))
        return false;
    question->thread = thread;
    question->java_thread = thread->java_thread;
    question->asked_ticks = jfrc_clock_ticks();
    question->state = thread->os_id;
    thread->question_count++;
    tgkill(getpid(), thread->os_id, SIGURG);
    return true;
}

void jfrc_signals_collect(JNIEnv *env, jfrc_answer_sink *sink, bool is_last)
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
            sink(env, thread, question->answered_ticks, question->stack);
        else if (state == FREE && is_late)
            sink(env, thread, question->asked_ticks, &(struct jfrc_raw_stack){.end = JFRC_STACK_BROKEN});
        free(question->stack);
        question->thread = NULL;
        thread->question_count--;
    }
}
