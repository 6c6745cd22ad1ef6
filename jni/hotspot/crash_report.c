#include "jni/hotspot/crash_report.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "jni/hotspot/flags.h"
#include "os/file.h"
#include "os/macros.h"
#include "os/time.h"

#define DEFAULT_NAME "hs_err_pid%p.log"

enum {
    HEAD_BYTES = 256
};

static char paths[3][PATH_MAX]; /* in the order in which HotSpot tries them */
static char own_mark[32];
static uint64_t prepared_ns;

static void expand(char path[PATH_MAX], const char *pattern)
{
    const char *pid = strstr(pattern, "%p");
    if (pid)
        snprintf(path, PATH_MAX, "%.*s%d%s", (int)(pid - pattern), pattern, (int)getpid(), pid + 2);
    else
        snprintf(path, PATH_MAX, "%s", pattern);
}

void jfrc_crash_report_prepare(void)
{
    const char *chosen = jfrc_vm_flag_text(jfrc_vm_flag_find("ErrorFile"));
    expand(paths[0], chosen ? chosen : "");
    expand(paths[1], DEFAULT_NAME);
    expand(paths[2], "/tmp/" DEFAULT_NAME);
    snprintf(own_mark, sizeof own_mark, ", pid=%d,", (int)getpid());
    prepared_ns = jfrc_read_clock_ns(CLOCK_REALTIME_COARSE); /* as the times of files are */
}

/* The line is like "#  SIGSEGV (0xb) at pc=". A fault that the VM has found itself has none. */
static int signal_in(const char *head)
{
    const char *line = strstr(head, "\n#  SIG"), *digit = line ? strstr(line, " (0x") : NULL;
    int number = 0;
    for (digit = digit ? digit + strlen(" (0x") : ""; *digit && *digit != ')' && number < NSIG; digit++)
        number = number * 16 + (*digit <= '9' ? *digit - '0' : *digit - 'a' + 10);
    return *digit == ')' && number > 0 && number < NSIG ? number : 0;
}

/* An earlier life may have had this pid, and left a report. Other processes may have the same -XX:ErrorFile.
 */
int jfrc_crash_report_signal(void)
{
    for (size_t i = 0; i < JFRC_COUNT(paths); i++) {
        struct stat file;
        if (stat(paths[i], &file) != 0 || !S_ISREG(file.st_mode) || jfrc_ns_of(file.st_mtim) < prepared_ns)
            continue;
        char head[HEAD_BYTES + 1] = "";
        int fd = jfrc_open(paths[i], O_RDONLY | O_NONBLOCK, 0);
        jfrc_read_at(fd, head, HEAD_BYTES, 0);
        jfrc_close(fd);
        if (strstr(head, own_mark))
            return signal_in(head);
    }
    return 0;
}
