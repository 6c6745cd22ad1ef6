/* Picks the subcommand, and gives help. */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "command.h"
#include "support/output.h"
#include "symbols/source_frames.h"

static const struct command *const commands[] = {
    &record_command,  &summary_command, &metadata_command, &print_command, &hot_command,    &flame_command,
    &stats_command,   &diff_command,    &timeline_command, &cut_command,   &sql_command,    &view_command,
    &report_command,  &export_command,  &verify_command,   &pack_command,  &unpack_command, &boxes_command,
    &recover_command, &attach_command,  &probes_command,   NULL,
};

static const struct command *running;

static const char general_details[] =
    "A FILE is a recording, a repository folder, or - for standard input. It may be\n"
    "compressed with zstd, gzip, lz4, xz or bzip2, or be a zip, tar or tar.gz file.\n"
    "\n"
    "Exit status: 0 success, 1 failure, 2 wrong usage, 3 the input is cut short or\n"
    "damaged and what is whole was used, 4 verify found a key without a constant,\n"
    "5 diff found growth past --fail-over.\n"
    "\n"
    "Examples:\n"
    "  jfrc record -o app.jfr --settings profile -- java -jar app.jar\n"
    "  jfrc hot app.jfr\n"
    "  jfrc flame -o app.html app.jfr\n"
    "  jfrc print --jsonl --events GarbageCollection app.jfr\n"
    "\n"
    "'jfrc COMMAND --help' describes a command, and 'man jfrc' all of them.\n";

static int show_help(void)
{
    struct buffer help = {0};
    if (running) {
        put_format(&help, "Usage: jfrc %s %s\n\n%s.\n\n%s", running->name, running->arguments,
                   running->purpose, running->details + strspn(running->details, "\n"));
    } else {
        put(&help,
            "Usage: jfrc COMMAND [OPTION...] FILE...\n\nRecords and reads Java Flight Recorder files.\n\n");
        for (const struct command *const *command = commands; *command; command++)
            put_format(&help, "  %-10s%s\n", (*command)->name, (*command)->purpose);
        put_format(&help, "\n%s", general_details);
    }
    output_flush(&help);
    buffer_free(&help);
    return STATUS_OK;
}

void usage_error(const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    message("%s (see 'jfrc %s%s--help')", text, running ? running->name : "", running ? " " : "");
    exit(STATUS_USAGE);
}

int next_option(int argc, char **argv)
{
    int option = getopt_long(argc, argv, running->short_options, running->options, NULL);
    if (option == 'h')
        exit(show_help());
    if (option == ':')
        usage_error("%s needs a value", argv[optind - 1]);
    if (option == '?' && optopt && strncmp(argv[optind - 1], "--", 2) != 0)
        usage_error("unknown option -%c", optopt);
    if (option == '?')
        usage_error("unknown option %s", argv[optind - 1]);
    return option;
}

uint64_t option_number(const char *name, uint64_t most)
{
    char *end;
    errno = 0;
    uint64_t number = strtoull(optarg, &end, 10);
    if (!isdigit((unsigned char)optarg[0]) || *end || errno || number > most)
        usage_error("%s takes a number from 0 to %" PRIu64 ", not '%s'", name, most, optarg);
    return number;
}

int option_choice(const char *name, const char *const *choices)
{
    char list[128] = "";
    for (int i = 0; choices[i]; i++) {
        if (strcmp(optarg, choices[i]) == 0)
            return i;
        size_t used = strlen(list);
        snprintf(list + used, sizeof list - used, "%s%s",
                 i == 0           ? ""
                 : choices[i + 1] ? ", "
                                  : " or ",
                 choices[i]);
    }
    usage_error("%s takes %s, not '%s'", name, list, optarg);
}

void option_text(const char *name, const char **text)
{
    if (*text)
        usage_error("%s is given twice", name);
    if (!optarg[0])
        usage_error("%s needs a value", name);
    *text = optarg;
}

void option_symbols(void)
{
    if (!source_frames_option(optarg))
        usage_error("--symbols takes a folder or 'off', not '%s'", optarg);
}

char **input_arguments(char **argv)
{
    if (!argv[optind] && isatty(STDIN_FILENO))
        usage_error("no file is given");
    return argv + optind;
}

static const struct command *find_command(const char *name)
{
    for (const struct command *const *command = commands; *command; command++) {
        if (strcmp((*command)->name, name) == 0)
            return *command;
    }
    usage_error("unknown command '%s'", name);
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "C.UTF-8"); /* for the names of archive members, and for "?" in patterns */
    if (argc < 2)
        usage_error("no command is given");
    if (strcmp(argv[1], "--version") == 0 || strcmp(argv[1], "version") == 0) {
        static const char version[] = "jfrc " JFRC_VERSION "\n";
        output_write(version, strlen(version));
        return STATUS_OK;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 || strcmp(argv[1], "help") == 0) {
        running = argc > 2 ? find_command(argv[2]) : NULL;
        return show_help();
    }
    running = find_command(argv[1]);
    return running->run(argc - 1, argv + 1);
}
