/* jfrc probes: a client that holds a JVM's probes on for as long as it lives. */
#include <jvm_dtrace.h>
#include <signal.h>
#include <stdlib.h>

#include "attach.h"
#include "command.h"
#include "support/buffer.h"

enum {
    LOOK_AT_JVM_NS = 250 * 1000 * 1000
};

static void hold(pid_t pid, const char *filter, int count, const char **types)
{
    jvm_t *jvm = jvm_attach(pid);
    if (!jvm || jfrc_attach_set_probe_filter(jvm, filter) < 0 || jvm_enable_dtprobes(jvm, count, types) < 0)
        die("%s", jvm_get_last_error());

    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    sigprocmask(SIG_BLOCK, &endings, NULL);
    run_in_jvm(pid, "probes", 0, NULL);
    while (sigtimedwait(&endings, NULL, &(struct timespec){.tv_nsec = LOOK_AT_JVM_NS}) < 0) {
        if (jvm_enable_dtprobes(jvm, 0, NULL) < 0) {
            message("%s", jvm_get_last_error());
            break;
        }
    }
    sigprocmask(SIG_UNBLOCK, &endings, NULL); /* a second one need not wait for the JVM */
    if (jvm_detach(jvm) < 0)
        die("%s", jvm_get_last_error());
}

static const char *setting(const char *option, const char *on, const char *off)
{
    return option_choice(option, (const char *const[]){"on", "off", NULL}) == 0 ? on : off;
}

static int run(int argc, char **argv)
{
    const char *filter = NULL;
    const char **settings = allocated(calloc((size_t)argc, sizeof *settings));
    int setting_count = 0;
    for (int option; (option = next_option(argc, argv)) != -1;) {
        if (option == 'f')
            option_text("--filter", &filter);
        else if (option == 'e')
            settings[setting_count++] = setting("--extended", "extended=on", "extended=off");
        else if (option == 'm')
            settings[setting_count++] = setting("--monitor", "monitor=on", "monitor=off");
        else
            settings[setting_count++] = "detach-all";
    }
    pid_t pid = pid_argument(argv[optind]);
    int type_count = argc - optind - 1;
    if (type_count > 0 && setting_count > 0)
        usage_error("--extended, --monitor and --detach-all take no probe types");
    if (type_count == 0 && filter)
        usage_error("--filter needs a probe type");

    if (type_count > 0)
        hold(pid, filter, type_count, (const char **)(void *)(argv + optind + 1));
    else
        run_in_jvm(pid, "probes", setting_count, settings);
    free(settings);
    return STATUS_OK;
}

const struct command probes_command = {
    .name = "probes",
    .purpose = "Hold a running JVM's USDT probes on, for bpftrace, perf or gdb",
    .arguments = "[OPTION...] PID [TYPE...]",
    .details = "  --filter LIST      method probes only in these classes: full names, with commas\n"
               "                     between them; * and ? are wildcards\n"
               "  --extended on|off  keep all probes on without a client, or end that\n"
               "  --monitor on|off   the same for the monitor probes\n"
               "  --detach-all       drop every client\n"
               "\n"
               "A TYPE switches on its whole group, and '*' is all of them:\n"
               "  method   method-entry, method-return\n"
               "  monitor  monitor-contended-enter, monitor-contended-entered, monitor-contended-exit,\n"
               "           monitor-wait, monitor-waited, monitor-notify, monitor-notifyall\n"
               "  alloc    object-alloc\n"
               "\n"
               "It prints what is on, and with a TYPE stays until it is interrupted or the JVM ends.\n"
               "\n"
               "Examples:\n"
               "  jfrc probes 4711 monitor-contended-enter\n"
               "  jfrc probes --filter 'com.example.*' 4711 method-entry method-return\n",
    .short_options = ":h",
    .options =
        (const struct option[]){
            {"filter", required_argument, NULL, 'f'},
            {"extended", required_argument, NULL, 'e'},
            {"monitor", required_argument, NULL, 'm'},
            {"detach-all", no_argument, NULL, 'd'},
            {"help", no_argument, NULL, 'h'},
            {0},
        },
    .run = run,
};
