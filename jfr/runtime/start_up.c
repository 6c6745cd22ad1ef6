#include "jfr/runtime/start_up.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "jfr/blackbox/box.h"
#include "jfr/blackbox/crash.h"
#include "jfr/blackbox/keeper.h"
#include "jfr/recorder/recorder.h"
#include "jfr/runtime/process.h"
#include "jfr/runtime/session.h"
#include "jfr/runtime/tasks.h"
#include "jfr/trigger/triggers.h"
#include "os/clock.h"
#include "os/lock.h"
#include "os/log.h"
#include "os/thread.h"
#include "os/time.h"

struct pending {
    struct jfrc_options options;
    bool was_applied; /* to the recorder */
    struct pending *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct pending *pending;

static void free_list(struct pending *list)
{
    for (struct pending *next; list; list = next) {
        next = list->next;
        jfrc_options_free(&list->options);
        free(list);
    }
}

static struct pending *take_list(void)
{
    jfrc_lock(&lock);
    struct pending *list = pending;
    pending = NULL;
    jfrc_unlock(&lock);
    return list;
}

bool jfrc_start_up_pass_options(bool (*run)(const struct jfrc_options *options, void *context), void *context)
{
    struct pending *list = take_list();
    bool is_done = true;
    for (const struct pending *entry = list; entry; entry = entry->next)
        is_done &= run(&entry->options, context);
    free_list(list);
    return is_done;
}

enum jfrc_status jfrc_start_up_add_options(const char *text, int jdk_feature, unsigned uses,
                                           bool (*peek)(const struct jfrc_options *options))
{
    struct pending *entry = calloc(1, sizeof *entry);
    if (!entry)
        return JFRC_ERROR_MEMORY;
    if (!jfrc_options_parse(text, jdk_feature, uses, &entry->options) || (peek && !peek(&entry->options))) {
        free_list(entry);
        return JFRC_ERROR_ARGUMENT;
    }
    if (jfrc_options_number(&entry->options, "start"))
        jfrc_process_is_enabled = true;
    jfrc_lock(&lock);
    LL_APPEND(pending, entry);
    jfrc_unlock(&lock);
    return JFRC_OK;
}

void jfrc_start_up_begin(bool disabled)
{
    jfrc_process_is_disabled = disabled;
    bool allows_tsc = true;
    jfrc_lock(&lock);
    for (const struct pending *entry = pending; entry; entry = entry->next) {
        if (jfrc_options_find(&entry->options, "log"))
            jfrc_log_set_threshold((enum jfrc_log_level)jfrc_options_number(&entry->options, "log"));
        if (jfrc_options_find(&entry->options, "clock"))
            allows_tsc = jfrc_options_number(&entry->options, "clock");
    }
    jfrc_unlock(&lock);
    jfrc_clock_start(allows_tsc);
}

/* The last value that any of the lists gives. */
static const struct jfrc_option *find(const struct pending *list, const char *key)
{
    const struct jfrc_option *found = NULL;
    for (; list; list = list->next)
        found = jfrc_options_find(&list->options, key) ? jfrc_options_find(&list->options, key) : found;
    return found;
}

static uint64_t number(const struct pending *list, const char *key, uint64_t otherwise)
{
    return find(list, key) ? (uint64_t)find(list, key)->number : otherwise;
}

static const char *text(const struct pending *list, const char *key)
{
    return find(list, key) ? find(list, key)->text : NULL;
}

static bool add_triggers(struct jfrc_triggers *triggers, const struct jfrc_options *options)
{
    for (const struct jfrc_option *option = options->items; option < options->items + options->count;
         option++) {
        if (strcmp(option->key, "trigger") == 0 && !jfrc_options_add_trigger(triggers, option->text))
            return false;
    }
    return true;
}

static enum jfrc_status apply_box_options(const struct jfrc_process *process, const struct pending *list)
{
    const char *directory = find(list, "blackbox") ? text(list, "blackbox") : jfrc_box_directory();
    const struct jfrc_option *dependant =
        find(list, "trigger") ? find(list, "trigger") : find(list, "blackboxsize");
    if (!directory && dependant) {
        jfrc_log(JFRC_LOG_ERROR, "the option '%s' needs 'blackbox'", dependant->key);
        return JFRC_ERROR_ARGUMENT;
    }
    if (find(list, "triggerwindow") && !find(list, "trigger"))
        jfrc_log(JFRC_LOG_WARNING, "the option 'triggerwindow' has no effect without 'trigger'");
    enum jfrc_status status = find(list, "blackbox") || find(list, "blackboxsize")
                                  ? jfrc_process_open_box(process, directory, number(list, "blackboxsize", 0))
                                  : JFRC_OK;
    if (status == JFRC_ERROR_IO)
        jfrc_box_note_absence(directory);
    if (status || !find(list, "trigger"))
        return status;
    struct jfrc_triggers triggers = {
        .window_ns = number(list, "triggerwindow", JFRC_TRIGGER_WINDOW_MS * JFRC_NS_PER_MS)};
    for (; list; list = list->next) {
        if (!add_triggers(&triggers, &list->options))
            return JFRC_ERROR_ARGUMENT;
    }
    return jfrc_triggers_set(process->recorder, &triggers);
}

/* The options that must take effect before anything is recorded, whoever starts the recording. */
static enum jfrc_status apply_early_options(struct pending *list)
{
    const struct jfrc_process *process = jfrc_process();
    if (!process) {
        jfrc_log(JFRC_LOG_ERROR, "cannot create the recorder: out of memory or address space");
        return JFRC_ERROR_MEMORY;
    }
    while (list && list->was_applied)
        list = list->next;
    for (struct pending *entry = list; entry; entry = entry->next)
        entry->was_applied = true;
    if (find(list, "overflow"))
        jfrc_pool_set_blocking(process->pool, number(list, "overflow", false));
    if (find(list, "dumppath"))
        jfrc_crash_set_directory(text(list, "dumppath"));
    if (find(list, "blackbox") && find(list, "memorysize")) /* which is how much to reserve */
        jfrc_recorder_set_size(process->recorder, JFRC_SIZE_MEMORY_BYTES, number(list, "memorysize", 0));
    return apply_box_options(process, list);
}

enum jfrc_status jfrc_start_up_create_recorder(void)
{
    jfrc_lock(&lock);
    enum jfrc_status status = apply_early_options(pending);
    jfrc_unlock(&lock);
    return status;
}

/* There is one recording, so all the options are its. */
static enum jfrc_status run_without_controller(struct pending *list, const struct jfrc_companion *companion)
{
    enum jfrc_status status = apply_early_options(list);
    if (status != JFRC_OK)
        return status;
    const struct jfrc_process *process = jfrc_process();
    uint64_t global_bytes =
        number(list, "globalbuffersize", jfrc_recorder_initial_size(JFRC_SIZE_GLOBAL_BUFFER_BYTES));
    uint64_t global_count =
        number(list, "numglobalbuffers", jfrc_recorder_initial_size(JFRC_SIZE_GLOBAL_BUFFER_COUNT));
    jfrc_recorder_set_size(process->recorder, JFRC_SIZE_GLOBAL_BUFFER_BYTES, global_bytes);
    jfrc_recorder_set_size(
        process->recorder, JFRC_SIZE_THREAD_BUFFER_BYTES,
        number(list, "threadbuffersize", jfrc_recorder_initial_size(JFRC_SIZE_THREAD_BUFFER_BYTES)));
    if (!number(list, "start", false))
        return JFRC_OK;

