#include "jfr/runtime/repository.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "jfr/blackbox/box.h"
#include "jfr/recorder/chunk_file.h"
#include "os/file.h"
#include "os/log.h"
#include "os/system_files.h"
#include "os/thread.h"
#include "os/time.h"

#define CHUNK_PATH "%s/%08u.jfr"

enum {
    MAX_MAPPINGS = 4096 /* of the 65,530 that a process may usually have */
};

const char *jfrc_temporary_directory(void)
{
    static char *_Atomic noted; /* never freed */
    const char *chosen = jfrc_thread_is_ours() ? noted : secure_getenv("TMPDIR"), *before = noted;
    chosen = chosen && chosen[0] ? chosen : P_tmpdir;
    if (!jfrc_thread_is_ours() && !(before && strcmp(before, chosen) == 0))
        noted = strdup(chosen);
    return chosen;
}

bool jfrc_repository_open(struct jfrc_repository *repository, const char *parent)
{
    char pattern[PATH_MAX], absolute[PATH_MAX]; /* since the application may change its directory */
    jfrc_make_folder(parent, 0777);
    snprintf(pattern, sizeof pattern, "%s/jfrcore-%d-XXXXXX", parent, (int)getpid());
    if (!mkdtemp(pattern) || !realpath(pattern, absolute))
        return false;
    jfrc_claim_folder(absolute);
    repository->has_moved = repository->directory[0];
    memcpy(repository->directory, absolute, strlen(absolute) + 1);
    repository->owner = geteuid();
    return true;
}

static void follow_user(struct jfrc_repository *repository)
{
    char old[PATH_MAX], parent[PATH_MAX];
    if (geteuid() == repository->owner || jfrc_may_write_in(repository->directory))
        return;
    memcpy(old, repository->directory, sizeof old);
    if (jfrc_repository_open(repository, dirname(memcpy(parent, old, sizeof parent))) ||
        (jfrc_box_folder_holds(old) && jfrc_repository_open(repository, jfrc_temporary_directory())))
        jfrc_log(JFRC_LOG_WARNING,
                 "the process has changed its user, and cannot remove %s. New chunks go to %s", old,
                 repository->directory);
}

static size_t mapped_bytes(const struct jfrc_stored_chunk *chunk)
{
    return chunk->is_in_memory ? chunk->content.bytes : 1;
}

static void advise(const struct jfrc_stored_chunk *chunk, int advice)
{
    if (chunk->mapping)
        madvise(chunk->mapping, mapped_bytes(chunk), advice);
}

static void unmap(struct jfrc_stored_chunk *chunk)
{
    if (chunk->mapping)
        munmap(chunk->mapping, mapped_bytes(chunk));
    chunk->mapping = NULL;
}

static bool map(int fd, void *context)
{
    struct jfrc_stored_chunk *chunk = context;
    void *mapping = mmap(NULL, mapped_bytes(chunk), PROT_READ, MAP_SHARED, fd, 0);
    chunk->mapping = mapping == MAP_FAILED ? NULL : mapping;
    advise(chunk, MADV_DONTFORK); /* a child would keep its room taken after we have deleted it */
    return chunk->mapping;
}

static bool map_by_path(struct jfrc_stored_chunk *chunk, int flags)
{
    struct stat file;
    int fd = jfrc_open(chunk->path, O_RDONLY | flags, 0666);
    bool is_mapped = fd >= 0 && stat(chunk->path, &file) == 0 && map(fd, chunk);
    chunk->mapped_inode = is_mapped ? file.st_ino : 0;
    jfrc_close(fd);
    return is_mapped;
}

static bool create_and_map(void *context)
{
    struct jfrc_stored_chunk *chunk = context;
    if (map_by_path(chunk, O_CREAT))
        return true;
    jfrc_make_parents(chunk->path);
    return map_by_path(chunk, O_CREAT);
}

