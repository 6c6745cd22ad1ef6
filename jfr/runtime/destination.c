#include "jfr/runtime/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "os/file.h"
#include "os/local_time.h"
#include "os/log.h"
#include "os/macros.h"
#include "os/private_file.h"
#include "os/thread.h"
#include "os/time.h"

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
    return lstat(path, &file) == 0 ? S_ISREG(file.st_mode) : !jfrc_leads_to_descriptor(path);
}

bool jfrc_destination_is_stream(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && !S_ISREG(file.st_mode);
}

bool jfrc_destination_is_same(const char *path, const char *other)
{
    struct stat a, b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && jfrc_is_same_file(&a, &b);
}

static bool is_writable(const char *path)
{
    struct stat file;
    if (stat(path, &file) == 0 && S_ISDIR(file.st_mode)) {
        errno = EISDIR;
        return false;
    }
    char *copy = strdup(path);
    bool can = copy && (!jfrc_destination_is_replaced(path) || jfrc_may_write_in(dirname(copy)));
    free(copy);
    return can;
}

bool jfrc_destination_resolve(const char *pattern, char path[PATH_MAX], struct stat *present)
{
    char directory[PATH_MAX] = "", *name = jfrc_destination_expand(pattern);
    bool is_good = name && (name[0] == '/' || getcwd(directory, sizeof directory));
    if (is_good) {
        errno = ENAMETOOLONG;
        is_good = snprintf(path, PATH_MAX, "%s%s%s", directory, directory[0] ? "/" : "", name) < PATH_MAX &&
                  is_writable(path);
    }
    if (is_good && stat(path, present) != 0)
        *present = (struct stat){0};
    free(name);
    return is_good;
}

bool jfrc_destination_has_strayed(const char *path, const struct stat *earlier)
{
    struct stat now;
    if (!jfrc_leads_to_descriptor(path))
        return false;
    if (stat(path, &now) != 0) /* another thread may take the number before we open it */
        return true;
    errno = 0;
    return !jfrc_is_same_file(&now, earlier);
}

bool jfrc_destination_was_written(const char *path, const struct stat *earlier)
{
    struct stat now;
    return stat(path, &now) == 0 && S_ISREG(now.st_mode) &&
           (now.st_ino != earlier->st_ino || now.st_size != earlier->st_size ||
            now.st_mtim.tv_sec != earlier->st_mtim.tv_sec || now.st_mtim.tv_nsec != earlier->st_mtim.tv_nsec);
}

struct copy {
    const char *path;
    int flags;
    mode_t mode;
    struct jfrc_stored_chunk *const *chunks;
    char *piece;
    unsigned missing_count;
    bool is_awaited, has_jumped_queue;
};

/* Two copies at once would damage a file that is written in place, so they take turns. */
static _Atomic enum turn {
    NOBODYS,
    OUR_THREADS,
    PROGRAMS_THREADS /* which exit() in a handler may have left for good */
} turn;
static _Thread_local bool has_turn;
static _Atomic unsigned piece_count; /* that were written in turns */

/* Where there is no private table, the application may take a descriptor away during a long copy. */
static bool put_bytes(const struct jfrc_file *out, const char *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += PIECE_BYTES) {
        if (!jfrc_file_is_intact(out) ||
            !jfrc_write_fully(out->fd, bytes + done, size - done < PIECE_BYTES ? size - done : PIECE_BYTES))
            return false;
        piece_count += has_turn;
    }
    return true;
}

/* Only the kernel reads it, so a file that was cut gives an error, and no SIGBUS. */
static bool put_mapped(const struct jfrc_file *out, const struct jfrc_stored_chunk *chunk)
{
    size_t bytes = chunk->content.bytes;
    if (chunk->is_in_memory)
        return put_bytes(out, chunk->mapping, bytes);
    void *whole = mremap(chunk->mapping, 0, bytes, MREMAP_MAYMOVE); /* a second mapping of that file */
    if (whole == MAP_FAILED)
        return false;
    bool is_written = put_bytes(out, whole, bytes);
    munmap(whole, bytes);
    return is_written;
}

static bool put_file(struct copy *copy, const struct jfrc_file *out, const struct jfrc_file *in,
                     uint64_t bytes)
{
    for (uint64_t done = 0; done < bytes; done += PIECE_BYTES) {
        size_t size = bytes - done < PIECE_BYTES ? bytes - done : PIECE_BYTES;
        if (!jfrc_file_is_intact(in))
            return false;
        errno = EIO; /* if it has been cut meanwhile */
        if (jfrc_read_at(in->fd, copy->piece, size, done) != size || !put_bytes(out, copy->piece, size))
            return false;
    }
    return true;
}

/* A chunk that is deleted, cut short or another user's is passed over: the others stand alone. */
static bool put_chunk(struct copy *copy, const struct jfrc_file *out, const struct jfrc_stored_chunk *chunk)
{
    struct jfrc_file in;
    if (chunk->is_in_memory || !jfrc_file_adopt(&in, jfrc_open(chunk->path, O_RDONLY, 0))) {
        if (chunk->is_in_memory || chunk->mapping)
            return put_mapped(out, chunk);
        copy->missing_count++;
        return errno == ENOENT || errno == EACCES;
    }
    struct stat status;
    bool is_cut = fstat(in.fd, &status) == 0 && (uint64_t)status.st_size < chunk->content.bytes;
    copy->missing_count += is_cut;
    bool is_written = is_cut || put_file(copy, out, &in, chunk->content.bytes);
    jfrc_file_close(&in);
    return is_written;
}

