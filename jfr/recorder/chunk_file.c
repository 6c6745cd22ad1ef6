#include "jfr/recorder/chunk_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/file.h"

enum {
    /* size, type, time, duration, and then a delta and kind or a metadata id */
    MAX_HEAD_BYTES = JFRC_PADDED_BYTES + 4 * JFRC_VARINT_MAX_BYTES + 1,
    FIRST_CHANGING_OFFSET = 8,
    CLOSE_TRIES = 3,
    COPY_BYTES = 256 << 10,
};

struct transfer {
    struct iovec *parts;
    size_t count;
    uint64_t offset;
    bool has_slept;
};

static long count_sleeps(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

static bool write_parts(int fd, void *context)
{
    struct transfer *transfer = context;
    struct iovec *parts = transfer->parts;
    long sleeps = count_sleeps();
    size_t count = transfer->count;
    for (uint64_t offset = transfer->offset; count > 0;) {
        ssize_t written = pwritev(fd, parts, (int)count, (off_t)offset);
        if (written < 0 && errno != EINTR)
            break;
        size_t done = written < 0 ? 0 : (size_t)written;
        offset += done;
        for (; count > 0 && done >= parts->iov_len; parts++, count--)
            done -= parts->iov_len;
        if (count > 0)
            *parts = (struct iovec){(char *)parts->iov_base + done, parts->iov_len - done};
    }
    transfer->has_slept = count_sleeps() != sleeps;
    return count == 0;
}

static bool read_part(int fd, void *context)
{
    const struct transfer *transfer = context;
    for (size_t done = 0, size = transfer->parts->iov_len; done < size;) {
        ssize_t got = pread(fd, (char *)transfer->parts->iov_base + done, size - done,
                            (off_t)(transfer->offset + done));
        if (got == 0)
            errno = EIO; /* somebody cut the file */
        if (got <= 0 && errno != EINTR)
            return false;
        done += got < 0 ? 0 : (size_t)got;
    }
    return true;
}

static bool read_status(int fd, void *status)
{
    return fstat(fd, status) == 0;
}

static bool set_size(int fd, void *size)
{
    return ftruncate(fd, (off_t) * (const uint64_t *)size) == 0;
}

static bool cut_to(const struct jfrc_chunk_file *file, uint64_t size)
{
    return jfrc_file_use(&file->file, set_size, &size);
}

static struct iovec part_of(const uint8_t *data, size_t size)
{
    return (struct iovec){(void *)(uintptr_t)data, size};
}

static bool write_at(const struct jfrc_file *file, const uint8_t *data, size_t size, uint64_t offset)
{
    struct iovec part = part_of(data, size);
    return jfrc_file_use(file, write_parts, &(struct transfer){&part, 1, offset, false});
}

/* The path of a chunk in memory names a descriptor, which the application may have taken by now. */
static bool has_strayed(const char *path)
{
    const char ours[] = "/memfd:" JFRC_CHUNK_IN_MEMORY;
    char target[sizeof ours] = "";
    return strncmp(path, "/proc/", strlen("/proc/")) == 0 && strstr(path, "/task/") &&
           readlink(path, target, sizeof target - 1) >= 0 && strcmp(target, ours) != 0;
}

static bool create(struct jfrc_file *file, const char *path)
{
    const int flags = O_RDWR | O_CREAT | O_TRUNC;
    if (has_strayed(path)) {
        errno = EBADF;
        return false;
    }
    if (jfrc_file_open(file, path, flags, 0666) || errno != ENOENT)
        return file->is_open;
    jfrc_make_parents(path);
    return jfrc_file_open(file, path, flags, 0666);
}

bool jfrc_chunk_file_is_deleted(const struct jfrc_chunk_file *file)
{
    struct stat status;
    return file->had_name && jfrc_file_use(&file->file, read_status, &status) && status.st_nlink == 0;
}

bool jfrc_chunk_file_reopen_if_closed(struct jfrc_chunk_file *file, const char *path)
{
    struct jfrc_file again;
    if (file->file.keeper || jfrc_file_use(&file->file, read_status, &(struct stat){0}) || errno != EBADF)
        return true;
    if (has_strayed(path))
        return false;
    if (!jfrc_file_open(&again, path, O_RDWR, 0))
        return errno != ENOENT && errno != EACCES;
    bool is_same = again.device == file->file.device && again.inode == file->file.inode;
    if (is_same)
        file->file = again;
    else
        jfrc_file_close(&again);
    return is_same;
}

static bool read_start(int fd, void *start)
{
    return pread(fd, start, 1, 0) >= 0;
}

/* Our next write leaves a hole where the start was, so the size would not tell. */
bool jfrc_chunk_file_was_emptied(const struct jfrc_chunk_file *file)
{
    char start = '\0';
    return file->had_name && jfrc_file_use(&file->file, read_start, &start) && start == '\0';
}

bool jfrc_chunk_file_restore(struct jfrc_chunk_file *file, const char *path)
{
    struct jfrc_file copy;
    if (!create(&copy, path))
        return false;
    uint8_t *piece = malloc(COPY_BYTES);
    bool is_copied = piece != NULL;
    for (uint64_t at = 0, end = file->appended.size_bytes; at < end && is_copied; at += COPY_BYTES) {
        size_t size = end - at < COPY_BYTES ? end - at : COPY_BYTES;
        is_copied = jfrc_chunk_file_read(file, at, piece, size) && write_at(&copy, piece, size, at);
    }
    int cause = errno;
    free(piece);
    jfrc_file_close(is_copied ? &file->file : &copy);
    if (is_copied)
        file->file = copy;
    else
        unlink(path);
    errno = cause;
    return is_copied;
}

bool jfrc_chunk_file_open(struct jfrc_chunk_file *file, const char *path, uint16_t minor_version,
                          struct jfrc_moment start)
{
    file->appended = file->published = (struct jfrc_header){
        .major = JFRC_FORMAT_MAJOR,
        .minor = minor_version,
        .size_bytes = JFRC_HEADER_BYTES,
        .start_ns = start.wall_ns,
        .start_ticks = start.ticks,
        .ticks_per_second = jfrc_clock_ticks_per_second(),
        .state = 1,
        .flags = JFRC_CHUNK_FLAG_VARINTS,
    };
    struct stat status;
    bool is_open = create(&file->file, path) && jfrc_file_use(&file->file, read_status, &status);
    file->had_name = is_open && S_ISREG(status.st_mode) && status.st_nlink > 0;
    uint8_t header[JFRC_HEADER_BYTES];
    jfrc_header_encode(&file->published, header);
    return is_open && write_at(&file->file, header, sizeof header, 0);
}

bool jfrc_chunk_file_append(struct jfrc_chunk_file *file, struct iovec *parts, size_t count)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += parts[i].iov_len;
    struct transfer transfer = {parts, count, file->appended.size_bytes, false};
    bool is_written = jfrc_file_use(&file->file, write_parts, &transfer);
    file->has_slept = transfer.has_slept;
    if (is_written)
        file->appended.size_bytes += size;
    return is_written;
}

