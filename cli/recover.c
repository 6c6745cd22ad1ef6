/* jfrc recover: a standard recording from a black box, or from unfinished chunks. */
#include <signal.h>

#include "command.h"
#include "jfrcore_recover.h"
#include "support/output.h"

static enum jfrc_status write_out(void *has_losses, const void *data, size_t size)
{
    (void)has_losses;
    output_write(data, size);
    return JFRC_OK;
}

static void tell(void *has_losses, enum jfrc_recovery_note note, const char *path, const char *text)
{
    message("%s%s: %s", note == JFRC_RECOVERY_RUNNING ? "warning: " : "", path, text);
    *(bool *)has_losses |= note == JFRC_RECOVERY_LOSS;
}

static void on_bus_error(int number)
{
    (void)number;
    die_with("an input was cut short while it was being read"); /* NOLINT(bugprone-signal-handler) */
}

static int run(int argc, char **argv)
{
    bool has_losses = false;
    struct jfrc_recover_opts opts = {
        .struct_size = sizeof opts, .write = write_out, .note = tell, .context = &has_losses};
    for (int option; (option = next_option(argc, argv)) != -1;) {
        if (option == 'p')
            opts.pid = option_number("--pid", UINT32_MAX);
        else if (option == 'r')
            option_text("--repository", &opts.repository);
        else
            option_text("-o", &opts.output_path);
    }
    if (argc - optind != 1)
        usage_error("give one directory or file to recover");
    if (!opts.output_path)
        usage_error("no output is given with -o");

    output_open(opts.output_path, true);
    signal(SIGBUS, on_bus_error);
    enum jfrc_status status = jfrc_recover(argv[optind], &opts);
    if (status == JFRC_ERROR_FORMAT)
        die("%s has nothing to recover%s", argv[optind], opts.pid ? " of that process" : "");
    if (status)
        die("cannot recover %s: %s", argv[optind], jfrc_status_text(status));
    return output_close(has_losses ? STATUS_INCOMPLETE : STATUS_OK);
}

const struct command recover_command = {
    .name = "recover",
    .purpose = "Make a recording of what a dead process left behind",
    .arguments = "[--pid PID] [--repository DIR] DIR_OR_FILE -o OUT.jfr",
    .details = "  -o, --output OUT  the file to write, or - for standard output\n"
               "  --pid PID         of the black boxes in a directory, only this process's\n"
               "  --repository DIR  where a black box's chunks are, if they have been moved\n"
               "\n"
               "The input is a black box or a directory of them, or else a repository or a file with\n"
               "unfinished chunks, from any recorder. It is never changed. The exit status is 3 if a\n"
               "part of it could not be used.\n"
               "\n"
               "Examples:\n"
               "  jfrc recover /dev/shm/boxes -o last.jfr\n"
               "  jfrc recover /tmp/2026_01_31_09_15_00_4242 -o hotspot.jfr\n",
    .short_options = ":ho:",
    .options =
        (const struct option[]){
            {"output", required_argument, NULL, 'o'},
            {"pid", required_argument, NULL, 'p'},
            {"repository", required_argument, NULL, 'r'},
            {"help", no_argument, NULL, 'h'},
            {0},
        },
    .run = run,
};
