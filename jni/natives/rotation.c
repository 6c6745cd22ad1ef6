#include "jni/natives/rotation.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "os/file.h"
#include "os/log.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char probe_path[PATH_MAX];
static bool has_complained;

void jfrc_rotation_note_output(const char *path)
{
    pthread_mutex_lock(&lock);
    if (!path || snprintf(probe_path, sizeof probe_path, "%s.next", path) >= (int)sizeof probe_path)
        probe_path[0] = '\0';
    pthread_mutex_unlock(&lock);
}

bool jfrc_rotation_is_possible(void)
{
    pthread_mutex_lock(&lock);
    int fd =
        jfrc_open(probe_path, O_WRONLY | O_CREAT | O_EXCL, 0600); /* in the table that the front end uses */
    /* The front end makes a missing directory again. */
    bool is_possible = fd >= 0 || errno == ENOENT || errno == EEXIST;
    if (!is_possible && !has_complained)
        jfrc_log(JFRC_LOG_ERROR, "cannot start a new chunk: %s. The open one grows until that works again",
                 strerror(errno));
    has_complained = !is_possible;
    if (fd >= 0) {
        jfrc_close(fd);
        unlink(probe_path);
    }
    pthread_mutex_unlock(&lock);
    return is_possible;
}
