/* jfrc record: becomes the command, so that its signals, terminal and exit status need no passing on. */
#include <errno.h>
#include <inttypes.h>
#include <jvm_dtrace.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

#include "command.h"
#include "record/native.h"
#include "record/paths.h"
#include "select/literals.h"
#include "support/buffer.h"

enum {
    STATUS_CANNOT_RUN = 126, /* as in a shell */
    STATUS_NOT_FOUND = 127,
};

static void put_library_path(struct buffer *out)
{
    char *library = jfrc_attach_find_library();
    if (!library)
        die("%s", jvm_get_last_error());
    if (strchr(library, '='))
        die("a JVM cannot load an agent from %s, since its path has a '='", library);
    put(out, library);
    free(library);
}

static void put_agent_value(struct buffer *out, const char *key, const char *value)
{
    if (strchr(value, '"'))
        die("the agent cannot be given %s, since it has a double quote", value);
    const char *quote = strchr(value, ',') ? "\"" : "";
    put_format(out, ",%s=%s%s%s", key, quote, value, quote);
}

/* A script may change its folder before it starts the JVM. */
static void put_agent_path(struct buffer *out, const char *key, const char *path, unsigned uses)
{
    char *whole = absolute_path(path, uses | PATH_IS_OPTION);
    put_agent_value(out, key, whole);
    free(whole);
}

static void put_agent_file(struct buffer *out, const char *path)
{
    char *followed = followed_path(path);
    if (followed)
        put_agent_path(out, "filename", followed, PATH_IS_PATTERN);
    else
        message("warning: no JVM gets a file, since %s leads to a pipe or has no name", path);
    free(followed);
}

static uint64_t interval_option(const char *option, const char *text, double least_ns)
{
    const double hour_ns = 3600e9;
    struct quantity given = {0};
    if (text && !(parse_quantity(text, &given) && given.dimension == DIMENSION_TIME &&
                  given.amount >= least_ns && given.amount <= hour_ns))
        usage_error("%s needs a time from %gms to 1h, such as 10ms, not '%s'", option, least_ns / 1e6, text);
    return (uint64_t)(given.amount + 0.5L);
}

/* The JVM splits this variable at spaces outside quotes, and has no escape character. */
static void add_tool_option(const char *option)
{
    struct buffer options = {0};
    const char *present = getenv("JAVA_TOOL_OPTIONS");
    put_format(&options, "%s%s'", present ? present : "", present ? " " : "");
    for (const char *at = option; *at; at++) {
        if (*at == '\'')
            put(&options, "'\"'\"'");
        else
            put_char(&options, *at);
    }
    put_char(&options, '\'');
    if (setenv("JAVA_TOOL_OPTIONS", buffer_text(&options), true) != 0)
        die("cannot set JAVA_TOOL_OPTIONS: %s", strerror(errno));
    buffer_free(&options);
}

static int run(int argc, char **argv)
{
    const char *path = NULL;
    const char *settings = NULL;
    const char *blackbox = NULL;
    const char *cpu = NULL;
    const char *wall = NULL;
    for (int option; (option = next_option(argc, argv)) != -1;) {
        if (option == 'o')
            option_text("-o", &path);
        else if (option == 's')
            option_text("--settings", &settings);
        else if (option == 'c')
            option_text("--cpu", &cpu);
        else if (option == 'w')
            option_text("--wall", &wall);
        else
            option_text("--blackbox", &blackbox);
    }
    char **command = argv + optind;
    if (!command[0])
        usage_error("no command is given");
    path = path ? path : "recording.jfr";
    if (blackbox && !blackbox[0])
        usage_error("--blackbox needs a directory");
    struct native_plan plan = {path, blackbox, interval_option("--cpu", cpu, 1e5),
                               interval_option("--wall", wall, 1e6)};
    check_writable(path);

    struct buffer agent = {0};
    put(&agent, "-agentpath:");
    put_library_path(&agent);
    put(&agent, "=start");
    put_agent_file(&agent, path);
    if (settings && strpbrk(settings, "./") && access(settings, F_OK) == 0)
        put_agent_path(&agent, "settings", settings, 0);
    else if (settings)
        put_agent_value(&agent, "settings", settings);
    if (blackbox)
        put_agent_path(&agent, "blackbox", blackbox, 0);
    if (cpu)
        put_format(&agent, ",cpu=%" PRIu64 "ns", plan.cpu_ns);
    if (wall)
        put_format(&agent, ",wall=%" PRIu64 "ns", plan.wall_ns);
    buffer_text(&agent);

    /* As an argument, the agent reaches only that JVM and not those it starts, and the JVM stays quiet. */
    const char *slash = strrchr(command[0], '/');
    if (strcmp(slash ? slash + 1 : command[0], "java") == 0) {
        command--; /* over an argument of our own, of which there is at least the word "record" */
        command[0] = command[1];
        command[1] = agent.data;
    } else {
        add_tool_option(agent.data);
        prepare_native(command[0], &plan);
    }
    execvp(command[0], command);
    int cause = errno;
    message("cannot run %s: %s", command[0], strerror(cause));
    buffer_free(&agent);
    return cause == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}

const struct command record_command = {
    .name = "record",
    .purpose = "Run a program, and record and profile it",
    .arguments = "[OPTION...] -- COMMAND [ARGUMENT...]",
    .details = "  -o, --output FILE  written when the program ends (default recording.jfr);\n"
               "                     %p stands for its process id and %t for the time\n"
               "  --cpu INTERVAL     sample by CPU time, with native frames (10ms if there is no JVM)\n"
               "  --wall INTERVAL    sample running and waiting threads alike\n"
               "  --settings NAME    for a JVM: default, profile, or a .jfc file\n"
               "  --blackbox DIR     keep a black box there, for 'jfrc recover' if it is killed\n"
               "\n"
               "The exit status and signals are the command's own. If COMMAND is not java itself,\n"
               "every JVM that it starts is recorded: put %p in FILE if there are several.\n"
               "Other child processes get files with their ids in the names.\n"
               "\n"
               "Examples:\n"
               "  jfrc record -o app.jfr --settings profile -- java -jar app.jar\n"
               "  jfrc record -o build-%p.jfr -- mvn test\n"
               "  jfrc record --cpu 10ms --wall 50ms -- ./service\n",
    .short_options = "+:ho:",
    .options =
        (const struct option[]){
            {"output", required_argument, NULL, 'o'},
            {"cpu", required_argument, NULL, 'c'},
            {"wall", required_argument, NULL, 'w'},
            {"settings", required_argument, NULL, 's'},
            {"blackbox", required_argument, NULL, 'b'},
            {"help", no_argument, NULL, 'h'},
            {0},
        },
    .run = run,
};
