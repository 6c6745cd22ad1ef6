#include "jfr/blackbox/box.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "jfr/blackbox/tidying.h"
#include "os/file.h"
#include "os/fork.h"
#include "os/lock.h"
#include "os/log.h"
#include "os/macros.h"
#include "os/signals.h"
#include "os/thread.h"
#include "os/time.h"

enum {
    TRIES = 3, /* since another process may take the room that we have made */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool is_open; /* its store publishes the next seven */
static struct jfrc_recorder *the_recorder;
static char the_directory[PATH_MAX];
static char the_path[PATH_MAX];
static char the_repositories[PATH_MAX];
static struct jfrc_file files[2], *the_file = files; /* the other is for its successor */
static struct jfrc_life_record *the_life;            /* in the region. Its numbers change atomically */
static uint64_t the_bound_bytes;
static pid_t the_process;
static _Atomic bool is_left;          /* its file is gone, but exec() may have failed */
static _Atomic bool needs_no_warning; /* of its deletion */
static _Atomic enum {
    UNDECIDED,
    KEPT,
    REMOVED
} fate;

/* During daemon(). A mapping keeps the file open, and so its lock. */
static void *lent_page;
static char lent_path[PATH_MAX];
static _Atomic uint64_t replaced_by_ns; /* a process that lives on after that has had no child */

struct making {
    struct jfrc_tidying tidying;
    uint64_t box_bytes;
    int lock_error;
    struct jfrc_life_record life;
};

static int make_file(void *context)
{
    struct making *making = context;
    jfrc_life_begin(&making->life);
    /* The child's box takes the parent's place, so only the volume must have room for both. */
    making->tidying.spared_path = lent_path;
    if (!lent_page || !jfrc_tidy_has_spare_volume(&making->tidying, making->box_bytes)) {
        jfrc_box_end_loan();
        jfrc_tidy_for_box(&making->tidying, making->box_bytes);
    }
    int fd;
    char taken[PATH_MAX];
    do {
        if (!jfrc_name_box(the_path, the_directory))
            return -1;
        errno = EEXIST;
        fd = jfrc_exists(jfrc_sibling(taken, the_path, JFRC_PACKED_SUFFIX))
                 ? -1
                 : jfrc_open(the_path, O_RDWR | O_CREAT | O_EXCL, 0600);
    } while (fd < 0 && errno == EEXIST);
    making->lock_error = fd < 0 || jfrc_box_lock(fd) ? 0 : errno;
    return fd;
}

/* The record is there before the file is a box, and stays for another try. */
static bool publish_life(struct jfrc_region *region, const struct jfrc_life_record *life)
{
    if (!the_life && !(the_life = jfrc_region_acquire(region, sizeof *the_life)))
        return false;
    *the_life = *life;
    jfrc_block_publish(the_life, JFRC_BLOCK_LIFE);
    struct jfrc_region_header *header = jfrc_region_image(region);
    header->life_offset = (uint64_t)((char *)the_life - (char *)header);
    return true;
}

/* These two return 0 or an errno. */
static int try_to_create(struct jfrc_recorder *recorder, struct making *making)
{
    struct jfrc_file *file = the_file == files ? files + 1 : files;
    if (!jfrc_file_make(file, make_file, making))
        return errno;
    int error = publish_life(jfrc_recorder_region(recorder), &making->life)
                    ? jfrc_recorder_move_to_file(recorder, file)
                    : ENOMEM;
    if (error) {
        unlink(the_path);
        jfrc_file_close(file);
        return error;
    }
    jfrc_file_close(the_file);
    the_file = file;
    return 0;
}

static int create(struct jfrc_recorder *recorder, const char *directory, struct making *making)
{
    if (jfrc_recorder_is_recording(recorder))
        return EBUSY;
    if (!jfrc_name_box(the_path, is_open ? the_directory : directory))
        return errno;
    jfrc_make_parents(the_path);
    if (!is_open && !realpath(directory, the_directory))
        return errno;
    int error = ENOSPC;
    for (int tries = 0; tries < TRIES && error == ENOSPC; tries++)
        error = try_to_create(recorder, making);
    if (error)
        return error;
    the_recorder = recorder;
    the_process = getpid();
    jfrc_sibling(the_repositories, the_path, JFRC_CHUNKS_SUFFIX);
    the_bound_bytes = making->tidying.asked_bytes;
    fate = is_left ? UNDECIDED : fate;
    is_left = needs_no_warning = false;
    is_open = true;
    jfrc_log(JFRC_LOG_INFO, "the black box is %s", the_path);
    if (making->lock_error)
        jfrc_log(JFRC_LOG_WARNING,
                 "cannot lock the black box: %s. It is listed as dead, and %s is not kept within its size",
                 strerror(making->lock_error), the_directory);
    return 0;
}

static bool is_the_directory(const char *directory)
{
    char absolute[PATH_MAX];
    return realpath(directory, absolute) && strcmp(absolute, the_directory) == 0;
}

enum jfrc_status jfrc_box_open(struct jfrc_recorder *recorder, const char *directory, uint64_t bound_bytes,
                               struct jfrc_shares *shares)
{
    struct making making = {.tidying = {.directory = the_directory, .asked_bytes = bound_bytes},
                            .box_bytes = jfrc_recorder_file_bytes(recorder)};
    jfrc_lock(&lock);
    int error = !directory[0] ? ENOENT : is_open && !is_left ? 0 : create(recorder, directory, &making);
    bool is_elsewhere = !error && !is_the_directory(directory);
    jfrc_unlock(&lock);
    jfrc_tidy_finish(&making.tidying);
    *shares = making.tidying.shares;
    if (is_elsewhere)
        jfrc_log(JFRC_LOG_ERROR, "cannot keep a black box in %s: this process has one in %s", directory,
                 the_directory);
    else if (error)
        jfrc_log(JFRC_LOG_ERROR, "cannot keep a black box in %s: %s", directory,
                 error == EBUSY ? "it must be asked for before recording starts" : strerror(error));
    return is_elsewhere || error == EBUSY ? JFRC_ERROR_STATE : error ? JFRC_ERROR_IO : JFRC_OK;
}

static bool write_absence(void *directory)
{
    char box[PATH_MAX], note[PATH_MAX];
    struct jfrc_life_record life;
    jfrc_life_begin(&life);
    life.state = JFRC_LIFE_ENDED;
    jfrc_life_add_loss(&life, "this process could not get a black box");
    return jfrc_name_box(box, *(const char **)directory) &&
           jfrc_life_write_note(jfrc_sibling(note, box, JFRC_NOTE_SUFFIX), &life);
}

void jfrc_box_note_absence(const char *directory)
{
    if (!is_open && directory[0])
        jfrc_with_private_files(write_absence, &directory);
}

const char *jfrc_box_directory(void)
{
    return is_open ? the_directory : NULL;
}

const char *jfrc_box_path(void)
{
    return the_path;
}

void jfrc_box_replace(const char *path)
{
    char other[PATH_MAX];
    bool is_taken = jfrc_exists(jfrc_sibling(other, path, JFRC_NOTE_SUFFIX)) ||
                    jfrc_exists(jfrc_sibling(other, path, JFRC_PACKED_SUFFIX));
    if (!is_taken && rename(the_path, path) == 0) {
        snprintf(the_path, sizeof the_path, "%s", path);
        jfrc_sibling(the_repositories, the_path, JFRC_CHUNKS_SUFFIX);
    }
}

void jfrc_box_add_repository(const char *directory)
{
    size_t size = strlen(directory) + 1;
    void *block = is_open && size > 1 ? jfrc_region_acquire(jfrc_recorder_region(the_recorder), size) : NULL;
    if (block)
        jfrc_block_publish(memcpy(block, directory, size), JFRC_BLOCK_REPOSITORY);
}

void jfrc_box_lend(void)
{
    void *page = is_open ? jfrc_region_image(jfrc_recorder_region(the_recorder)) : NULL;
    lent_page = page && madvise(page, 1, MADV_DOFORK) == 0 ? page : NULL;
    replaced_by_ns = jfrc_monotonic_ns() + JFRC_NS_PER_SECOND;
    snprintf(lent_path, sizeof lent_path, "%s", is_open ? the_path : "");
}

void jfrc_box_end_loan(void)
{
    if (lent_page && is_open && lent_page == jfrc_region_image(jfrc_recorder_region(the_recorder)))
        madvise(lent_page, 1, MADV_DONTFORK);
    else if (lent_page)
        munmap(lent_page, 1);
    lent_page = NULL;
}

const char *jfrc_box_repositories(void)
{
    if (is_left)
        jfrc_box_open(the_recorder, the_directory, the_bound_bytes, &(struct jfrc_shares){0});
    if (is_open)
        jfrc_make_folder(the_repositories, 0700);
    return is_open ? the_repositories : NULL;
}

static bool has_no_name(int fd, void *unused JFRC_UNUSED)
{
    struct stat file;
    return fstat(fd, &file) == 0 && file.st_nlink == 0;
}

void jfrc_box_tell_if_deleted(void)
{
    if (is_open && !needs_no_warning && jfrc_monotonic_ns() >= replaced_by_ns &&
        jfrc_region_use_file(jfrc_recorder_region(the_recorder), has_no_name, NULL) &&
        !atomic_exchange(&needs_no_warning, true))
        jfrc_log(JFRC_LOG_WARNING,
                 "the black box in %s has been deleted, so it keeps no event of this process", the_directory);
}

bool jfrc_box_folder_holds(const char *path)
{
    return is_open && strncmp(path, the_directory, strlen(the_directory)) == 0 &&
           strstr(path, JFRC_CHUNKS_SUFFIX "/");
}

bool jfrc_box_holds(const char *path)
{
    return is_open && strncmp(path, the_repositories, strlen(the_repositories)) == 0;
}

/* A child of vfork() shares the record, and one of fork() does not have it mapped. */
static bool has_life(void)
{
    return is_open && jfrc_is_this_process(the_process);
}

#define STORE(field, value) __atomic_store_n(&the_life->field, value, __ATOMIC_SEQ_CST)
#define LOAD(field) __atomic_load_n(&the_life->field, __ATOMIC_SEQ_CST)

void jfrc_box_note_alive(void)
{
    if (has_life())
        STORE(seen_ns, jfrc_read_clock_ns(CLOCK_REALTIME));
}

void jfrc_box_note_crash(int signal)
{
    if (!has_life())
        return;
    if (!LOAD(signal))
        STORE(signal, (uint32_t)signal);
    STORE(state, JFRC_LIFE_CRASHED);
    jfrc_box_note_alive();
}

void jfrc_box_note_survival(void)
{
    if (has_life()) {
        STORE(state, JFRC_LIFE_RUNNING);
        STORE(signal, 0);
    }
}

bool jfrc_box_note_shortening(void)
{
    return has_life() && !(__atomic_fetch_or(&the_life->flags, JFRC_LIFE_WAS_SHORTENED, __ATOMIC_SEQ_CST) &
                           JFRC_LIFE_WAS_SHORTENED);
}

void jfrc_box_keep_at_exit(bool keeps)
{
    fate = keeps ? KEPT : REMOVED;
}

static bool replace_with_note(int unused JFRC_UNUSED, void *life)
{
    static char note[PATH_MAX];
    unsigned held_signals = jfrc_begin_writing();
    jfrc_sibling(note, the_path, JFRC_NOTE_SUFFIX);
    if (((const struct jfrc_life_record *)life)->state != JFRC_LIFE_EXITED)
        unlink(note); /* of an exec() that the signal has interrupted */
    jfrc_life_write_note(note, life);
    jfrc_end_writing(held_signals);
    jfrc_box_remove(the_path, NULL);
    return true;
}

void jfrc_box_leave(int signal)
{
    static struct jfrc_life_record life;
    if (!has_life())
        return;
    needs_no_warning = true;
    bool is_crash = jfrc_signal_is_of_a_crash(signal);
    /* A handler may have told of one, and end in another way. */
    if (!is_crash && LOAD(state) == JFRC_LIFE_CRASHED) {
        is_crash = true;
        signal = (int)LOAD(signal);
    }
    life = (struct jfrc_life_record){.start_ns = the_life->start_ns,
                                     .seen_ns = jfrc_read_clock_ns(CLOCK_REALTIME),
                                     .pid = the_life->pid,
                                     .state = is_crash ? JFRC_LIFE_CRASHED
                                              : signal ? JFRC_LIFE_KILLED
                                                       : JFRC_LIFE_EXITED,
                                     .signal = is_crash ? (uint32_t)signal : 0};
    memcpy(life.host, the_life->host, sizeof life.host);
    memcpy(life.command, the_life->command, sizeof life.command);
    if (signal || LOAD(state) == JFRC_LIFE_RUNNING) { /* for a box that this user may no longer remove */
        STORE(signal, life.signal);
        STORE(state, life.state);
    }
    /* No thread can be started now, but the box has one. After a crash, that cannot be relied on. */
    if (is_crash || !jfrc_region_use_file(jfrc_recorder_region(the_recorder), replace_with_note, &life))
        replace_with_note(-1, &life);
    is_left = true;
}

void jfrc_box_withdraw_note(void)
{
    char note[PATH_MAX];
    if (has_life() && is_left && LOAD(state) == JFRC_LIFE_EXITED) {
        unlink(jfrc_sibling(note, the_path, JFRC_NOTE_SUFFIX));
        jfrc_box_note_survival();
    }
}

void jfrc_box_end(int signal, bool has_recording)
{
    if (!has_recording && fate != KEPT)
        jfrc_box_leave(signal);
    else if (jfrc_signal_is_of_a_crash(signal))
        jfrc_box_note_crash(signal);
}

/* The last of all destructors, since an earlier one may end the recording. */
__attribute__((destructor(101))) static void leave_at_exit(void)
{
    jfrc_box_note_alive();
    if (!has_life() || LOAD(state) == JFRC_LIFE_CRASHED) /* and a handler has called exit() */
        return;
    STORE(state, JFRC_LIFE_EXITED);
    if (fate == REMOVED || (fate == UNDECIDED && !jfrc_recorder_is_recording(the_recorder)))
        jfrc_box_leave(0);
}

JFRC_AFTER_FORK(2)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    jfrc_file_forget(&files[0]);
    jfrc_file_forget(&files[1]);
    is_open = is_left = false;
    the_life = NULL;
    fate = UNDECIDED;
}
