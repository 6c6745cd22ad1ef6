#include "jfr/runtime/options.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "jfr/runtime/destination.h"
#include "os/log.h"
#include "os/time.h"

#define SECONDS(n) ((int64_t)JFRC_NS_PER_SECOND * (n))

struct word {
    const char *spelling;
    int64_t value;
};

/* A value is a whole number followed by one of `units`, or one of `words`, or else any text. */
struct form {
    const char *description;
    const struct word *units;
    const struct word *words;
};

/* clang-format off */
static const struct form text = {"a value", NULL, NULL};
static const struct form path = {"a path", NULL, NULL};
static const struct form settings = {"a path, or a name such as default or profile", NULL, NULL};
static const struct form count = {"a whole number", (const struct word[]){{"", 1}, {0}}, NULL};
static const struct form size = {"a size, such as 512k, 20m or 1g", (const struct word[]){
    {"", 1}, {"k", 1 << 10}, {"m", 1 << 20}, {"g", 1 << 30}, {0}}, NULL};
static const struct form duration = {"a time, such as 500ms, 30s, 10m, 2h or 1d", (const struct word[]){
    {"ns", 1}, {"us", 1000}, {"ms", 1000000}, {"s", SECONDS(1)}, {"m", SECONDS(60)}, {"h", SECONDS(3600)},
    {"d", SECONDS(86400)}, {0}}, (const struct word[]){{"0", 0}, {0}}};
static const struct form trigger = {"an event type and a time, such as jdk.GarbageCollection:200ms", NULL, NULL};
static const struct form flag = {"true or false", NULL, (const struct word[]){{"true", 1}, {"false", 0}, {0}}};
static const struct form level = {"trace, debug, info, warning, error or off", NULL, (const struct word[]){
    {"trace", JFRC_LOG_TRACE}, {"debug", JFRC_LOG_DEBUG}, {"info", JFRC_LOG_INFO}, {"warning", JFRC_LOG_WARNING},
    {"warn", JFRC_LOG_WARNING}, {"error", JFRC_LOG_ERROR}, {"off", JFRC_LOG_OFF}, {0}}};
static const struct form walker = {"fast, jvmti or verify", NULL, (const struct word[]){
    {"fast", JFRC_WALKER_FAST}, {"jvmti", JFRC_WALKER_JVMTI}, {"verify", JFRC_WALKER_VERIFY}, {0}}};
static const struct form allows_tsc = {"auto or monotonic", NULL, (const struct word[]){
    {"auto", 1}, {"monotonic", 0}, {0}}};
static const struct form is_hotspot = {"hotspot or own", NULL, (const struct word[]){{"hotspot", 1}, {"own", 0}, {0}}};
static const struct form blocks = {"drop or block", NULL, (const struct word[]){{"drop", 0}, {"block", 1}, {0}}};
static const struct form probe_group = {"alloc, method, monitor or all", NULL, (const struct word[]){
    {"alloc", 0x1}, {"method", 0x2}, {"monitor", 0x4}, {"all", 0x7}, {0}}};
/* clang-format on */

