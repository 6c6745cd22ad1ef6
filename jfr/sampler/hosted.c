#include "jfr/sampler/hosted.h"

#include <stdlib.h>
#include <unistd.h>
#include <utlist.h>

#include "jfr/emit/hosted_stack.h"
#include "jfr/runtime/process.h"
#include "jfr/sampler/stacks.h"
#include "jfr/sampler/thread_table.h"
#include "os/cancellation.h"
#include "os/clock.h"
#include "os/fork.h"
#include "os/loaded_files.h"
#include "os/lock.h"
#include "os/thread.h"

enum {
    MAX_WAITING = 2048, /* samples, and answers */
    PATIENCE_SECONDS = 5,
};

/* It is in the table while its thread has a source that takes part in samples. Only that thread uses it. */
static _Thread_local struct asked {
    bool (*interrupt)(void *context);
    void *context;
    _Atomic bool is_asked;
    struct jfrc_cancellation cancellation; /* as the handler has found it */
} self;
static struct jfrc_thread_table table;

struct answer {
    pid_t thread;
    uint64_t ticks;
    jfrc_ref stack; /* held, or 0 */
    struct jfrc_code_range code;
    struct answer *prev, *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct answer *answers;
static size_t answer_count;

/* The sampling thread's. */
static struct waiting {
    struct jfrc_sample sample;
    void (*sink)(const struct jfrc_sample *sample, jfrc_ref stack);
    struct waiting *prev, *next;
} * waiting;
static size_t waiting_count;
static struct answer *older_answers; /* a sample may have been in the ring while its answer was taken */

static void leave_table(void)
{
    jfrc_thread_table_set(&table, gettid(), NULL);
}

enum jfrc_status jfrc_hosted_set_source(const struct jfr_vm_frame_source *source)
{
    static _Thread_local struct jfrc_exit_hook hook = {.run = leave_table};
    leave_table();
    jfrc_hosted_stack_set_source(source);
    self.interrupt = NULL;
    if (!source->walk || !source->interrupt)
        return JFRC_OK;
    jfrc_stay_loaded();
    jfrc_on_thread_exit(&hook);
    self.interrupt = source->interrupt;
    self.context = source->context;
    return jfrc_thread_table_set(&table, gettid(), &self) ? JFRC_OK : JFRC_ERROR_MEMORY;
}

void jfrc_hosted_interrupt(struct jfrc_sample *sample, const ucontext_t *context JFRC_UNUSED)
{
    struct asked *asked = jfrc_thread_table_get(&table, sample->thread);
    if (!asked)
        return;
    asked->cancellation = jfrc_cancellation_shut_out(); /* it may call write(), for example */
    sample->awaits_frames = asked->interrupt(asked->context);
    if (sample->awaits_frames)
        asked->is_asked = true;
}

/*
 * A cancellation that has come meanwhile ends the thread here, with our mask. Opening that first would let
 * the program's handlers into ours on every sample.
 */
void jfrc_hosted_resume(void)
{
    const struct asked *asked = jfrc_thread_table_get(&table, gettid());
    if (asked)
        jfrc_cancellation_let_in(asked->cancellation);
}

void jfrc_hosted_answer(void)
{
    const struct jfrc_process *process = jfrc_process_if_any();
    if (!atomic_exchange(&self.is_asked, false) || !process || jfrc_holds_a_lock())
        return;
    struct answer *answer = calloc(1, sizeof *answer);
    if (!answer || !jfrc_vm_event_open()) {
        free(answer);
        return;
    }
    answer->thread = gettid();
    answer->ticks = jfrc_clock_ticks();
    jfrc_ref stack = jfrc_hosted_stack_ref(process->constants, &answer->code);
    jfrc_lock(&lock);
    if (answer_count < MAX_WAITING) {
        answer->stack = stack && jfrc_constants_hold(process->constants, stack) ? stack : 0;
        DL_APPEND(answers, answer);
        answer_count++;
    } else {
        free(answer);
    }
    jfrc_unlock(&lock);
    jfrc_vm_event_cancel();
}

static void pass_on(const struct jfrc_sample *sample, const struct answer *answer,
                    void (*sink)(const struct jfrc_sample *sample, jfrc_ref stack))
{
    const struct jfrc_unwound *native = &sample->native;
    jfrc_ref below = answer ? answer->stack : 0;
    size_t count = 0;
    while (count < native->count && !(below && jfrc_code_range_has(answer->code, native->addresses[count])))
        count++;
    if (count == native->count) /* the runtime was not running: it has been entered since */
        below = 0;
    if (jfrc_vm_event_open())
        sink(sample, jfrc_sampled_stack_ref(native, count, below));
}

void jfrc_hosted_describe(const struct jfrc_sample *sample,
                          void (*sink)(const struct jfrc_sample *sample, jfrc_ref stack))
{
    struct waiting *entry =
        sample->awaits_frames && waiting_count < MAX_WAITING ? malloc(sizeof *entry) : NULL;
    if (!entry) {
        pass_on(sample, NULL, sink);
        return;
    }
    *entry = (struct waiting){.sample = *sample, .sink = sink};
    DL_APPEND(waiting, entry);
    waiting_count++;
}

static const struct answer *find_answer(const struct answer *list, const struct jfrc_sample *sample)
{
    while (list && !(list->thread == sample->thread && list->ticks >= sample->ticks))
        list = list->next;
    return list;
}

static void free_answers(struct answer *list)
{
    for (struct answer *next; list; list = next) {
        next = list->next;
        if (list->stack)
            jfrc_constants_release(jfrc_process_if_any()->constants, list->stack);
        free(list);
    }
}

void jfrc_hosted_settle(bool settles_all)
{
    jfrc_lock(&lock);
    struct answer *newer = answers;
    answers = NULL;
    answer_count = 0;
    jfrc_unlock(&lock);

    uint64_t now = jfrc_clock_ticks(), patience = PATIENCE_SECONDS * jfrc_clock_ticks_per_second();
    struct waiting *rest = waiting;
    waiting = NULL;
    for (struct waiting *each = rest; each; each = rest) {
        rest = each->next;
        const struct answer *answer = find_answer(older_answers, &each->sample);
        answer = answer ? answer : find_answer(newer, &each->sample);
        if (answer || settles_all || now - each->sample.ticks > patience) {
            pass_on(&each->sample, answer, each->sink);
            waiting_count--;
            free(each);
        } else {
            DL_APPEND(waiting, each);
        }
    }
    free_answers(older_answers);
    older_answers = newer;
}

/* The thread has another id now. */
JFRC_AFTER_FORK(2)
{
    jfrc_keep_reachable(answers);
    jfrc_keep_reachable(older_answers);
    jfrc_keep_reachable(waiting);
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    answers = older_answers = NULL;
    waiting = NULL;
    answer_count = waiting_count = 0;
    bool takes_part = table.slots && self.interrupt;
    jfrc_thread_table_clear(&table);
    if (takes_part)
        jfrc_thread_table_set(&table, gettid(), &self);
}
