#include "os/thread.h"

#include <signal.h>

static pthread_once_t exit_key_once = PTHREAD_ONCE_INIT;
static pthread_key_t exit_key; /* its value is the thread's list of hooks */
static bool has_exit_key;

int jfrc_start_thread(pthread_t *thread, const char *name, void *(*run)(void *), void *context)
{
    /* Faults must still reach the runtime's handler. */
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGFPE);
    sigdelset(&blocked, SIGILL);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    int error = pthread_create(thread, NULL, run, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!error)
        pthread_setname_np(*thread, name);
    return error;
}

static void run_exit_hooks(void *list)
{
    for (struct jfrc_exit_hook *hook = list, *next; hook; hook = next) {
        next = hook->next;
        hook->is_set = false;
        hook->run();
    }
}

static void create_exit_key(void)
{
    has_exit_key = pthread_key_create(&exit_key, run_exit_hooks) == 0;
}

void jfrc_on_thread_exit(struct jfrc_exit_hook *hook)
{
    pthread_once(&exit_key_once, create_exit_key);
    if (has_exit_key && !hook->is_set) {
        hook->next = pthread_getspecific(exit_key);
        hook->is_set = pthread_setspecific(exit_key, hook) == 0;
    }
}