static const struct key {
    const char *name;
    enum jfrc_option_use use;
    const struct form *form;
    int since, until; /* JDK releases; 0 for no bound, and so no need of a JDK */
    const char *alias;
} keys[] = {
    {"start", JFRC_FOR_START, &flag, 0, 0, NULL},
    {"help", JFRC_FOR_LIBRARY, &flag, 8, 0, NULL},
    {"background", JFRC_FOR_LIBRARY, &flag, 11, 0, NULL},
    {"log", JFRC_FOR_LIBRARY, &level, 0, 0, NULL},
    {"stacks", JFRC_FOR_LIBRARY, &walker, 8, 0, NULL},
    {"clock", JFRC_FOR_LIBRARY, &allows_tsc, 0, 0, NULL},
    {"blackbox", JFRC_FOR_LIBRARY, &path, 0, 0, NULL},
    {"blackboxsize", JFRC_FOR_LIBRARY, &size, 0, 0, NULL},
    {"trigger", JFRC_FOR_LIBRARY, &trigger, 0, 0, NULL},
    {"triggerwindow", JFRC_FOR_LIBRARY, &duration, 0, 0, NULL},
    {"overflow", JFRC_FOR_LIBRARY, &blocks, 0, 0, NULL},
    {"cpu", JFRC_FOR_LIBRARY, &duration, 0, 0, NULL},
    {"wall", JFRC_FOR_LIBRARY, &duration, 0, 0, NULL},
    {"probes", JFRC_FOR_LIBRARY, &probe_group, 8, 0, NULL},
    {"probefilter", JFRC_FOR_LIBRARY, &text, 8, 0, NULL},
    {"jvmtitrace", JFRC_FOR_LIBRARY, &text, 8, 0, NULL},
    {"vmevents", JFRC_FOR_LIBRARY, &is_hotspot, 8, 0, NULL},
    {"secrets", JFRC_FOR_LIBRARY, &text, 8, 0, NULL},

    {"name", JFRC_FOR_START, &text, 8, 0, NULL},
    {"settings", JFRC_FOR_START, &settings, 8, 0, NULL},
    {"filename", JFRC_FOR_START, &path, 0, 0, NULL},
    {"disk", JFRC_FOR_START, &flag, 0, 0, NULL},
    {"delay", JFRC_FOR_START, &duration, 0, 0, NULL},
    {"duration", JFRC_FOR_START, &duration, 0, 0, NULL},
    {"maxage", JFRC_FOR_START, &duration, 0, 0, NULL},
    {"maxsize", JFRC_FOR_START, &size, 0, 0, NULL},
    {"dumponexit", JFRC_FOR_START, &flag, 8, 0, NULL},
    {"path-to-gc-roots", JFRC_FOR_START, &flag, 8, 0, NULL},
    {"flush-interval", JFRC_FOR_START, &duration, 17, 0, NULL},
    {"report-on-exit", JFRC_FOR_START, &text, 25, 0, NULL},

    /* The options of the JDK's own .jfc files. */
    {"gc", JFRC_FOR_START, &text, 17, 0, NULL},
    {"allocation-profiling", JFRC_FOR_START, &text, 17, 0, NULL},
    {"compiler", JFRC_FOR_START, &text, 17, 0, NULL},
    {"method-profiling", JFRC_FOR_START, &text, 17, 0, NULL},
    {"thread-dump", JFRC_FOR_START, &text, 17, 0, NULL},
    {"exceptions", JFRC_FOR_START, &text, 17, 0, NULL},
    {"memory-leaks", JFRC_FOR_START, &text, 17, 0, NULL},
    {"locking-threshold", JFRC_FOR_START, &text, 17, 0, NULL},
    {"file-threshold", JFRC_FOR_START, &text, 17, 0, NULL},
    {"socket-threshold", JFRC_FOR_START, &text, 17, 0, NULL},
    {"class-loading", JFRC_FOR_START, &text, 17, 0, NULL},
    {"method-timing", JFRC_FOR_START, &text, 25, 0, NULL},
    {"method-trace", JFRC_FOR_START, &text, 25, 0, NULL},

    {"repository", JFRC_FOR_CONFIGURE, &path, 0, 0, "repositorypath"},
    {"dumppath", JFRC_FOR_CONFIGURE, &path, 8, 0, NULL},
    {"stackdepth", JFRC_FOR_CONFIGURE, &count, 8, 0, NULL},
    {"numglobalbuffers", JFRC_FOR_CONFIGURE, &count, 0, 0, "globalbuffercount"},
    {"globalbuffersize", JFRC_FOR_CONFIGURE, &size, 0, 0, NULL},
    {"threadbuffersize", JFRC_FOR_CONFIGURE, &size, 0, 0, "thread_buffer_size"},
    {"memorysize", JFRC_FOR_CONFIGURE, &size, 0, 0, NULL},
    {"maxchunksize", JFRC_FOR_CONFIGURE, &size, 0, 0, NULL},
    {"samplethreads", JFRC_FOR_CONFIGURE, &flag, 8, 17, NULL},
    {"preserve-repository", JFRC_FOR_CONFIGURE, &flag, 21, 0, NULL},
    {"retransform", JFRC_FOR_NOTHING, &flag, 0, 0, NULL},
    {"old-object-queue-size", JFRC_FOR_LIBRARY, &count, 0, 0, NULL},
};

