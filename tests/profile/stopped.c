/* Calls exit() in a handler as its jfrc_stop() begins to write own/a.jfr. */
#include <fcntl.h>
#include <jfrcore.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>

static void leave(int unused)
{
    (void)unused;
    exit(EXIT_SUCCESS); /* NOLINT(bugprone-signal-handler,cert-sig30-c,cert-msc54-cpp): as programs do */
}

int main(void)
{
    signal(SIGIO, leave);
    if (mkdir("own", 0700) != 0 || jfrc_start_file("own/a.jfr") != JFRC_OK ||
        fcntl(open("own", O_RDONLY), F_NOTIFY, DN_CREATE) != 0)
        return EXIT_FAILURE;
    return jfrc_stop();
}
