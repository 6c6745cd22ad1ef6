#include "jfr/recorder/chunk_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/file.h"

enum {
    /* size, type, time, duration, and then a delta and kind or a metadata id */
    MAX_HEAD_BYTES = JFRC_PADDED_BYTES + 4 * JFRC_VARINT_MAX_BYTES + 1,
    FIRST_CHANGING_OFFSET = 8,
    CLOSE_TRIES = 3,
};

static bool write_fully(int fd, struct iovec *parts, size_t count, uint64_t offset)
{
    while (count > 0) {
        ssize_t written = pwritev(fd, parts, (int)count, (off_t)offset);
        if (written < 0 && errno != EINTR)
            return false;
        size_t done = written < 0 ? 0 : (size_t)written;
        offset += done;
        for (; count > 0 && done >= parts->iov_len; parts++, count--)
            done -= parts->iov_len;
        if (count > 0)
            *parts = (struct iovec){(char *)parts->iov_base + done, parts->iov_len - done};
    }
    return true;
}

static struct iovec part_of(const uint8_t *data, size_t size)
{
    return (struct iovec){(void *)(uintptr_t)data, size};
}

static bool write_at(int fd, const uint8_t *data, size_t size, uint64_t offset)
{
    struct iovec part = part_of(data, size);
    return write_fully(fd, &part, 1, offset);
}

static int create(const char *path)
{
    const int flags = O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC;
    int fd = open(path, flags, 0666);
    if (fd >= 0 || errno != ENOENT)
        return fd;
    jfrc_make_parents(path);
    return open(path, flags, 0666);
}

bool jfrc_chunk_file_is_deleted(const struct jfrc_chunk_file *file)
{
    struct stat status;
    return file->had_name && fstat(file->fd, &status) == 0 && status.st_nlink == 0;
}

bool jfrc_chunk_file_restore(struct jfrc_chunk_file *file, const char *path)
{
    int fd = create(path);
    if (fd < 0)
        return false;
    off_t copied = 0, size = (off_t)file->appended.size_bytes;
    while (copied < size && sendfile(fd, file->fd, &copied, (size_t)(size - copied)) > 0)
        continue;
    int cause = errno;
    close(copied == size ? file->fd : fd);
    if (copied == size)
        file->fd = fd;
    else
        unlink(path);
    errno = cause;
    return copied == size;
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
    file->fd = create(path);
    struct stat status;
    bool is_open = file->fd >= 0 && fstat(file->fd, &status) == 0;
    file->had_name = is_open && S_ISREG(status.st_mode) && status.st_nlink > 0;
    uint8_t header[JFRC_HEADER_BYTES];
    jfrc_header_encode(&file->published, header);
    return is_open && write_at(file->fd, header, sizeof header, 0);
}

bool jfrc_chunk_file_append(struct jfrc_chunk_file *file, struct iovec *parts, size_t count)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += parts[i].iov_len;
    if (!write_fully(file->fd, parts, count, file->appended.size_bytes))
        return false;
    file->appended.size_bytes += size;
    return true;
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
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(file->fd, out + done, size - done, (off_t)(offset + done));
        if (got == 0)
            errno = EIO; /* somebody cut the file */
        if (got <= 0 && errno != EINTR)
            return false;
        done += got < 0 ? 0 : (size_t)got;
    }
    return true;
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
    if (!write_at(file->fd, &updating.state, 1, JFRC_HEADER_STATE_OFFSET) ||
        !write_at(file->fd, bytes + FIRST_CHANGING_OFFSET, sizeof bytes - FIRST_CHANGING_OFFSET,
                  FIRST_CHANGING_OFFSET) ||
        !write_at(file->fd, &header->state, 1, JFRC_HEADER_STATE_OFFSET))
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
           (!publication.completes || ftruncate(file->fd, (off_t)header.size_bytes) == 0) &&
           rewrite_header(file, &header);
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
    return rewrite_header(file, &header) && ftruncate(file->fd, (off_t)header.size_bytes) == 0;
}

bool jfrc_chunk_file_close(struct jfrc_chunk_file *file, const char *path, struct jfrc_publication last)
{
    if (file->fd < 0)
        return false;
    bool is_valid = file->published.state == JFRC_CHUNK_COMPLETE;
    file->published = next_header(file->published, last);
    for (int tries = 0; !is_valid && file->published.metadata_offset != 0 && tries < CLOSE_TRIES; tries++)
        is_valid = jfrc_chunk_file_roll_back(file);
    /* One bad chunk would make the JDK refuse every recording that it is joined into. */
    if (!is_valid && ftruncate(file->fd, 0) != 0 && file->had_name)
        unlink(path);
    bool is_there = is_valid && !jfrc_chunk_file_is_deleted(file);
    close(file->fd);
    file->fd = -1;
    return is_there;
}

void jfrc_chunk_file_cut_off(const char *path)
{
    struct jfrc_chunk_file file = {.fd = open(path, O_RDWR | O_CLOEXEC)};
    uint8_t header[JFRC_HEADER_BYTES];
    if (jfrc_chunk_file_read(&file, 0, header, sizeof header) && jfrc_header_decode(header, &file.published))
        jfrc_chunk_file_close(&file, path, (struct jfrc_publication){.completes = true, .is_final = true});
    else if (file.fd >= 0)
        close(file.fd);
}