/* Any key like jdk.FileRead#threshold. */
static const struct key event_setting = {NULL, JFRC_FOR_START, &text, 17, 0, NULL};

static const struct key *find_key(const char *name)
{
    for (const struct key *key = keys; key < keys + sizeof keys / sizeof keys[0]; key++) {
        if (strcmp(name, key->name) == 0 || (key->alias && strcmp(name, key->alias) == 0))
            return key;
    }
    return strchr(name, '#') ? &event_setting : NULL;
}

static const struct word *find_word(const struct word *words, const char *spelling)
{
    for (; words && words->spelling; words++) {
        if (strcasecmp(words->spelling, spelling) == 0)
            return words;
    }
    return NULL;
}

static bool read_value(const struct form *form, const char *value, int64_t *number)
{
    const char *colon = strrchr(value, ':');
    if (form == &trigger)
        return colon && colon > value && colon - value < JFRC_TRIGGER_TYPE_BYTES &&
               strcspn(value, " :*?") == (size_t)(colon - value) && read_value(&duration, colon + 1, number);
    const struct word *word = find_word(form->words, value);
    if (word)
        *number = word->value;
    if (word || !form->units)
        return word || (!form->words && *value);
    char *unit;
    errno = 0;
    long long digits = strtoll(value, &unit, 10);
    word = find_word(form->units, unit);
    return unit != value && errno == 0 && digits >= 0 && word &&
           !__builtin_mul_overflow(digits, word->value, number);
}

bool jfrc_options_read_time(const char *value, int64_t *ns)
{
    return read_value(&duration, value, ns);
}

bool jfrc_options_read_flag(const char *value, int64_t *is_set)
{
    return read_value(&flag, value, is_set);
}

static bool exists_on(const struct key *key, int jdk_feature)
{
    return jdk_feature == JFRC_ANY_JDK ||
           (jdk_feature >= key->since && (!key->until || jdk_feature <= key->until));
}

void jfrc_options_print(FILE *out, int jdk_feature)
{
    static const char *const headings[] = {
        [JFRC_FOR_LIBRARY] = "Of jfrcore itself",
        [JFRC_FOR_START] = "Of the recording that 'start' starts, as for jcmd JFR.start",
        [JFRC_FOR_CONFIGURE] = "Of the recorder, as for -XX:FlightRecorderOptions",
    };
    fprintf(out, "jfrcore " JFRC_VERSION " on JDK %d: -agentpath:libjfrcore.so=KEY[=VALUE],...\n",
            jdk_feature);
    for (size_t use = 0; use < sizeof headings / sizeof headings[0]; use++) {
        fprintf(out, "\n%s:\n", headings[use]);
        for (const struct key *key = keys; key < keys + sizeof keys / sizeof keys[0]; key++) {
            if (key->use == use && exists_on(key, jdk_feature))
                fprintf(out, "  %-22s %s\n", key->name, key->form->description);
        }
        if (event_setting.use == use && exists_on(&event_setting, jdk_feature))
            fprintf(out, "  %-22s %s\n", "TYPE#SETTING", "a value, as in jdk.FileRead#threshold=1ms");
    }
    fputs("\nA key that takes true or false may stand alone. docs/agent.md says what each does.\n", out);
    fflush(out);
}

