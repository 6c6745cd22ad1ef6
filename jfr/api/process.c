#include "jfr/api/process.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "jfr/api/session.h"
#include "jfr/api/tasks.h"
#include "jfr/api/threads.h"
#include "jfr/api/types.h"
#include "jfr/blackbox/box.h"
#include "jfr/blackbox/crash.h"
#include "jfr/log.h"
#include "jfr/recorder/symbols.h"

_Atomic bool jfrc_process_is_enabled, jfrc_process_is_disabled;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const struct jfrc_process *_Atomic the_process;
static const struct jfrc_front *_Atomic the_front;
static pthread_once_t forks_once = PTHREAD_ONCE_INIT;

/* Other threads are gone, and may have held any lock. So nothing is freed or finished, only forgotten. */
static void forget_in_child(void)
{
    if (the_process)
        jfrc_recorder_abandon(the_process->recorder);
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    the_process = NULL;
    the_front = NULL;
    jfrc_box_after_fork();
    jfrc_session_after_fork();
    jfrc_tasks_after_fork();
    jfrc_threads_after_fork();
    jfrc_types_after_fork();
    jfrc_symbols_after_fork();
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, forget_in_child);
}

void jfrc_process_watch_forks(void)
{
    pthread_once(&forks_once, watch_forks);
}

static void on_chunk_full(void)
{
    if (jfrc_tasks_start())
        jfrc_tasks_wake();
}

static const struct jfrc_process *create(void)
{
    struct jfrc_process *process = calloc(1, sizeof *process);
    struct jfrc_recorder *recorder = process ? jfrc_recorder_create(on_chunk_full) : NULL;
    if (recorder) {
        struct jfrc_constants *constants = jfrc_recorder_constants(recorder);
        *process = (struct jfrc_process){recorder, jfrc_recorder_pool(recorder), constants,
                                         jfrc_cache_create(constants, 1 << 16, 1 << 21)};
        if (process->native_stacks)
            return process;
    }
    jfrc_recorder_destroy(recorder);
    free(process);
    return NULL;
}

const struct jfrc_process *jfrc_process(void)
{
    jfrc_process_watch_forks();
    pthread_mutex_lock(&lock);
    if (!the_process)
        the_process = create();
    pthread_mutex_unlock(&lock);
    return the_process;
}

const struct jfrc_process *jfrc_process_if_any(void)
{
    return the_process;
}

bool jfrc_process_set_front(const struct jfrc_front *front)
{
    if (!jfrc_session_retire())
        return false;
    the_front = front;
    jfrc_types_unbind();
    jfrc_threads_ask_again();
    return true;
}

const struct jfrc_front *jfrc_process_front(void)
{
    return the_front;
}

bool jfrc_is_recording(void)
{
    const struct jfrc_process *process = the_process;
    return process && jfrc_recorder_is_recording(process->recorder);
}

bool jfrc_read_sized(void *out, size_t out_bytes, const void *given)
{
    size_t given_bytes = given ? *(const size_t *)given : 0;
    bool fits = !given || (given_bytes >= sizeof given_bytes && given_bytes <= 4096);
    for (size_t i = out_bytes; fits && i < given_bytes; i++)
        fits = ((const char *)given)[i] == 0;
    if (!fits)
        jfrc_log(JFRC_LOG_ERROR, "struct_size is %zu: it is not set, or is from a later jfrcore",
                 given_bytes);
    else if (given)
        memcpy(out, given, given_bytes < out_bytes ? given_bytes : out_bytes);
    return fits;
}

enum jfrc_status jfrc_process_open_box(const struct jfrc_process *process, const char *directory)
{
    bool had_one = jfrc_box_directory() != NULL;
    enum jfrc_status status = jfrc_box_open(process->recorder, directory);
    if (status == JFRC_OK && !had_one)
        jfrc_cache_clear(process->native_stacks); /* whose frames may have no names */
    return status;
}

void jfrc_process_dump_crash(const char *path)
{
    if (jfrc_is_recording())
        jfrc_crash_dump(jfrc_recorder_region(jfrc_process_if_any()->recorder), path);
}
