/*
 * glibc has no call that tells. The lock lies in _rtld_global, right before that of dl_iterate_phdr(), which
 * a callback of that function knows by its owner. Both are only ever read here.
 */
#include "os/linker_lock.h"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include "os/loaded_files.h"
#include "os/macros.h"

enum {
    MAX_STATE_BYTES = 8 << 10
};

/* How glibc's pthread_mutex_t begins, on 64 bits. */
struct mutex {
    volatile int word, count, owner, user_count, kind;
};

static const struct mutex *_Atomic the_lock;

/* The last that is ours, since the caller may hold the one before it too. */
static void search(uintptr_t start, uintptr_t end)
{
    const struct mutex *found = NULL;
    pid_t self = gettid();
    for (uintptr_t at = start; at + 2 * sizeof(pthread_mutex_t) <= end; at += sizeof(void *)) {
        const struct mutex *first = (const void *)at, *next = (const void *)(at + sizeof(pthread_mutex_t));
        if (next->owner == self && next->count > 0 && next->kind == PTHREAD_MUTEX_RECURSIVE &&
            first->kind == PTHREAD_MUTEX_RECURSIVE)
            found = first;
    }
    the_lock = found;
}

static int search_if_inside(struct dl_phdr_info *file, size_t size JFRC_UNUSED, void *state)
{
    for (size_t i = 0; i < file->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &file->dlpi_phdr[i];
        uintptr_t start = (uintptr_t)state, offset = start - (file->dlpi_addr + segment->p_vaddr);
        if (segment->p_type == PT_LOAD && offset < segment->p_memsz) {
            size_t rest = segment->p_memsz - offset;
            search(start, start + (rest < MAX_STATE_BYTES ? rest : MAX_STATE_BYTES));
            return 1;
        }
    }
    return 0;
}

void jfrc_linker_lock_find(void)
{
    void *state = dlsym(RTLD_DEFAULT, "_rtld_global");
    if (state)
        jfrc_visit_loaded_files(search_if_inside, state);
    else
        dlerror(); /* musl, which runs constructors without its lock */
}

static bool is_ours(const struct mutex *lock)
{
    return lock->owner != 0 && lock->owner == gettid();
}

bool jfrc_linker_lock_is_held(void)
{
    const struct mutex *lock = the_lock;
    return lock && (is_ours(lock) || is_ours((const void *)((const char *)lock + sizeof(pthread_mutex_t))));
}