/* Other threads reach the file through the table of the one that has it. */
static int make_in_memory(void *path)
{
    int fd = jfrc_move_out_of_reach(memfd_create(JFRC_CHUNK_IN_MEMORY, MFD_CLOEXEC));
    if (fd < 0 || jfrc_path_of_descriptor(fd, path, PATH_MAX))
        return fd;
    jfrc_close(fd);
    return -1;
}

static void let_go(struct jfrc_stored_chunk *chunk)
{
    if (--chunk->hold_count > 0)
        return;
    unmap(chunk);
    if (!chunk->is_in_memory && !chunk->keeps_file && chunk->path)
        unlink(chunk->path);
    jfrc_file_close(&chunk->memory);
    free(chunk->path);
    free(chunk);
}

struct jfrc_stored_chunk *jfrc_repository_prepare(struct jfrc_repository *repository)
{
    struct jfrc_stored_chunk *chunk = malloc(sizeof *chunk);
    if (!chunk)
        return NULL;
    *chunk = (struct jfrc_stored_chunk){
        .number = repository->made_count++, .is_in_memory = !repository->directory[0], .hold_count = 1};
    char path[PATH_MAX + 16];
    if (!chunk->is_in_memory) {
        follow_user(repository);
        snprintf(path, sizeof path, CHUNK_PATH, repository->directory, chunk->number);
    }
    if ((chunk->is_in_memory && !jfrc_file_make(&chunk->memory, make_in_memory, path)) ||
        !(chunk->path = strdup(path))) {
        let_go(chunk);
        return NULL;
    }
    if (!chunk->is_in_memory && geteuid() == 0 && repository->mapped_count < MAX_MAPPINGS)
        jfrc_with_private_files(create_and_map, chunk);
    return chunk;
}

void jfrc_repository_advance(struct jfrc_repository *repository, struct jfrc_finished_chunk finished,
                             struct jfrc_stored_chunk *next)
{
    struct jfrc_stored_chunk *done = repository->open;
    repository->open = next;
    if (!done)
        return;
    done->content = finished;
    if (done->is_in_memory && finished.bytes > 0 && !jfrc_file_use(&done->memory, map, done)) {
        jfrc_log(JFRC_LOG_ERROR, "cannot keep a chunk in memory, so its events are lost: %s",
                 strerror(errno));
        done->content = finished = (struct jfrc_finished_chunk){0};
    }
    jfrc_file_close(&done->memory);
    if (!done->is_in_memory && finished.inode != done->mapped_inode)
        unmap(done); /* it was deleted while it was open, and made again */
    repository->mapped_count += done->mapping != NULL;
    done->finished_ns = jfrc_monotonic_ns();
    repository->finished_bytes += finished.bytes;
    *(repository->finished ? &repository->newest->next : &repository->finished) = done;
    repository->newest = done;
}

static void drop_oldest(struct jfrc_repository *repository, bool keeps_file)
{
    struct jfrc_stored_chunk *oldest = repository->finished;
    repository->finished = oldest->next;
    repository->finished_bytes -= oldest->content.bytes;
    repository->mapped_count -= oldest->mapping != NULL;
    oldest->keeps_file = keeps_file;
    let_go(oldest);
}

void jfrc_repository_trim(struct jfrc_repository *repository, uint64_t max_bytes, uint64_t max_age_ns)
{
    uint64_t now_ns = jfrc_monotonic_ns();
    for (const struct jfrc_stored_chunk *oldest; (oldest = repository->finished) && oldest->next;) {
        bool too_large = max_bytes && repository->finished_bytes > max_bytes;
        bool too_many = oldest->is_in_memory && repository->mapped_count > MAX_MAPPINGS;
        if (!too_large && !too_many && !(max_age_ns && now_ns - oldest->finished_ns > max_age_ns))
            return;
        drop_oldest(repository, false);
    }
}

