#include "os/thread.h"

#include <errno.h>
#include <link.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "os/cancellation.h"
#include "os/child_stacks.h"
#include "os/macros.h"

static _Atomic int64_t exit_key = -1;
/* Not the key's value: one that is set after the last destructor stays for the next thread on that stack. */
static _Thread_local struct jfrc_exit_hook *exit_hooks;

/* A thread counts only while it surely lives. The upper half counts the changes. */
static _Atomic uint64_t census;
#define ONE_CHANGE (UINT64_C(1) << 32)

static _Atomic pid_t own_ids[JFRC_MAX_LISTED_THREADS];

/* The last to have ended, which the kernel still counts for a moment, even once they are joined. */
static _Atomic pid_t ended_ids[16];
static _Atomic unsigned ended_count;

static bool is_child;
static _Thread_local bool is_ours;
static _Thread_local const sigset_t *starters_mask;

struct start {
    void *(*run)(void *);
    void *context;
    const char *name;
    bool is_detached;
    struct jfrc_child_stack *stack;
    sigset_t mask; /* of the starter */
    sem_t is_read;
};

void jfrc_set_signal_mask(const sigset_t *blocked, sigset_t *before)
{
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, blocked, before, sizeof(uint64_t));
}

void jfrc_block_signals(sigset_t *before)
{
    static const int synchronous[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < JFRC_COUNT(synchronous); i++)
        sigdelset(&blocked, synchronous[i]);
    jfrc_set_signal_mask(&blocked, before);
}

static void replace_own_id(pid_t old, pid_t new)
{
    for (size_t i = 0; i < JFRC_COUNT(own_ids); i++) {
        if (atomic_compare_exchange_strong(&own_ids[i], &(pid_t){old}, new))
            return;
    }
}

static void *run_counted(void *given)
{
    struct start *start = given;
    void *(*run)(void *) = start->run;
    void *context = start->context;
    struct jfrc_child_stack *stack_to_leave = start->is_detached ? start->stack : NULL;
    jfrc_child_stack_enter(start->stack);
    const sigset_t mask = start->mask;
    starters_mask = &mask;
    prctl(PR_SET_NAME, start->name); /* naming another thread would open a file */
    is_ours = true;
    replace_own_id(0, gettid());
    census += ONE_CHANGE + 1;
    sem_post(&start->is_read);
    void *result = run(context);
    starters_mask = NULL;
    ended_ids[ended_count++ % JFRC_COUNT(ended_ids)] = gettid();
    census += ONE_CHANGE - 1;
    replace_own_id(gettid(), 0);
    jfrc_child_stack_leave(stack_to_leave);
    return result;
}

/* glibc takes the thread-local variables of the program and its libraries out of each stack. */
static size_t storage_bytes;

static int add_storage(struct dl_phdr_info *file, size_t size JFRC_UNUSED, void *unused JFRC_UNUSED)
{
    for (size_t i = 0; i < file->dlpi_phnum; i++) {
        if (file->dlpi_phdr[i].p_type == PT_TLS)
            storage_bytes += file->dlpi_phdr[i].p_memsz + file->dlpi_phdr[i].p_align;
    }
    return 0;
}

__attribute__((constructor(101))) static void measure_storage(void)
{
    dl_iterate_phdr(add_storage, NULL);
}

/* The default may be small, by `ulimit -s` or pthread_setattr_default_np(). */
static int create(pthread_t *thread, struct start *start)
{
    enum {
        LEAST_STACK_BYTES = 1 << 20
    };
    pthread_attr_t attributes;
    size_t bytes = 0;
    pthread_attr_init(&attributes);
    pthread_attr_getstacksize(&attributes, &bytes);
    if (bytes < LEAST_STACK_BYTES + storage_bytes)
        pthread_attr_setstacksize(&attributes, LEAST_STACK_BYTES + storage_bytes);
    if (start->is_detached)
        pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    int error = EAGAIN;
    if (!is_child || (start->stack = jfrc_child_stack_take(&attributes)))
        error = pthread_create(thread ? thread : &(pthread_t){0}, &attributes, run_counted, start);
    if (error)
        jfrc_child_stack_release(start->stack);
    pthread_attr_destroy(&attributes);
    return error;
}

