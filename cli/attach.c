/* jfrc attach: the recorder's commands, for a JVM that is already running. */
#include "attach.h"

#include <ctype.h>
#include <jvm_dtrace.h>
#include <limits.h>
#include <stdlib.h>

#include "command.h"
#include "support/escape.h"
#include "support/output.h"

pid_t pid_argument(const char *text)
{
    if (!text)
        usage_error("no process id is given");
    char *end;
    long number = strtol(text, &end, 10);
    if (!isdigit((unsigned char)text[0]) || *end || number < 1 || number > INT_MAX)
        usage_error("'%s' is not a process id", text);
    return (pid_t)number;
}

void run_in_jvm(pid_t pid, const char *command, int count, const char *const *arguments)
{
    char *text = jfrc_attach_command(pid, command, count, arguments);
    if (!text)
        die("%s", jvm_get_last_error());
    struct buffer out = {0};
    put_escaped(&out, ESCAPE_LINES, text, strlen(text));
    output_flush(&out);
    buffer_free(&out);
    free(text);
}

static int run(int argc, char **argv)
{
    next_option(argc, argv);
    pid_t pid = pid_argument(argv[optind]);
    optarg = argv[optind + 1];
    if (!optarg)
        usage_error("no command is given");
    option_choice("attach", (const char *const[]){"start", "dump", "stop", "check", NULL});
    run_in_jvm(pid, optarg, argc - optind - 2, (const char *const *)argv + optind + 2);
    return STATUS_OK;
}

const struct command attach_command = {
    .name = "attach",
    .purpose = "Record a JVM or a program that is already running",
    .arguments = "PID start|dump|stop|check [KEY=VALUE...]",
    .details = "  start  name, settings, filename, duration, maxage, maxsize, and the agent's other options\n"
               "  dump   name, filename, maxage, maxsize, begin, end, path-to-gc-roots\n"
               "  stop   name (needed; it may be the recording's number), filename\n"
               "  check  name, verbose\n"
               "\n"
               "The JVM writes the files: a path is as it sees it, from its own working folder.\n"
               "If HotSpot's recorder is already in use there, it gets the command.\n"
               "\n"
               "A program with no JVM must have called jfrc_listen(). Its start takes filename, disk,\n"
               "delay, duration, maxage, maxsize, cpu, wall, and TYPE#enabled, #threshold and\n"
               "#stackTrace, which also change a running recording. Its dump and stop take filename.\n"
               "\n"
               "Examples:\n"
               "  jfrc attach 4711 start name=slow settings=profile maxage=10m\n"
               "  jfrc attach 4711 dump name=slow filename=/tmp/slow.jfr\n",
    .short_options = ":h",
    .options = (const struct option[]){{"help", no_argument, NULL, 'h'}, {0}},
    .run = run,
};
