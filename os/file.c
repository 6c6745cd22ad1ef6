#include "os/file.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static sigset_t size_signal(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGXFSZ);
    return set;
}

bool jfrc_begin_writing(void)
{
    sigset_t set = size_signal(), before;
    pthread_sigmask(SIG_BLOCK, &set, &before);
    return sigismember(&before, SIGXFSZ);
}

void jfrc_end_writing(bool was_writing)
{
    if (was_writing)
        return;
    int saved_errno = errno;
    sigset_t set = size_signal();
    sigtimedwait(&set, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
    errno = saved_errno;
}

void jfrc_make_parents(const char *path)
{
    char *copy = strdup(path);
    for (char *slash = copy; slash && *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(copy, 0700);
        *slash = '/';
    }
    free(copy);
}

void jfrc_close(int file)
{
    int saved_errno = errno;
    if (file >= 0)
        close(file);
    errno = saved_errno;
}
