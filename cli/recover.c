/* jfrc recover: a standard recording from a black box, or from unfinished chunks. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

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

/* Says whether there was anything to write. */
static bool write_file(const char *input, const struct jfrc_recover_opts *opts)
{
    output_open(opts->output_path, true);
    enum jfrc_status status = jfrc_recover(input, opts);
    if (status && status != JFRC_ERROR_FORMAT)
        die("cannot recover %s: %s", input, jfrc_status_text(status));
    output_close(status ? STATUS_FAILED : STATUS_OK);
    return !status;
}

struct splitting {
    struct jfrc_recover_opts opts;
    const char *folder;
    size_t file_count, removed_count;
};

/* Names begin with the start in UTC, so that they sort by time. */
static void write_life(void *context, const struct jfrc_life *life)
{
    struct splitting *splitting = context;
    if ((splitting->opts.pid && splitting->opts.pid != life->pid &&
         life->content != JFRC_CONTENT_UNREADABLE) ||
        (life->content == JFRC_CONTENT_NONE && !life->loss))
        return;
    if (life->content == JFRC_CONTENT_REMOVED) {
        splitting->removed_count++;
        return;
    }
    char start[32] = "";
    struct tm calendar;
    if (gmtime_r(&(time_t){life->start_ns / 1000000000}, &calendar))
        strftime(start, sizeof start, "%Y%m%dT%H%M%S", &calendar);
    const char *name = strrchr(life->path, '/') + 1;
    size_t length = has_ending(name, ".jfr.zst") ? strlen(name) - strlen(".jfr.zst")
                                                 : (size_t)(strrchr(name, '.') - name);
    struct buffer path = {0};
    put_format(&path, "%s%s%s.%03dZ-%.*s.jfr", splitting->folder,
               has_ending(splitting->folder, "/") ? "" : "/", start,
               (int)((uint64_t)life->start_ns / 1000000 % 1000), (int)length, name);
    splitting->opts.output_path = buffer_text(&path);
    splitting->file_count += write_file(life->path, &splitting->opts);
    buffer_free(&path);
}

static bool write_folder(const char *input, const struct jfrc_recover_opts *opts)
{
    struct splitting splitting = {.opts = *opts, .folder = opts->output_path};
    if (mkdir(splitting.folder, 0777) != 0 && errno != EEXIST)
        die("cannot make %s: %s", splitting.folder, strerror(errno));
    enum jfrc_status status = jfrc_list_lives(input, write_life, &splitting);
    if (status)
        die("cannot read %s: %s", input,
            status == JFRC_ERROR_IO ? strerror(errno) : jfrc_status_text(status));
    if (splitting.removed_count > 0) {
        message("%s: %zu %s removed, to keep the folder within its size", input, splitting.removed_count,
                splitting.removed_count == 1 ? "life was" : "lives were");
        *(bool *)opts->context = true;
    }
    return splitting.file_count > 0;
}

static bool is_folder(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && S_ISDIR(file.st_mode);
}

static int run(int argc, char **argv)
{
    bool has_losses = false;
    struct jfrc_recover_opts opts = {
        .struct_size = sizeof opts, .write = write_out, .note = tell, .context = &has_losses};
    for (int option; (option = next_option(argc, argv)) != -1;) {
        if (option == 'p')
            opts.pid = option_number("--pid", UINT32_MAX);
        else if (option == 'l')
            opts.latest = true;
        else if (option == 'r')
            option_text("--repository", &opts.repository);
        else
            option_text("-o", &opts.output_path);
    }
    if (argc - optind != 1)
        usage_error("give one directory or file to recover");
    if (!opts.output_path)
        usage_error("no output is given with -o");
    const char *input = argv[optind];
    bool splits = has_ending(opts.output_path, "/") || is_folder(opts.output_path);
    if (splits && (opts.latest || !is_folder(input)))
        usage_error(opts.latest ? "--latest writes one file, and -o names a folder"
                                : "-o names a folder, so the input must be a folder of black boxes");

    signal(SIGBUS, on_bus_error);
    if (!(splits ? write_folder : write_file)(input, &opts))
        die("%s has nothing to recover%s", input,
            opts.pid      ? " of that process"
            : opts.latest ? " of a process that has ended"
                          : "");
    return has_losses ? STATUS_INCOMPLETE : STATUS_OK;
}

const struct command recover_command = {
    .name = "recover",
    .purpose = "Make a recording of what a dead process left behind",
    .arguments = "[OPTION...] DIR_OR_FILE -o OUT.jfr|FOLDER/",
    .details = "  -o, --output OUT  the file to write, or - for standard output; or a folder, for a\n"
               "                    file of each life and of each window that a trigger has saved\n"
               "  --latest          of the lives in a directory, only the one that ended last\n"
               "  --pid PID         of the black boxes in a directory, only this process's\n"
               "  --repository DIR  where a black box's chunks are, if they have been moved\n"
               "\n"
               "The input is a black box or a directory of them, or else a repository or a file with\n"
               "unfinished chunks, from any recorder. It is never changed. The exit status is 3 if\n"
               "anything is missing.\n"
               "\n"
               "Examples:\n"
               "  jfrc recover /var/boxes --latest -o last.jfr\n"
               "  jfrc recover /var/boxes -o lives/\n"
               "  jfrc recover /tmp/2026_01_31_09_15_00_4242 -o hotspot.jfr\n",
    .short_options = ":ho:",
    .options =
        (const struct option[]){
            {"output", required_argument, NULL, 'o'},
            {"latest", no_argument, NULL, 'l'},
            {"pid", required_argument, NULL, 'p'},
            {"repository", required_argument, NULL, 'r'},
            {"help", no_argument, NULL, 'h'},
            {0},
        },
    .run = run,
};