static bool add(struct jfrc_options *options, const char *name, const char *value, int jdk_feature,
                unsigned uses)
{
    const struct key *key = find_key(name);
    if (!key || !(uses & 1U << key->use)) {
        jfrc_log(JFRC_LOG_ERROR, "unknown option '%s'", name);
        return false;
    }
    if (!exists_on(key, jdk_feature)) {
        if (jdk_feature)
            jfrc_log(JFRC_LOG_ERROR, "JDK %d does not have the option '%s'", jdk_feature, name);
        else
            jfrc_log(JFRC_LOG_ERROR, "the option '%s' needs a Java front end", name);
        return false;
    }
    struct jfrc_option option = {.key = key->name ? key->name : name, .use = key->use};
    option.names_a_file = key->form == &path || key->form == &settings;
    option.text = value ? value : key->form == &flag ? "true" : "";
    if (!read_value(key->form, option.text, &option.number)) {
        jfrc_log(JFRC_LOG_ERROR, "the option '%s' needs %s, not '%s'", name, key->form->description,
                 option.text);
        return false;
    }
    options->items[options->count++] = option;
    return true;
}

/* Cuts the value at `*at` out of the text, and moves past its comma. NULL if its quotes are wrong. */
static char *cut_value(char **at)
{
    char *value = *at;
    if (*value != '"')
        return strsep(at, ",");
    char *end = strchr(++value, '"');
    if (!end || (end[1] != ',' && end[1] != '\0'))
        return NULL;
    *at = end[1] ? end + 2 : NULL;
    *end = '\0';
    return value;
}

bool jfrc_options_parse(const char *list, int jdk_feature, unsigned uses, struct jfrc_options *options)
{
    *options = (struct jfrc_options){.storage = strdup(list ? list : "")};
    if (options->storage)
        options->items = calloc(strlen(options->storage) / 2 + 1, sizeof *options->items);
    if (!options->items)
        return false;

    for (char *at = options->storage; at;) {
        char *name = at, *value = NULL;
        at += strcspn(at, "=,");
        char separator = *at;
        *at = '\0';
        at = separator ? at + 1 : NULL;
        if (separator == '=' && !(value = cut_value(&at))) {
            jfrc_log(JFRC_LOG_ERROR, "the quotes in the option '%s' must enclose its whole value", name);
            return false;
        }
        if ((*name || value) && !add(options, name, value, jdk_feature, uses))
            return false;
    }
    const struct jfrc_option *file = jfrc_options_find(options, "filename");
    if (file) /* only JDK 25's front end would do this itself */
        options->items[file - options->items].text = options->file_name = jfrc_destination_expand(file->text);
    return !file || file->text;
}

bool jfrc_options_add_trigger(struct jfrc_triggers *triggers, const char *value)
{
    int64_t ns = 0;
    if (!read_value(&trigger, value, &ns))
        jfrc_log(JFRC_LOG_ERROR, "a trigger needs %s, not '%s'", trigger.description, value);
    else if (triggers->count == JFRC_MAX_TRIGGERS)
        jfrc_log(JFRC_LOG_ERROR, "there may be at most %d triggers", JFRC_MAX_TRIGGERS);
    else {
        struct jfrc_trigger *added = &triggers->items[triggers->count++];
        snprintf(added->type, sizeof added->type, "%.*s", (int)strcspn(value, ":"), value);
        added->duration_ns = (uint64_t)ns;
        return true;
    }
    return false;
}

void jfrc_options_free(struct jfrc_options *options)
{
    free(options->items);
    free(options->storage);
    free(options->file_name);
    *options = (struct jfrc_options){0};
}

const struct jfrc_option *jfrc_options_find(const struct jfrc_options *options, const char *key)
{
    for (size_t i = options->count; i-- > 0;) {
        if (strcmp(options->items[i].key, key) == 0)
            return &options->items[i];
    }
    return NULL;
}

int64_t jfrc_options_number(const struct jfrc_options *options, const char *key)
{
    const struct jfrc_option *option = jfrc_options_find(options, key);
    return option ? option->number : 0;
}

bool jfrc_options_any(const struct jfrc_options *options, enum jfrc_option_use use)
{
    for (size_t i = 0; i < options->count; i++) {
        if (options->items[i].use == use)
            return true;
    }
    return false;
}