static bool put_chunks(void *context)
{
    struct copy *copy = context;
    struct jfrc_file out;
    if (!jfrc_file_adopt(&out, jfrc_open(copy->path, O_WRONLY | copy->flags, copy->mode)))
        return false;
    bool extends = copy->flags & O_APPEND, is_written = true;
    off_t old_size = extends ? lseek(out.fd, 0, SEEK_END) : 0;
    for (struct jfrc_stored_chunk *const *each = copy->chunks; *each && is_written; each++) {
        if ((*each)->content.bytes > 0 && (!extends || (*each)->content.has_events))
            is_written = put_chunk(copy, &out, *each);
    }
    int cause = errno;
    if (!jfrc_file_is_intact(&out))
        return false;
    if (!is_written && extends)
        (void)!ftruncate(out.fd, old_size);
    errno = cause;
    return syscall(SYS_close, out.fd) == 0 && is_written; /* a network's disk may fail only now */
}

static _Atomic int copy_count;

/* False if it had to be taken from a copy that stands still. */
static bool await_turn(void)
{
    enum {
        STUCK_MS = 2000
    };
    enum turn mine = jfrc_thread_is_ours() ? OUR_THREADS : PROGRAMS_THREADS;
    unsigned ms = 0;
    for (unsigned seen = piece_count;
         ms < STUCK_MS && !atomic_compare_exchange_strong(&turn, &(enum turn){NOBODYS}, mine);) {
        jfrc_sleep_until(jfrc_monotonic_ns() + JFRC_NS_PER_MS);
        ms = piece_count == seen && turn == PROGRAMS_THREADS ? ms + 1 : 0;
        seen = piece_count;
    }
    turn = mine;
    has_turn = true;
    return ms < STUCK_MS;
}

static bool put_chunks_counted(void *context)
{
    struct copy *copy = context;
    bool overwrites = copy->flags & O_TRUNC && !jfrc_destination_is_stream(copy->path);
    copy_count += copy->is_awaited;
    copy->has_jumped_queue = overwrites && !await_turn();
    bool is_written = put_chunks(context);
    if (overwrites)
        turn = NOBODYS;
    has_turn = false;
    copy_count -= copy->is_awaited;
    return is_written;
}

bool jfrc_destination_is_busy(void)
{
    return copy_count > 0;
}

static bool put(const char *path, int flags, mode_t mode, struct jfrc_stored_chunk *const *chunks,
                bool is_awaited)
{
    struct copy copy = {path, flags, mode, chunks, malloc(PIECE_BYTES), 0, is_awaited, false};
    bool is_written = copy.piece && jfrc_with_private_files(put_chunks_counted, &copy);
    free(copy.piece);
    if (copy.has_jumped_queue)
        jfrc_log(JFRC_LOG_WARNING, "another copy stands still, and damages %s if it goes on there", path);
    if (is_written && copy.missing_count > 0)
        jfrc_log(JFRC_LOG_WARNING,
                 "the recording lacks %u chunks, which are deleted, cut short or another user's",
                 copy.missing_count);
    return is_written;
}

static bool is_within_reach(const struct jfrc_stored_chunk *chunk)
{
    struct stat file;
    if (chunk->content.bytes == 0 || chunk->is_in_memory)
        return chunk->content.bytes > 0;
    bool is_barred = faccessat(AT_FDCWD, chunk->path, R_OK, AT_EACCESS) != 0 && errno == EACCES;
    return !is_barred && stat(chunk->path, &file) == 0 ? (uint64_t)file.st_size >= chunk->content.bytes
                                                       : chunk->mapping != NULL;
}

bool jfrc_destination_write(const char *path, struct jfrc_stored_chunk *const *chunks, bool is_awaited)
{
    struct jfrc_stored_chunk *const *first = chunks;
    while (*first && !is_within_reach(*first))
        first++;
    if (!*first) { /* an empty file is no recording, and must not replace one */
        jfrc_log(JFRC_LOG_WARNING, "all of the recording's chunks are deleted, cut short or another user's");
        errno = ENODATA;
        return false;
    }
    if (!jfrc_destination_is_replaced(path))
        return put(path, O_CREAT | O_TRUNC, 0666, chunks, is_awaited);
    char *temporary;
    if (asprintf(&temporary, "%.*s.%d.part", (int)jfrc_path_stem_bytes(path), path, (int)gettid()) < 0)
        return false;
    unlink(temporary);
    bool is_written =
        put(temporary, O_CREAT | O_EXCL, jfrc_mode_to_replace(path, 0666), chunks, is_awaited) &&
        rename(temporary, path) == 0;
    int cause = errno;
    unlink(temporary);
    free(temporary);
    errno = cause;
    /* A file that is mounted, as into a container, cannot be replaced. */
    return is_written || (cause == EBUSY && put(path, O_TRUNC, 0, chunks, is_awaited));
}

bool jfrc_destination_extend(const char *path, const struct stat *earlier,
                             struct jfrc_stored_chunk *const *chunks)
{
    while (*chunks && !(*chunks)->content.has_events)
        chunks++;
    if (*chunks && jfrc_destination_was_written(path, earlier)) {
        errno = EEXIST;
        return false;
    }
    return !*chunks || put(path, O_APPEND, 0, chunks, true);
}

JFRC_AFTER_FORK(2)
{
    copy_count = 0;
    turn = NOBODYS;
}
