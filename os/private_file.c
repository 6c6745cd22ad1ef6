#include "os/private_file.h"

#include <errno.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "os/cancellation.h"
#include "os/file.h"
#include "os/fork.h"
#include "os/lock.h"
#include "os/thread.h"

#define NAME "jfrcore-file"

enum {
    CLOSE_RANGE_CALL = 436, /* on every processor; older headers lack both */
    UNSHARE_FLAG = 1 << 1,
};

typedef bool job_fn(void *context);

/* Its user writes the job and posts `asked`. The thread writes the outcome and posts `answered`. */
struct jfrc_keeper {
    pthread_t thread;
    sem_t asked, answered;
    job_fn *job; /* NULL ends the thread */
    void *context;
    bool result;
    int error;
};

static _Atomic bool must_share;
static _Atomic int busy_count; /* of jobs, and not of their users, whom a signal handler may keep for good */
static pthread_mutex_t nursery_lock = PTHREAD_MUTEX_INITIALIZER;
static struct jfrc_keeper *nursery;
/* The application's malloc() may come back here, through the first reading of our clock. */
static _Thread_local bool may_block_nursery;

static void lock_nursery(void)
{
    jfrc_lock(&nursery_lock);
    may_block_nursery = true;
}

static void unlock_nursery(void)
{
    may_block_nursery = false;
    jfrc_unlock(&nursery_lock);
}

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue;
}

static void *keep(void *context)
{
    struct jfrc_keeper *keeper = context;
    jfrc_act_for_lock_holders();
    may_block_nursery = true;
    for (await(&keeper->asked); keeper->job; await(&keeper->asked)) {
        keeper->result = keeper->job(keeper->context);
        keeper->error = errno;
        sem_post(&keeper->answered);
    }
    return NULL;
}

/* NULL `keeper` leaves the job to the caller. */
static bool run(struct jfrc_keeper *keeper, job_fn *job, void *context)
{
    int cancellation = jfrc_cancellation_off();
    bool result;
    if (keeper) {
        keeper->job = job;
        keeper->context = context;
        sem_post(&keeper->asked);
        await(&keeper->answered);
        result = keeper->result;
        errno = keeper->error;
    } else {
        unsigned held_signals = jfrc_begin_writing();
        result = job(context);
        jfrc_end_writing(held_signals);
    }
    jfrc_cancellation_restore(cancellation);
    return result;
}

/* It is joined, so it is never the last thread: that one calls exit(), which needs the application's files.
 */
static void dismiss(struct jfrc_keeper *keeper)
{
    if (!keeper)
        return;
    int saved_errno = errno, cancellation = jfrc_cancellation_off();
    keeper->job = NULL;
    sem_post(&keeper->asked);
    jfrc_join_thread(keeper->thread);
    sem_destroy(&keeper->asked);
    sem_destroy(&keeper->answered);
    free(keeper);
    jfrc_cancellation_restore(cancellation);
    errno = saved_errno;
}

static bool take_empty_table(void *unused)
{
    (void)unused;
    return syscall(CLOSE_RANGE_CALL, 0, ~0U, UNSHARE_FLAG) == 0;
}

static bool start_keeper(void *context)
{
    struct jfrc_keeper *keeper = context;
    return jfrc_start_thread(&keeper->thread, NAME, keep, keeper) == 0;
}

static bool start_in_nursery(void *keeper)
{
    if (may_block_nursery)
        return start_keeper(keeper);
    lock_nursery();
    bool is_started = nursery ? run(nursery, start_keeper, keeper) : start_keeper(keeper);
    unlock_nursery();
    return is_started;
}

/* The application's threads start their own, which then has their rights and their folder. */
static bool start_for_caller(void *keeper)
{
    return jfrc_thread_is_ours() ? start_in_nursery(keeper) : start_keeper(keeper);
}

/* NULL if none can be had. */
static struct jfrc_keeper *engage(job_fn *start)
{
    struct jfrc_keeper *keeper = must_share ? NULL : calloc(1, sizeof *keeper);
    if (!keeper || sem_init(&keeper->asked, 0, 0) != 0 || sem_init(&keeper->answered, 0, 0) != 0 ||
        !start(keeper)) {
        free(keeper);
        return NULL;
    }
    if (run(keeper, take_empty_table, NULL))
        return keeper;
    if (errno != ENOMEM && errno != EMFILE)
        must_share = true;
    dismiss(keeper);
    return NULL;
}

