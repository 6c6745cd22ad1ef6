#include "jfr/sampler/threads.h"

#include <pthread.h>
#include <stdlib.h>

#include "os/lock.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* never held across a call into the runtime */
static struct jfrc_sampled_thread *threads;
static _Atomic bool is_open, any_has_ended;

bool jfrc_sampler_is_open(void)
{
    return is_open;
}

void jfrc_sampler_open(void)
{
    is_open = true;
}

struct jfrc_sampled_thread *jfrc_sampler_add(uint64_t id, void *object, const void *walked, pid_t os_id)
{
    struct jfrc_sampled_thread *entry = malloc(sizeof *entry), *found;
    if (!entry)
        return NULL;
    *entry = (struct jfrc_sampled_thread){.id = id, .object = object, .walked = walked, .os_id = os_id};
    jfrc_lock(&lock);
    HASH_FIND(hh, threads, &id, sizeof id, found);
    if (!found && is_open)
        HASH_ADD(hh, threads, id, sizeof id, entry);
    bool was_added = JFRC_HASH_ADDED(entry->hh);
    jfrc_unlock(&lock);
    if (!was_added)
        free(entry);
    return was_added ? entry : NULL;
}

void jfrc_sampler_mark_ended(uint64_t id)
{
    struct jfrc_sampled_thread *entry;
    jfrc_lock(&lock);
    HASH_FIND(hh, threads, &id, sizeof id, entry);
    if (entry)
        any_has_ended = entry->has_ended = true;
    jfrc_unlock(&lock);
}

void jfrc_sampler_complete(struct jfrc_sampled_thread *thread, const void *walked,
                           pid_t (*find_os_id)(const void *walked))
{
    jfrc_lock(&lock);
    if (!thread->has_ended) {
        thread->walked = walked;
        thread->os_id = find_os_id(walked);
    }
    jfrc_unlock(&lock);
}

void jfrc_sampler_drop(bool closes, void (*release)(void *context, void *object), void *context)
{
    if (!closes && !any_has_ended)
        return;
    struct jfrc_sampled_thread *entry, *next, *dropped = NULL;
    jfrc_lock(&lock);
    any_has_ended = false;
    if (closes)
        is_open = false;
    HASH_ITER(hh, threads, entry, next)
    {
        if (closes || (entry->has_ended && entry->question_count == 0)) {
            HASH_DEL(threads, entry);
            entry->hh.next = dropped;
            dropped = entry;
        } else if (entry->has_ended) {
            any_has_ended = true;
        }
    }
    jfrc_unlock(&lock);
    for (; dropped; dropped = next) {
        next = dropped->hh.next;
        release(context, dropped->object);
        free(dropped);
    }
}

void jfrc_sampler_visit(uint64_t *position, bool (*visit)(struct jfrc_sampled_thread *thread, void *context),
                        void *context)
{
    struct jfrc_sampled_thread *entry;
    jfrc_lock(&lock);
    HASH_FIND(hh, threads, position, sizeof *position, entry);
    for (size_t left = HASH_COUNT(threads); left > 0; left--) {
        entry = entry && entry->hh.next ? entry->hh.next : threads;
        *position = entry->id;
        if (!entry->has_ended && !visit(entry, context))
            break;
    }
    jfrc_unlock(&lock);
}