/* Leaves the size to append_record(). */
static uint8_t *put_head(uint8_t *head, uint8_t type, uint64_t last_number)
{
    uint8_t *at = jfrc_varint_put(head + JFRC_PADDED_BYTES, type);
    at = jfrc_varint_put(at, jfrc_clock_ticks());
    at = jfrc_varint_put(at, 0);
    return jfrc_varint_put(at, last_number);
}

static uint8_t *put_checkpoint_head(uint8_t *head, const struct jfrc_header *chunk, uint8_t kind)
{
    uint64_t delta = chunk->checkpoint_offset ? chunk->checkpoint_offset - chunk->size_bytes : 0;
    uint8_t *at = put_head(head, JFRC_TYPE_CHECKPOINT, delta);
    *at++ = kind;
    return at;
}

/* On success, `*offset` is where the record starts. */
static bool append_record(struct jfrc_chunk_file *file, uint8_t *head, const uint8_t *head_end,
                          const uint8_t *body, size_t body_bytes, uint64_t *offset)
{
    struct iovec parts[] = {part_of(head, (size_t)(head_end - head)), part_of(body, body_bytes)};
    if (parts[0].iov_len + body_bytes > JFRC_RECORD_MAX_BYTES) {
        errno = EFBIG;
        return false;
    }
    jfrc_padded_put(head, parts[0].iov_len + body_bytes);
    uint64_t start = file->appended.size_bytes;
    if (!jfrc_chunk_file_append(file, parts, 2))
        return false;
    *offset = start;
    return true;
}

bool jfrc_chunk_file_append_checkpoint(struct jfrc_chunk_file *file, const struct jfrc_bytes *pools)
{
    if (pools->failed) {
        errno = ENOMEM;
        return false;
    }
    uint8_t head[MAX_HEAD_BYTES];
    uint8_t *end = put_checkpoint_head(head, &file->appended, 0);
    return append_record(file, head, end, pools->data, pools->size, &file->appended.checkpoint_offset);
}

bool jfrc_chunk_file_append_metadata(struct jfrc_chunk_file *file, uint64_t id, const uint8_t *descriptor,
                                     size_t size)
{
    uint8_t head[MAX_HEAD_BYTES];
    uint8_t *end = put_head(head, JFRC_TYPE_METADATA, id);
    return append_record(file, head, end, descriptor, size, &file->appended.metadata_offset);
}

bool jfrc_chunk_file_read(const struct jfrc_chunk_file *file, uint64_t offset, uint8_t *out, size_t size)
{
    struct iovec part = part_of(out, size);
    return jfrc_file_use(&file->file, read_part, &(struct transfer){&part, 1, offset, false});
}

