#include "attach/request.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "attach/error.h"
#include "jfr/format/bytes.h"
#include "jvm_dtrace.h"

enum {
    MAX_FILTER_BYTES = 4096
};

static const struct {
    const char *name;
    unsigned groups;
} probe_types[] = {
    {JVM_DTPROBE_METHOD_ENTRY, JFRC_PROBES_METHOD},
    {JVM_DTPROBE_METHOD_RETURN, JFRC_PROBES_METHOD},
    {JVM_DTPROBE_MONITOR_ENTER, JFRC_PROBES_MONITOR},
    {JVM_DTPROBE_MONITOR_ENTERED, JFRC_PROBES_MONITOR},
    {JVM_DTPROBE_MONITOR_EXIT, JFRC_PROBES_MONITOR},
    {JVM_DTPROBE_MONITOR_WAIT, JFRC_PROBES_MONITOR},
    {JVM_DTPROBE_MONITOR_WAITED, JFRC_PROBES_MONITOR},
    {JVM_DTPROBE_MONITOR_NOTIFY, JFRC_PROBES_MONITOR},
    {JVM_DTPROBE_MONITOR_NOTIFYALL, JFRC_PROBES_MONITOR},
    {JVM_DTPROBE_OBJECT_ALLOC, JFRC_PROBES_ALLOC},
    {JVM_DTPROBE_ALL, JFRC_PROBES_ALL},
    {NULL, 0},
};

bool jfrc_request_read_types(size_t count, const char *const *types, unsigned *groups)
{
    *groups = 0;
    for (size_t i = 0; i < count; i++) {
        size_t known = 0;
        while (probe_types[known].name && strcmp(types[i], probe_types[known].name) != 0)
            known++;
        if (!probe_types[known].name)
            return jfrc_attach_fail("unknown probe type '%s'", types[i]);
        *groups |= probe_types[known].groups;
    }
    return true;
}

bool jfrc_request_check_filter(const char *filter)
{
    size_t length = strlen(filter);
    if (length > MAX_FILTER_BYTES)
        return jfrc_attach_fail("the class filter is longer than %d bytes", MAX_FILTER_BYTES);
    if (length == 0 || filter[0] == ',' || filter[length - 1] == ',' || strstr(filter, ",,") ||
        strpbrk(filter, " \t\n;:(["))
        return jfrc_attach_fail("the class filter needs class names with * and ?, and commas between them, "
                                "not '%s'",
                                filter);
    return true;
}

#define DCMD(name) "jdk/jfr/internal/dcmd/DCmd" name

static const struct jfrc_recording_command commands[] = {
    {"start", DCMD("Start"), NULL},
    {"dump", DCMD("Dump"),
     (const char *const[]){"name", "filename", "maxage", "maxsize", "begin", "end", "path-to-gc-roots",
                           NULL}},
    {"stop", DCMD("Stop"), (const char *const[]){"name", "filename", NULL}},
    {"check", DCMD("Check"), (const char *const[]){"name", "verbose", NULL}},
};

const struct jfrc_recording_command *jfrc_request_find_command(const char *name)
{
    for (size_t i = 0; i < sizeof commands / sizeof commands[0]; i++) {
        if (strcmp(name, commands[i].name) == 0)
            return &commands[i];
    }
    jfrc_attach_set_error("unknown command '%s': there are start, dump, stop, check and probes", name);
    return NULL;
}

static const char *find_key(const char *const *keys, const char *argument)
{
    size_t length = strcspn(argument, "=");
    while (*keys && (strlen(*keys) != length || memcmp(*keys, argument, length) != 0))
        keys++;
    return *keys;
}

/* These are no options of the agent, so its parser does not know them. */
static const char *find_extra_key(const struct jfrc_recording_command *command, const char *argument)
{
    return command->keys ? find_key((const char *const[]){"begin", "end", "verbose", NULL}, argument) : NULL;
}

static bool add_extra(struct jfrc_options *options, const char *key, const char *argument)
{
    const char *equals = strchr(argument, '=');
    bool is_flag = strcmp(key, "verbose") == 0;
    struct jfrc_option option = {.key = key, .use = JFRC_FOR_START};
    option.text = equals ? equals + 1 : is_flag ? "true" : "";
    option.number = strcasecmp(option.text, "true") == 0;
    if (is_flag ? !option.number && strcasecmp(option.text, "false") != 0 : !option.text[0])
        return jfrc_attach_fail("the option '%s' needs %s, not '%s'", key,
                                is_flag ? "true or false" : "a time", option.text);
    struct jfrc_option *items = realloc(options->items, (options->count + 1) * sizeof *items);
    if (!items)
        return jfrc_attach_fail("out of memory");
    options->items = items;
    items[options->count++] = option;
    return true;
}

/* As the agent's options are written. */
static bool put_argument(struct jfrc_bytes *list, const struct jfrc_recording_command *command,
                         const char *argument)
{
    size_t key_length = strcspn(argument, "=");
    if (strchr(argument, '"'))
        return jfrc_attach_fail("an option cannot have a double quote, as in '%s'", argument);
    if (command->keys ? !find_key(command->keys, argument) : !key_length || memchr(argument, ',', key_length))
        return jfrc_attach_fail("%s has no option '%.*s'", command->name, (int)key_length, argument);
    if (find_extra_key(command, argument))
        return true;
    jfrc_bytes_put(list, argument, key_length);
    if (argument[key_length]) {
        jfrc_bytes_put(list, "=\"", 2);
        jfrc_bytes_put(list, argument + key_length + 1, strlen(argument + key_length + 1));
        jfrc_bytes_put_byte(list, '"');
    }
    jfrc_bytes_put_byte(list, ',');
    return true;
}

bool jfrc_request_read_options(const struct jfrc_recording_command *command, size_t count,
                               const char *const *arguments, int jdk_feature, struct jfrc_options *options)
{
    *options = (struct jfrc_options){0};
    struct jfrc_bytes list = {0};
    bool is_valid = true;
    for (size_t i = 0; i < count && is_valid; i++)
        is_valid = put_argument(&list, command, arguments[i]);
    jfrc_bytes_put_byte(&list, 0);
    if (is_valid && (list.failed || !jfrc_options_parse((const char *)list.data, jdk_feature, ~0U, options)))
        is_valid = jfrc_attach_fail("%s was given a wrong option", command->name);
    jfrc_bytes_free(&list);

    for (size_t i = 0; i < count && is_valid; i++) {
        const char *key = find_extra_key(command, arguments[i]);
        is_valid = !key || add_extra(options, key, arguments[i]);
    }
    if (is_valid && strcmp(command->name, "stop") == 0 && !jfrc_options_find(options, "name"))
        return jfrc_attach_fail("stop needs name=NAME, which may be the recording's number");
    return is_valid;
}
