/* plugins STEP...: a host that loads plugins, and records to a.jfr. Its steps are the arguments. */
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "jfrcore.h"

JFRC_EVENT(own, "test.Own", NULL, NULL, NULL)

void in_cxx(void) __asm__("_ZNK2db5Table4scanEi");

__attribute__((noinline)) void in_cxx(void)
{
    jfrc_event_set_stack_trace(own_type(), true);
    own_commit();
}

static void exit_in_handler(int signal)
{
    (void)signal;
    exit(EXIT_SUCCESS); /* NOLINT(bugprone-signal-handler,cert-sig30-c): what programs do */
}

/* glibc prints an arena's figures under its lock, and so the signal comes while that is held. */
static bool exit_in_malloc(void)
{
    int ends[2];
    signal(SIGPIPE, exit_in_handler);
    if (pipe(ends) == 0 && dup2(ends[1], STDERR_FILENO) >= 0 && close(ends[0]) == 0)
        malloc_stats();
    return false;
}

int main(int argc, char **argv)
{
    void *plugin = NULL;
    bool has_failed = false;
    for (char **step = argv + 1; step < argv + argc && !has_failed; step++) {
        if (strcmp(*step, "start") == 0)
            has_failed = jfrc_start_file("a.jfr") != JFRC_OK;
        else if (strcmp(*step, "load") == 0)
            has_failed = !(plugin = dlopen("./plugin.so", RTLD_NOW));
        else if (strcmp(*step, "work") == 0 || strcmp(*step, "record") == 0)
            ((void (*)(void))dlsym(plugin, *step))();
        else if (strcmp(*step, "exit-in-malloc") == 0)
            has_failed = !exit_in_malloc();
        else if (strcmp(*step, "end") == 0)
            pthread_exit(NULL);
        else if (strcmp(*step, "unload") == 0)
            has_failed = !plugin || dlclose(plugin) != 0;
        else if (strcmp(*step, "deploy") == 0)
            has_failed = rename("next.so", "plugin.so") != 0;
        else if (strcmp(*step, "rotate") == 0)
            has_failed = jfrc_rotate() != JFRC_OK;
        else if (strcmp(*step, "chdir") == 0)
            has_failed = chdir("/") != 0;
        else
            in_cxx();
    }
    return has_failed;
}
