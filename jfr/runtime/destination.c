#include "jfr/runtime/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "os/file.h"
#include "os/fork.h"
#include "os/log.h"
#include "os/thread.h"

enum {
    PIECE_BYTES = 256 << 10
};

static void put_time(FILE *out)
{
    char text[32];
    struct tm now = jfrc_local_time();
    fwrite(text, 1, strftime(text, sizeof text, "%Y_%m_%d_%H_%M_%S", &now), out);
}

char *jfrc_destination_expand(const char *pattern)
{
    char *name = NULL;
    FILE *out = open_memstream(&name, &(size_t){0});
    for (const char *at = pattern; out && *at; at++) {
        if (at[0] == '%' && at[1] == 'p')
            fprintf(out, "%d", (int)getpid());
        else if (at[0] == '%' && at[1] == 't')
            put_time(out);
        else
            fputc(*at, out);
        at += at[0] == '%' && (at[1] == 'p' || at[1] == 't');
    }
    return out && fclose(out) == 0 ? name : NULL;
}

bool jfrc_destination_is_replaced(const char *path)
{
    struct stat file;
    return lstat(path, &file) != 0 || S_ISREG(file.st_mode);
}

bool jfrc_destination_is_writable(const char *path)
{
    struct stat file;
    if (stat(path, &file) == 0 && S_ISDIR(file.st_mode)) {
        errno = EISDIR;
        return false;
    }
    char *copy = strdup(path);
    bool can = copy && (!jfrc_destination_is_replaced(path) || access(dirname(copy), W_OK | X_OK) == 0);
    free(copy);
    return can;
}

struct copy {
    const char *path;
    int flags;
    struct jfrc_stored_chunk *const *chunks;
    char *piece;
    unsigned missing_count;
};

/* Only the kernel reads it, so a file that was cut gives an error, and no SIGBUS. */
static bool put_mapped(int out, const struct jfrc_stored_chunk *chunk)
{
    size_t bytes = chunk->content.bytes;
    if (chunk->is_in_memory) {
        errno = ENOMEM;
        return chunk->mapping && jfrc_write_fully(out, chunk->mapping, bytes);
    }
    void *whole = mremap(chunk->mapping, 0, bytes, MREMAP_MAYMOVE); /* a second mapping of that file */
    if (whole == MAP_FAILED)
        return false;
    bool is_written = jfrc_write_fully(out, whole, bytes);
    munmap(whole, bytes);
    return is_written;
}

/* A chunk that somebody has deleted is passed over: the others stand alone. */
static bool put_chunk(struct copy *copy, int out, const struct jfrc_stored_chunk *chunk)
{
    int in = chunk->is_in_memory ? -1 : jfrc_open(chunk->path, O_RDONLY, 0);
    if (in < 0 && (chunk->is_in_memory || chunk->mapping))
        return put_mapped(out, chunk);
    copy->missing_count += in < 0;
    if (in < 0)
        return errno == ENOENT;
    ssize_t size;
    while ((size = TEMP_FAILURE_RETRY(read(in, copy->piece, PIECE_BYTES))) > 0 &&
           jfrc_write_fully(out, copy->piece, (size_t)size))
        continue;
    jfrc_close(in);
    return size == 0;
}

static bool put_chunks(void *context)
{
    struct copy *copy = context;
    int out = jfrc_open(copy->path, O_WRONLY | copy->flags, 0666);
    if (out < 0)
        return false;
    bool extends = copy->flags & O_APPEND, is_written = true;
    off_t old_size = extends ? lseek(out, 0, SEEK_END) : 0;
    for (struct jfrc_stored_chunk *const *each = copy->chunks; *each && is_written; each++) {
        if ((*each)->content.bytes > 0 && (!extends || (*each)->content.has_events))
            is_written = put_chunk(copy, out, *each);
    }
    int cause = errno;
    if (!is_written && extends)
        (void)!ftruncate(out, old_size);
    errno = cause;
    return syscall(SYS_close, out) == 0 && is_written; /* a network's disk may fail only now */
}

static _Atomic int copy_count;

static bool put_chunks_counted(void *context)
{
    copy_count++;
    bool is_written = put_chunks(context);
    copy_count--;
    return is_written;
}

bool jfrc_destination_is_busy(void)
{
    return copy_count > 0;
}

static bool put(const char *path, int flags, struct jfrc_stored_chunk *const *chunks)
{
    struct copy copy = {path, flags, chunks, malloc(PIECE_BYTES), 0};
    bool is_written = copy.piece && jfrc_with_private_files(put_chunks_counted, &copy);
    free(copy.piece);
    if (is_written && copy.missing_count > 0)
        jfrc_log(JFRC_LOG_WARNING, "the recording lacks %u chunks, which somebody has deleted",
                 copy.missing_count);
    return is_written;
}

bool jfrc_destination_write(const char *path, struct jfrc_stored_chunk *const *chunks)
{
    if (!jfrc_destination_is_replaced(path))
        return put(path, O_CREAT | O_TRUNC, chunks);
    char *temporary;
    if (asprintf(&temporary, "%s.%d.part", path, (int)gettid()) < 0)
        return false;
    unlink(temporary);
    bool is_written = put(temporary, O_CREAT | O_EXCL, chunks) && rename(temporary, path) == 0;
    int cause = errno;
    unlink(temporary);
    free(temporary);
    errno = cause;
    return is_written;
}

bool jfrc_destination_extend(const char *path, struct jfrc_stored_chunk *const *chunks)
{
    while (*chunks && !(*chunks)->content.has_events)
        chunks++;
    return !*chunks || put(path, O_APPEND, chunks);
}

JFRC_AFTER_FORK(2)
{
    copy_count = 0;
}
