#include "jfr/runtime/repository.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/time.h"

struct jfrc_stored_chunk {
    char *path;
    int memory_fd; /* -1 on disk */
    uint64_t bytes;
    uint64_t finished_ns; /* monotonic */
    struct jfrc_stored_chunk *next;
};

bool jfrc_repository_open(struct jfrc_repository *repository, const char *parent)
{
    char pattern[PATH_MAX];
    mkdir(parent, 0777);
    snprintf(pattern, sizeof pattern, "%s/jfrcore-%d-XXXXXX", parent, (int)getpid());
    /* Absolute, since the application may change its directory. */
    if (mkdtemp(pattern) && realpath(pattern, repository->directory))
        return true;
    repository->directory[0] = '\0';
    return false;
}

static void free_chunk(struct jfrc_stored_chunk *chunk, bool keeps_file)
{
    if (chunk->memory_fd >= 0)
        close(chunk->memory_fd);
    else if (!keeps_file)
        unlink(chunk->path);
    free(chunk->path);
    free(chunk);
}

struct jfrc_stored_chunk *jfrc_repository_prepare(struct jfrc_repository *repository)
{
    struct jfrc_stored_chunk *chunk = calloc(1, sizeof *chunk);
    if (!chunk)
        return NULL;
    int length = -1;
    chunk->memory_fd = repository->directory[0] ? -1 : memfd_create("jfrcore-chunk", MFD_CLOEXEC);
    if (repository->directory[0])
        length = asprintf(&chunk->path, "%s/%08u.jfr", repository->directory, repository->made_count++);
    else if (chunk->memory_fd >= 0)
        length = asprintf(&chunk->path, "/proc/thread-self/fd/%d", chunk->memory_fd);
    if (length >= 0)
        return chunk;
    chunk->path = NULL;
    free_chunk(chunk, true);
    return NULL;
}

const char *jfrc_stored_chunk_path(const struct jfrc_stored_chunk *chunk)
{
    return chunk ? chunk->path : NULL;
}

void jfrc_repository_advance(struct jfrc_repository *repository, struct jfrc_stored_chunk *next)
{
    struct jfrc_stored_chunk *done = repository->open;
    repository->open = next;
    if (!done)
        return;
    struct stat file;
    done->bytes = stat(done->path, &file) == 0 ? (uint64_t)file.st_size : 0;
    done->finished_ns = jfrc_monotonic_ns();
    repository->finished_bytes += done->bytes;
    *(repository->finished ? &repository->newest->next : &repository->finished) = done;
    repository->newest = done;
}

static void drop_oldest(struct jfrc_repository *repository, bool keeps_file)
{
    struct jfrc_stored_chunk *oldest = repository->finished;
    repository->finished = oldest->next;
    repository->finished_bytes -= oldest->bytes;
    free_chunk(oldest, keeps_file);
}

void jfrc_repository_trim(struct jfrc_repository *repository, uint64_t max_bytes, uint64_t max_age_ns)
{
    uint64_t now_ns = jfrc_monotonic_ns();
    for (const struct jfrc_stored_chunk *oldest; (oldest = repository->finished);) {
        bool too_large = max_bytes && repository->finished_bytes > max_bytes && oldest->next;
        if (!too_large && !(max_age_ns && now_ns - oldest->finished_ns > max_age_ns))
            return;
        drop_oldest(repository, false);
    }
}

/* A chunk that somebody has deleted is passed over: the others stand alone. */
static bool append_file(FILE *out, const char *path)
{
    FILE *in = fopen(path, "rbe");
    if (!in)
        return errno == ENOENT;
    char block[BUFSIZ * 2];
    for (size_t size; (size = fread(block, 1, sizeof block, in)) > 0 && fwrite(block, 1, size, out) == size;)
        continue;
    bool copied = !ferror(in) && !ferror(out);
    int cause = errno;
    fclose(in);
    errno = cause;
    return copied;
}

static bool write_all(const struct jfrc_repository *repository, const char *path, const char *mode)
{
    FILE *out = fopen(path, mode);
    bool written = out != NULL;
    for (const struct jfrc_stored_chunk *chunk = repository->finished; chunk && written; chunk = chunk->next)
        written = append_file(out, chunk->path);
    return (!out || fclose(out) == 0) && written;
}

/* A device, a pipe or a link is written to, not replaced. */
static bool is_replaced(const char *path)
{
    struct stat file;
    return lstat(path, &file) != 0 || S_ISREG(file.st_mode);
}

bool jfrc_repository_copy(const struct jfrc_repository *repository, const char *path)
{
    if (!is_replaced(path))
        return write_all(repository, path, "wbe");
    char *temporary;
    if (asprintf(&temporary, "%s.%d.part", path, (int)getpid()) < 0)
        return false;
    unlink(temporary);
    bool copied = write_all(repository, temporary, "wbxe") && rename(temporary, path) == 0;
    int cause = errno;
    unlink(temporary);
    free(temporary);
    errno = cause;
    return copied;
}

bool jfrc_repository_can_copy_to(const char *path)
{
    struct stat file;
    if (stat(path, &file) == 0 && S_ISDIR(file.st_mode)) {
        errno = EISDIR;
        return false;
    }
    char *copy = strdup(path);
    bool can = copy && (!is_replaced(path) || access(dirname(copy), W_OK | X_OK) == 0);
    free(copy);
    return can;
}

void jfrc_repository_close(struct jfrc_repository *repository, bool keeps_files)
{
    jfrc_repository_advance(repository, NULL);
    while (repository->finished)
        drop_oldest(repository, keeps_files);
    if (!keeps_files && repository->directory[0])
        rmdir(repository->directory);
    *repository = (struct jfrc_repository){0};
}
