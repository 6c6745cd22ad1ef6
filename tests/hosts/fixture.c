#include "tests/hosts/fixture.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "os/system_files.h"

const char *run_host(void (*host)(void))
{
    static char errors[8192];
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    int log = open("errors", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (fork() == 0) {
        dup2(log, STDERR_FILENO);
        host();
        exit(EXIT_SUCCESS);
    }
    close(log);
    int worst = 0;
    for (int status; wait(&status) > 0;)
        worst |= status;
    jfrc_file_read("errors", errors, sizeof errors);
    unlink("errors");
    cr_assert_eq(worst, 0, "status %d, signal %d: %s", WEXITSTATUS(worst), WTERMSIG(worst), errors);
    return errors;
}

void start(struct jfrc_recording_opts opts)
{
    opts.struct_size = sizeof opts;
    opts.repository = "chunks";
    REQUIRE(jfrc_start(&opts) == JFRC_OK);
}

size_t count_threads(void)
{
    return count_files("/proc/self/task/*");
}