int jfrc_start_thread(pthread_t *thread, const char *name, void *(*run)(void *), void *context)
{
    struct start start = {.run = run, .context = context, .name = name, .is_detached = !thread};
    sem_init(&start.is_read, 0, 0);
    int cancellation = jfrc_cancellation_off();
    jfrc_block_signals(&start.mask);
    int error = create(thread, &start);
    jfrc_set_signal_mask(&start.mask, NULL);
    while (!error && sem_wait(&start.is_read) != 0)
        continue;
    jfrc_cancellation_restore(cancellation);
    sem_destroy(&start.is_read);
    return error;
}

void jfrc_join_thread(pthread_t thread)
{
    struct jfrc_child_stack *stack = jfrc_child_stack_of(thread);
    pthread_join(thread, NULL);
    jfrc_child_stack_release(stack);
}

void jfrc_thread_take_starters_signals(void)
{
    jfrc_set_signal_mask(starters_mask, NULL);
}

bool jfrc_is_own_thread_routine(void *(*run)(void *))
{
    return run == run_counted;
}

bool jfrc_thread_is_ours(void)
{
    return is_ours;
}

pid_t jfrc_own_thread_id(size_t index)
{
    return own_ids[index];
}

bool jfrc_own_threads_linger(void)
{
    int saved_errno = errno;
    bool do_linger = (uint32_t)census > 0;
    for (size_t i = 0; i < JFRC_COUNT(ended_ids) && !do_linger; i++) {
        pid_t id = ended_ids[i];
        do_linger = id && syscall(SYS_tgkill, getpid(), id, 0) == 0;
        if (!do_linger) /* the program may get that id one day */
            atomic_compare_exchange_strong(&ended_ids[i], &id, 0);
    }
    errno = saved_errno;
    return do_linger;
}

/* This opens no file. */
static bool has_threads(uint32_t count)
{
    enum {
        LINKS_OF_AN_EMPTY_FOLDER = 2
    };
    struct stat threads;
    return stat("/proc/self/task", &threads) == 0 && threads.st_nlink == LINKS_OF_AN_EMPTY_FOLDER + count;
}

bool jfrc_process_has_one_thread(void)
{
    return has_threads(1);
}

bool jfrc_application_has_one_thread(void)
{
    uint64_t before = census;
    return has_threads(1 + (uint32_t)before) && census == before;
}

/* The first thread stays on the list once it has ended, but then has no program. */
bool jfrc_only_our_threads_remain(void)
{
    char first;
    return readlink("/proc/self/exe", &first, 1) < 0 && errno == ENOENT && jfrc_application_has_one_thread();
}

static void run_exit_hooks(void *unused JFRC_UNUSED)
{
    struct jfrc_exit_hook *list = exit_hooks;
    exit_hooks = NULL;
    for (struct jfrc_exit_hook *hook = list, *next; hook; hook = next) {
        next = hook->next;
        hook->is_set = false;
        hook->run();
    }
}

/* The first to finish decides. */
static bool has_exit_key(void)
{
    pthread_key_t key;
    if (exit_key < 0 && pthread_key_create(&key, run_exit_hooks) == 0 &&
        !atomic_compare_exchange_strong(&exit_key, &(int64_t){-1}, key))
        pthread_key_delete(key);
    return exit_key >= 0;
}

void jfrc_on_thread_exit(struct jfrc_exit_hook *hook)
{
    /* The application's calloc() may commit in between, and so set it. */
    if (has_exit_key() && !hook->is_set && pthread_setspecific((pthread_key_t)exit_key, hook) == 0 &&
        !hook->is_set) {
        hook->next = exit_hooks;
        hook->is_set = true;
        exit_hooks = hook;
    }
}

JFRC_AFTER_FORK(1)
{
    is_child = true;
    jfrc_child_stacks_inherit();
    census = 0;
    for (size_t i = 0; i < JFRC_COUNT(own_ids); i++)
        own_ids[i] = 0;
    is_ours = false;
}
