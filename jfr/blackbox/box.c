#include "jfr/blackbox/box.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "jfr/recorder/recorder.h"
#include "os/file.h"
#include "os/lock.h"
#include "os/log.h"
#include "os/macros.h"
#include "os/thread.h"
#include "os/time.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool is_open; /* its store publishes the next four */
static const struct jfrc_recorder *the_recorder;
static char the_directory[PATH_MAX];
static char the_path[PATH_MAX];
static struct jfrc_file the_file;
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

static int make_file(void *unused JFRC_UNUSED)
{
    int fd;
    do {
        uint64_t chance = XXH3_64bits(&(uint64_t){jfrc_read_clock_ns(CLOCK_REALTIME)}, sizeof(uint64_t));
        char *end = the_path + strlen(the_path) - strlen(JFRC_BOX_SUFFIX);
        for (char *at = end - strlen("XXXXXX"); at < end; at++, chance /= 26)
            *at = (char)('a' + chance % 26);
        fd = jfrc_open(the_path, O_RDWR | O_CREAT | O_EXCL, 0600);
    } while (fd < 0 && errno == EEXIST);
    /* The kernel drops this lock when the process dies, which is how recovery tells. A pid would not do. */
    if (fd >= 0)
        fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK});
    return fd;
}

/* Returns 0 or an errno. */
static int create(struct jfrc_recorder *recorder, const char *directory)
{
    if (!name_box(the_path, directory))
        return errno;
    jfrc_make_parents(the_path);
    if (!realpath(directory, the_directory) || !name_box(the_path, the_directory))
        return errno;
    if (!jfrc_file_make(&the_file, make_file, NULL))
        return errno;
    int error = jfrc_recorder_move_to_file(recorder, &the_file);
    if (error) {
        unlink(the_path);
        jfrc_file_close(&the_file);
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
    jfrc_lock(&lock);
    int error = !directory[0] ? ENOENT : is_open ? 0 : create(recorder, directory);
    bool is_elsewhere = !error && !is_the_directory(directory);
    jfrc_unlock(&lock);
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

const char *jfrc_box_path(void)
{
    return the_path;
}

void jfrc_box_keep_at_exit(bool keeps)
{
    fate = keeps ? KEPT : REMOVED;
}

/* The last of all destructors, since an earlier one may end the recording. */
__attribute__((destructor(101))) static void remove_at_exit(void)
{
    if (is_open && (fate == REMOVED || (fate == UNDECIDED && !jfrc_recorder_is_recording(the_recorder))))
        unlink(the_path);
}

JFRC_AFTER_FORK(2)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    jfrc_file_forget(&the_file);
    is_open = false;
    fate = UNDECIDED;
}
