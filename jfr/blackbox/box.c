#include "jfr/blackbox/box.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "jfr/recorder/recorder.h"
#include "os/file.h"
#include "os/log.h"
#include "os/thread.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool is_open; /* its store publishes the next four */
static const struct jfrc_recorder *the_recorder;
static char the_directory[PATH_MAX];
static char the_path[PATH_MAX];
static int the_fd;
static _Atomic enum {
    UNDECIDED,
    KEPT,
    REMOVED
} fate;

static bool name_box(char path[PATH_MAX], const char *directory)
{
    errno = ENAMETOOLONG;
    return snprintf(path, PATH_MAX, "%s/jfrcore-%d-XXXXXX" JFRC_BOX_SUFFIX, directory, (int)getpid()) <
           PATH_MAX;
}

/* Returns 0 or an errno. */
static int create(struct jfrc_recorder *recorder, const char *directory)
{
    if (!name_box(the_path, directory))
        return errno;
    jfrc_make_parents(the_path);
    if (!realpath(directory, the_directory) || !name_box(the_path, the_directory))
        return errno;
    the_fd = mkostemps(the_path, sizeof JFRC_BOX_SUFFIX - 1, O_CLOEXEC); /* for its owner alone */
    if (the_fd < 0)
        return errno;
    /* The kernel drops this lock when the process dies, which is how recovery tells. A pid would not do. */
    fcntl(the_fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK});
    int error = jfrc_recorder_move_to_file(recorder, the_fd);
    if (error) {
        unlink(the_path);
        close(the_fd);
        return error;
    }
    the_recorder = recorder;
    is_open = true;
    jfrc_log(JFRC_LOG_INFO, "the black box is %s", the_path);
    return 0;
}

static bool is_the_directory(const char *directory)
{
    char absolute[PATH_MAX];
    return realpath(directory, absolute) && strcmp(absolute, the_directory) == 0;
}

enum jfrc_status jfrc_box_open(struct jfrc_recorder *recorder, const char *directory)
{
    pthread_mutex_lock(&lock);
    int error = !directory[0] ? ENOENT : is_open ? 0 : create(recorder, directory);
    bool is_elsewhere = !error && !is_the_directory(directory);
    pthread_mutex_unlock(&lock);
    if (is_elsewhere)
        jfrc_log(JFRC_LOG_ERROR, "cannot keep a black box in %s: this process has one in %s", directory,
                 the_directory);
    else if (error)
        jfrc_log(JFRC_LOG_ERROR, "cannot keep a black box in %s: %s", directory,
                 error == EBUSY ? "it must be asked for before recording starts" : strerror(error));
    return is_elsewhere || error == EBUSY ? JFRC_ERROR_STATE : error ? JFRC_ERROR_IO : JFRC_OK;
}

const char *jfrc_box_directory(void)
{
    return is_open ? the_directory : NULL;
}

void jfrc_box_keep_at_exit(bool keeps)
{
    fate = keeps ? KEPT : REMOVED;
}

/* A destructor, because those run after all that atexit() was given, which may end the recording. */
__attribute__((destructor)) static void remove_at_exit(void)
{
    if (is_open && (fate == REMOVED || (fate == UNDECIDED && !jfrc_recorder_is_recording(the_recorder))))
        unlink(the_path);
}

JFRC_AFTER_FORK(2)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    if (is_open)
        close(the_fd);
    is_open = false;
    fate = UNDECIDED;
}
