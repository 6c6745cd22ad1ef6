/* jfrc boxes: the lives in a folder of black boxes, and the windows that triggers have saved. */
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <time.h>

#include "command.h"
#include "jfrcore_recover.h"
#include "render/amounts.h"
#include "render/times.h"
#include "support/escape.h"
#include "support/output.h"

enum {
    SECOND_NS = 1000000000
};

static const char *const states[] = {
    [JFRC_LIFE_ENDED] = "ended",     [JFRC_LIFE_RUNNING] = "running", [JFRC_LIFE_EXITED] = "exited",
    [JFRC_LIFE_CRASHED] = "crashed", [JFRC_LIFE_KILLED] = "killed",
};

static const char *const contents[] = {
    [JFRC_CONTENT_NONE] = "none",     [JFRC_CONTENT_BOX] = "box",         [JFRC_CONTENT_PACKED] = "packed",
    [JFRC_CONTENT_WINDOW] = "window", [JFRC_CONTENT_REMOVED] = "removed",
};

struct listing {
    bool is_json;
    struct buffer out;
    struct table table;
    size_t count;
    bool is_incomplete;
};

static struct jfrc_time time_of(int64_t ns)
{
    return (struct jfrc_time){ns / SECOND_NS, (int32_t)((uint64_t)ns % SECOND_NS)};
}

static void put_signal(struct buffer *out, int number)
{
    static const char *const names[NSIG] = {
        [SIGSEGV] = "SEGV", [SIGBUS] = "BUS",   [SIGFPE] = "FPE", [SIGILL] = "ILL",
        [SIGABRT] = "ABRT", [SIGTRAP] = "TRAP", [SIGSYS] = "SYS"};
    if (number > 0 && number < NSIG && names[number])
        put_format(out, "SIG%s", names[number]);
    else
        put_format(out, "signal %d", number);
}

static void put_json_member(struct buffer *out, const char *name, const char *text)
{
    put_format(out, ", \"%s\": ", name);
    put_json_text(out, text);
}

static void put_json_time(struct buffer *out, const char *name, int64_t ns)
{
    struct buffer text = {0};
    put_iso_instant(&text, time_of(ns), 0);
    put_json_member(out, name, ns > 0 ? buffer_text(&text) : NULL);
    buffer_free(&text);
}

static void put_json(struct buffer *out, const struct jfrc_life *life)
{
    struct buffer text = {0};
    put(out, "  {\"file\": ");
    put_json_text(out, life->path);
    put_json_member(out, "content", contents[life->content]);
    put_json_member(out, "state", life->trigger_type ? "triggered" : states[life->state]);
    put_signal(&text, life->signal);
    put_json_member(out, "signal", life->signal ? buffer_text(&text) : NULL);
    put_json_time(out, "start", life->start_ns);
    put_json_time(out, "lastEvent", life->last_event_ns);
    put_json_member(out, "host", life->host);
    put_format(out, ", \"pid\": %" PRIu32 ", \"bytes\": %" PRIu64, life->pid, life->size_bytes);
    put_json_member(out, "command", life->command);
    put_json_member(out, "missing", life->loss);
    put(out, life->trigger_type ? ", \"trigger\": {\"type\": " : ", \"trigger\": null}");
    if (life->trigger_type) {
        put_json_text(out, life->trigger_type);
        put_format(out, ", \"nanoseconds\": %" PRId64, life->trigger_duration_ns);
        put_json_time(out, "end", life->trigger_end_ns);
        put(out, "}}");
    }
    buffer_free(&text);
}

static void put_time_cell(struct table *table, int64_t ns)
{
    char text[32] = "-";
    struct tm calendar;
    if (ns > 0 && localtime_r(&(time_t){ns / SECOND_NS}, &calendar))
        strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S", &calendar);
    table_put_text(table, text);
}

static void put_name_cell(struct table *table, const char *name)
{
    put_name(&table->cells, name ? name : "-");
    table_end_cell(table);
}

static void put_row(struct table *table, const struct jfrc_life *life)
{
    put_time_cell(table, life->start_ns);
    put_time_cell(table, life->last_event_ns);
    put(&table->cells, life->trigger_type ? "triggered (" : states[life->state]);
    if (life->trigger_type) {
        put_name(&table->cells, life->trigger_type);
        put(&table->cells, ", ");
        put_amount(&table->cells, life->trigger_duration_ns, DIMENSION_TIME);
    } else if (life->signal) {
        put(&table->cells, " (");
        put_signal(&table->cells, life->signal);
    }
    put(&table->cells, life->trigger_type || life->signal ? ")" : "");
    table_end_cell(table);
    put_name_cell(table, life->host);
    put_format(&table->cells, "%" PRIu32, life->pid);
    table_end_cell(table);
    bool has_file = life->content != JFRC_CONTENT_NONE && life->content != JFRC_CONTENT_REMOVED;
    if (has_file)
        table_put_amount(table, life->size_bytes, DIMENSION_BYTES);
    else
        table_put_text(table, life->content == JFRC_CONTENT_REMOVED ? "removed" : "-");
    put_name_cell(table, has_file ? strrchr(life->path, '/') + 1 : NULL);
    put_name_cell(table, life->command);
}

static void add(void *context, const struct jfrc_life *life)
{
    struct listing *listing = context;
    if (life->content == JFRC_CONTENT_UNREADABLE) {
        message("%s is another user's, damaged, or of a later version", life->path);
        listing->is_incomplete = true;
    } else if (listing->is_json) {
        put(&listing->out, listing->count++ ? ",\n" : "\n");
        put_json(&listing->out, life);
    } else {
        listing->count++;
        put_row(&listing->table, life);
        if (life->loss)
            message("warning: %s: %s", life->path, life->loss);
    }
}

static int run(int argc, char **argv)
{
    static const char *const headings[] = {"START", "LAST EVENT", "STATE", "HOST",
                                           "PID",   "SIZE",       "FILE",  "COMMAND"};
    struct listing listing = {.table.column_count = sizeof headings / sizeof *headings};
    while (next_option(argc, argv) != -1)
        listing.is_json = true;
    if (argc - optind != 1)
        usage_error("give one directory of black boxes");
    for (size_t i = 0; i < listing.table.column_count && !listing.is_json; i++)
        table_put_text(&listing.table, headings[i]);
    put(&listing.out, listing.is_json ? "[" : "");
    enum jfrc_status status = jfrc_list_lives(argv[optind], add, &listing);
    if (status)
        die("cannot read %s: %s", argv[optind],
            status == JFRC_ERROR_IO ? strerror(errno) : jfrc_status_text(status));
    if (listing.is_json)
        put(&listing.out, listing.count ? "\n]\n" : "]\n");
    else
        table_finish(&listing.table, &listing.out);
    output_flush(&listing.out);
    buffer_free(&listing.out);
    return listing.is_incomplete ? STATUS_INCOMPLETE : STATUS_OK;
}

const struct command boxes_command = {
    .name = "boxes",
    .purpose = "List the lives in a folder of black boxes",
    .arguments = "[--json] DIR",
    .details = "  --json  an array, with times in UTC\n"
               "\n"
               "Each run of a process is running, exited, crashed or killed. The windows that its\n"
               "triggers have saved follow it. 'jfrc recover' takes the folder, or any FILE of it.\n"
               "\n"
               "Examples:\n"
               "  jfrc boxes /var/boxes\n"
               "  jfrc boxes --json /var/boxes\n",
    .short_options = ":h",
    .options =
        (const struct option[]){
            {"json", no_argument, NULL, 'j'},
            {"help", no_argument, NULL, 'h'},
            {0},
        },
    .run = run,
};