void jfrc_files_keep_nursery(bool keeps)
{
    lock_nursery();
    if (keeps && !nursery) {
        nursery = engage(start_keeper);
    } else if (!keeps) {
        dismiss(nursery);
        nursery = NULL;
    }
    unlock_nursery();
}

static bool run_once(struct jfrc_keeper *keeper, job_fn *job, void *context)
{
    bool result = run(keeper, job, context);
    dismiss(keeper);
    return result;
}

bool jfrc_with_private_files(job_fn *job, void *context)
{
    return run_once(engage(start_for_caller), job, context);
}

bool jfrc_with_system_files(job_fn *job, void *context)
{
    return run_once(engage(start_in_nursery), job, context);
}

bool jfrc_file_adopt(struct jfrc_file *file, int fd)
{
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0) {
        jfrc_close(fd);
        *file = (struct jfrc_file){0};
        return false;
    }
    *file = (struct jfrc_file){true, S_ISREG(status.st_mode), fd, NULL, status.st_dev, status.st_ino};
    return true;
}

struct making {
    struct jfrc_file *file;
    int (*make)(void *context);
    void *context;
};

static bool make_and_adopt(void *context)
{
    const struct making *making = context;
    busy_count++;
    bool is_made = jfrc_file_adopt(making->file, making->make(making->context));
    busy_count--;
    return is_made;
}

bool jfrc_file_make(struct jfrc_file *file, int (*make)(void *context), void *context)
{
    struct jfrc_keeper *keeper = engage(start_for_caller);
    bool is_made = run(keeper, make_and_adopt, &(struct making){file, make, context});
    if (is_made)
        file->keeper = keeper;
    else
        dismiss(keeper);
    return is_made;
}

struct opening {
    const char *path;
    int flags;
    mode_t mode;
};

static int open_path(void *context)
{
    const struct opening *opening = context;
    return jfrc_open(opening->path, opening->flags, opening->mode);
}

bool jfrc_file_open(struct jfrc_file *file, const char *path, int flags, mode_t mode)
{
    return jfrc_file_make(file, open_path, &(struct opening){path, flags, mode});
}

struct use {
    const struct jfrc_file *file;
    bool (*job)(int fd, void *context);
    void *context;
};

bool jfrc_file_is_intact(const struct jfrc_file *file)
{
    struct stat status;
    if (file->keeper)
        return true;
    if (file->is_open && fstat(file->fd, &status) != 0)
        return false;
    errno = EBADF;
    return file->is_open && status.st_dev == file->device && status.st_ino == file->inode;
}

static bool check_and_use(void *context)
{
    const struct use *use = context;
    bool counts = use->file->is_regular;
    busy_count += counts;
    bool result = jfrc_file_is_intact(use->file) && use->job(use->file->fd, use->context);
    busy_count -= counts;
    return result;
}

bool jfrc_file_use(const struct jfrc_file *file, bool (*job)(int fd, void *context), void *context)
{
    return run(file->keeper, check_and_use, &(struct use){file, job, context});
}

static bool close_descriptor(int fd, void *unused)
{
    (void)unused;
    jfrc_close(fd);
    return true;
}

void jfrc_file_close(struct jfrc_file *file)
{
    int saved_errno = errno;
    if (file->is_open)
        jfrc_file_use(file, close_descriptor, NULL);
    dismiss(file->keeper);
    *file = (struct jfrc_file){0};
    errno = saved_errno;
}

void jfrc_file_forget(struct jfrc_file *file)
{
    jfrc_keep_reachable(file->keeper);
    if (!file->keeper)
        jfrc_file_close(file);
    *file = (struct jfrc_file){0};
}

bool jfrc_files_are_busy(void)
{
    return busy_count > 0;
}

bool jfrc_files_are_shared(void)
{
    return must_share;
}

void jfrc_files_force_sharing(void)
{
    must_share = true;
}

JFRC_AFTER_FORK(2)
{
    jfrc_keep_reachable(nursery);
    busy_count = 0;
    may_block_nursery = false;
    nursery_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    nursery = NULL;
}