struct jfrc_stored_chunk **jfrc_repository_hold(const struct jfrc_repository *repository,
                                                unsigned first_number)
{
    size_t count = 0;
    for (const struct jfrc_stored_chunk *chunk = repository->finished; chunk; chunk = chunk->next)
        count++;
    struct jfrc_stored_chunk **held = calloc(count + 1, sizeof(struct jfrc_stored_chunk *)), **end = held;
    for (struct jfrc_stored_chunk *chunk = repository->finished; chunk && held; chunk = chunk->next) {
        if (chunk->number >= first_number) {
            chunk->hold_count++;
            *end++ = chunk;
        }
    }
    return held;
}

void jfrc_repository_release(const struct jfrc_repository *repository, struct jfrc_stored_chunk **held)
{
    for (struct jfrc_stored_chunk **each = held; *each; each++) {
        char directory[PATH_MAX] = "";
        if (!(*each)->is_in_memory && (*each)->hold_count == 1)
            snprintf(directory, sizeof directory, "%s", (*each)->path);
        let_go(*each);
        if (directory[0] && strcmp(dirname(directory), repository->directory) != 0)
            rmdir(directory); /* the recording has stopped meanwhile, and left this to us */
    }
    free(held);
}

void jfrc_repository_bequeath(const struct jfrc_repository *repository)
{
    for (const struct jfrc_stored_chunk *chunk = repository->finished; chunk; chunk = chunk->next)
        advise(chunk, MADV_DOFORK);
}

void jfrc_repository_keep(const struct jfrc_repository *repository, bool is_child)
{
    for (struct jfrc_stored_chunk *chunk = repository->finished; chunk; chunk = chunk->next) {
        advise(chunk, MADV_DONTFORK);
        if (is_child)
            chunk->hold_count = 1; /* no dump has come along */
    }
}

static bool unlink_chunks(void *context)
{
    struct jfrc_repository *repository = context;
    for (struct jfrc_stored_chunk *chunk = repository->finished; chunk; chunk = chunk->next) {
        if (!chunk->mapping && repository->mapped_count < MAX_MAPPINGS)
            repository->mapped_count += map_by_path(chunk, 0);
        if (chunk->mapping)
            unlink(chunk->path);
    }
    return true;
}

void jfrc_repository_unlink(struct jfrc_repository *repository)
{
    jfrc_with_private_files(unlink_chunks, repository);
    if (rmdir(repository->directory) != 0 && errno != ENOENT && geteuid() != repository->owner)
        jfrc_log(JFRC_LOG_WARNING, "the process has changed its user, and cannot remove %s",
                 repository->directory);
}

void jfrc_repository_move(struct jfrc_repository *repository, const char *parent)
{
    bool is_apart = repository->has_moved;
    if (!jfrc_repository_open(repository, parent))
        return;
    for (struct jfrc_stored_chunk *chunk = repository->finished; chunk; chunk = chunk->next) {
        char *path;
        if (chunk->mapping && chunk->hold_count == 1 &&
            asprintf(&path, CHUNK_PATH, repository->directory, chunk->number) >= 0) {
            free(chunk->path);
            chunk->path = path;
        } else {
            is_apart = true;
        }
    }
    repository->has_moved = is_apart;
}

void jfrc_repository_close(struct jfrc_repository *repository, bool keeps_files)
{
    jfrc_repository_advance(repository, (struct jfrc_finished_chunk){0}, NULL);
    while (repository->finished)
        drop_oldest(repository, keeps_files);
    if (!keeps_files && repository->directory[0])
        rmdir(repository->directory);
    *repository = (struct jfrc_repository){0};
}

void jfrc_repository_remove_files(const struct jfrc_repository *repository)
{
    static char path[PATH_MAX + 16]; /* it runs once, and a signal handler's stack may be small */
    for (unsigned number = repository->made_count;
         repository->directory[0] && rmdir(repository->directory) != 0 && number-- > 0;) {
        snprintf(path, sizeof path, CHUNK_PATH, repository->directory, number);
        unlink(path);
    }
}