    struct jfrc_recording_opts opts = {
        .path = text(list, "filename"),
        .repository = text(list, "repository"),
        .max_size_bytes = number(list, "maxsize", 0),
        .max_age_ms = (number(list, "maxage", 0) + JFRC_NS_PER_MS - 1) / JFRC_NS_PER_MS,
        .chunk_bytes = number(list, "maxchunksize", 0),
        .memory_bytes = number(list, "memorysize", global_bytes * global_count),
        .in_memory = !number(list, "disk", true),
        .cpu_interval_ns = number(list, "cpu", 0),
        .wall_interval_ns = number(list, "wall", 0),
        .overflow_blocks = number(list, "overflow", false),
    };
    return jfrc_session_start(&opts, (struct jfrc_schedule){number(list, "delay", 0),
                                                            number(list, "duration", 0), companion, NULL});
}

static void warn_of_idle_options(const struct jfrc_options *options)
{
    for (const struct jfrc_option *option = options->items; option < options->items + options->count;
         option++) {
        if (option->use == JFRC_FOR_NOTHING)
            jfrc_log(JFRC_LOG_WARNING, "the option '%s' has no effect", option->key);
        else if (option->use == JFRC_FOR_START && !jfrc_options_find(options, "start"))
            jfrc_log(JFRC_LOG_WARNING, "the option '%s' has no effect without 'start'", option->key);
    }
}

enum jfrc_status jfrc_start_up_finish(const struct jfrc_companion *companion)
{
    struct pending *list = take_list();
    const struct jfrc_controller *controller = jfrc_process_controller();
    enum jfrc_status status = list && !controller ? run_without_controller(list, companion) : JFRC_OK;
    /* A box has a thread, even if the start has failed. */
    if (!controller && jfrc_box_directory() && !jfrc_tasks_watch_application() && status == JFRC_OK)
        status = JFRC_ERROR_MEMORY;
    for (const struct pending *entry = list; entry; entry = entry->next) {
        warn_of_idle_options(&entry->options);
        if (controller && !controller->run_options(&entry->options))
            status = JFRC_ERROR_STATE;
    }
    free_list(list);
    jfrc_keeper_note_started();
    return status;
}

JFRC_AFTER_FORK(2)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    for (struct pending *entry = pending; entry; entry = entry->next)
        entry->was_applied = false; /* that was to the parent's recorder */
}