static struct jfrc_header next_header(struct jfrc_header header, struct jfrc_publication publication)
{
    if (publication.now_ns > header.start_ns + header.duration_ns)
        header.duration_ns = publication.now_ns - header.start_ns;
    header.state = publication.completes ? JFRC_CHUNK_COMPLETE : header.state % (JFRC_CHUNK_UPDATING - 1) + 1;
    if (publication.is_final)
        header.flags |= JFRC_CHUNK_FLAG_FINAL;
    return header;
}

/* Readers sample the state before and after the other fields, and retry if it moved. */
static bool rewrite_header(struct jfrc_chunk_file *file, const struct jfrc_header *header)
{
    struct jfrc_header updating = *header;
    updating.state = JFRC_CHUNK_UPDATING;
    uint8_t bytes[JFRC_HEADER_BYTES];
    jfrc_header_encode(&updating, bytes);
    if (!write_at(&file->file, &updating.state, 1, JFRC_HEADER_STATE_OFFSET) ||
        !write_at(&file->file, bytes + FIRST_CHANGING_OFFSET, sizeof bytes - FIRST_CHANGING_OFFSET,
                  FIRST_CHANGING_OFFSET) ||
        !write_at(&file->file, &header->state, 1, JFRC_HEADER_STATE_OFFSET))
        return false;
    file->appended = file->published = *header;
    return true;
}

/* The last record before a publication holds the coming header, for readers that cannot seek. */
bool jfrc_chunk_file_publish(struct jfrc_chunk_file *file, struct jfrc_publication publication)
{
    bool has_copy = publication.header_type_id != 0;
    uint8_t kind =
        (publication.ends_batch ? JFRC_CHECKPOINT_FLUSH : 0) | (has_copy ? JFRC_CHECKPOINT_HEADER : 0);
    uint8_t head[MAX_HEAD_BYTES + 5 * JFRC_VARINT_MAX_BYTES];
    uint8_t *end = put_checkpoint_head(head, &file->appended, kind);
    end = jfrc_varint_put(end, has_copy); /* pools */
    if (has_copy) {
        end = jfrc_varint_put(end, publication.header_type_id);
        end = jfrc_varint_put(end, 1); /* entries */
        end = jfrc_varint_put(end, 1); /* the key */
        end = jfrc_varint_put(end, JFRC_HEADER_BYTES);
    }

    size_t copy_bytes = has_copy ? JFRC_HEADER_BYTES : 0;
    struct jfrc_header header = next_header(file->appended, publication);
    header.checkpoint_offset = header.size_bytes;
    header.size_bytes += (size_t)(end - head) + copy_bytes;
    uint8_t copy[JFRC_HEADER_BYTES];
    jfrc_header_encode(&header, copy);

    /* An earlier write that failed half-way may have left bytes beyond the end. */
    return append_record(file, head, end, copy, copy_bytes, &file->appended.checkpoint_offset) &&
           (!publication.completes || cut_to(file, header.size_bytes)) && rewrite_header(file, &header);
}

void jfrc_chunk_file_settle(struct jfrc_chunk_file *file)
{
    file->published = file->appended;
}

bool jfrc_chunk_file_roll_back(struct jfrc_chunk_file *file)
{
    /* The header too, in case its last rewrite failed half-way. */
    struct jfrc_header header = file->published;
    file->appended = header;
    return rewrite_header(file, &header) && cut_to(file, header.size_bytes);
}

bool jfrc_chunk_file_close(struct jfrc_chunk_file *file, const char *path, struct jfrc_publication last)
{
    if (!file->file.is_open)
        return false;
    bool can_end = file->published.metadata_offset != 0 && !jfrc_chunk_file_was_emptied(file);
    bool is_valid = can_end && file->published.state == JFRC_CHUNK_COMPLETE;
    file->published = next_header(file->published, last);
    for (int tries = 0; !is_valid && can_end && tries < CLOSE_TRIES; tries++)
        is_valid = jfrc_chunk_file_roll_back(file);
    /* One bad chunk would make the JDK refuse every recording that it is joined into. */
    if (!is_valid && !cut_to(file, 0) && file->had_name)
        unlink(path);
    bool is_there = is_valid && !jfrc_chunk_file_is_deleted(file);
    jfrc_file_close(&file->file);
    return is_there;
}

void jfrc_chunk_file_cut_off(const char *path)
{
    struct jfrc_chunk_file file = {0};
    jfrc_file_adopt(&file.file, jfrc_open(path, O_RDWR, 0));
    uint8_t header[JFRC_HEADER_BYTES];
    if (jfrc_chunk_file_read(&file, 0, header, sizeof header) && jfrc_header_decode(header, &file.published))
        jfrc_chunk_file_close(&file, path, (struct jfrc_publication){.completes = true, .is_final = true});
    else
        jfrc_file_close(&file.file);
}
