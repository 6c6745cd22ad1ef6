#include "jfr/import/feed.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "jfr/format/header.h"
#include "os/file.h"
#include "os/macros.h"
#include "os/thread.h"
#include "os/time.h"

enum {
    LAST_READ_MS = 2000
};

static struct file {
    int fd;
    dev_t device;
    ino_t inode;
    char path[sizeof "/proc/self/fd/" + 10];
    size_t read_bytes;
} files[2];

static uint8_t *_Atomic offered; /* a descriptor after its size, for the thread to free */

/* The caller's between requests, and else the thread's. The semaphores hand them over. */
static size_t current; /* of `files` */
static struct jfrc_importer *importer;
static bool has_schema;
static struct jfrc_tick_map ticks;
static struct {
    struct jfrc_tick_pair now;
    double rate;
    unsigned flags;
    bool ends_chunk;
    struct jfrc_feed_state answer;
} request;

static sem_t asked, answered;
static _Atomic bool is_open, has_request, wants_last_read;

/* The application may have closed our descriptor, and opened a file of its own under that number. */
static bool is_ours(const struct file *file, size_t *size)
{
    struct stat now;
    if (fstat(file->fd, &now) != 0 || now.st_dev != file->device || now.st_ino != file->inode)
        return false;
    *size = (size_t)now.st_size;
    return true;
}

static void adopt_descriptor(void)
{
    uint8_t *copy = atomic_exchange(&offered, NULL);
    struct jfrc_schema *schema;
    if (copy && jfrc_schema_parse(copy + sizeof(size_t), *(const size_t *)copy, &schema) == JFRC_OK) {
        jfrc_importer_set_schema(importer, schema);
        has_schema = true;
    }
    free(copy);
}

static void import(struct file *file, size_t end, unsigned flags)
{
    size_t page_bytes = (size_t)getpagesize(), start = file->read_bytes / page_bytes * page_bytes;
    uint8_t *pages = mmap(NULL, end - start, PROT_READ, MAP_SHARED, file->fd, (off_t)start);
    if (pages == MAP_FAILED) /* the next read tries again */
        return;
    size_t size = end - file->read_bytes;
    jfrc_importer_read(importer, jfrc_cursor_over(pages + (file->read_bytes - start), size),
                       flags | (size > JFRC_FEED_MAX_UNREAD_BYTES ? JFRC_IMPORT_SHEDS : 0));
    munmap(pages, end - start);
    file->read_bytes = end;
    size_t spent_bytes = end / page_bytes * page_bytes; /* but for the first page, which has the header */
    if (spent_bytes > page_bytes)
        fallocate(file->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)page_bytes,
                  (off_t)(spent_bytes - page_bytes));
}

static struct jfrc_feed_state read_file(struct file *file, unsigned flags)
{
    uint8_t bytes[JFRC_HEADER_BYTES];
    struct jfrc_header header;
    size_t size;
    if (!has_schema || !is_ours(file, &size) || pread(file->fd, bytes, sizeof bytes, 0) != sizeof bytes ||
        !jfrc_header_decode(bytes, &header))
        return (struct jfrc_feed_state){0};
    if (header.size_bytes > file->read_bytes && header.size_bytes <= size)
        import(file, header.size_bytes, flags);
    return (struct jfrc_feed_state){jfrc_importer_state(importer), size,
                                    header.state == JFRC_CHUNK_COMPLETE && header.size_bytes == size};
}

static void end_chunk(struct file *file)
{
    if (has_schema)
        jfrc_importer_end_chunk(importer);
    if (is_ours(file, &(size_t){0}))
        (void)!ftruncate(file->fd, 0);
    file->read_bytes = JFRC_HEADER_BYTES;
    current = !current;
}

static void answer(void)
{
    ticks.rate = request.rate;
    if (request.rate > 0)
        jfrc_tick_map_add(&ticks, request.now);
    request.answer = read_file(&files[current], request.flags);
    if (request.ends_chunk)
        end_chunk(&files[current]);
    sem_post(&answered);
}

/* The crash may have come in the middle of a rotation, and so the next file may have begun. */
static void read_last(void)
{
    read_file(&files[current], JFRC_IMPORT_ENDS_OUR_CHUNK);
    read_file(&files[!current], JFRC_IMPORT_ENDS_OUR_CHUNK);
    if (has_schema)
        jfrc_importer_stop_waiting(importer);
    wants_last_read = false;
}

static void *run(void *unused JFRC_UNUSED)
{
    for (;;) {
        sem_wait(&asked);
        adopt_descriptor();
        if (atomic_exchange(&has_request, false))
            answer();
        if (wants_last_read)
            read_last();
    }
    return NULL;
}

static bool create(struct file *file)
{
    struct stat status;
    *file = (struct file){.fd = memfd_create("jfrcore-import", MFD_CLOEXEC), .read_bytes = JFRC_HEADER_BYTES};
    if (file->fd < 0 || fstat(file->fd, &status) != 0)
        return false;
    file->device = status.st_dev;
    file->inode = status.st_ino;
    snprintf(file->path, sizeof file->path, "/proc/self/fd/%d", file->fd);
    return true;
}

static const char *start(struct jfrc_pool *pool, struct jfrc_constants *constants)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        return "the size of files is limited (ulimit -f), and a write that fails would end the JVM";
    if (!create(&files[0]) || !create(&files[1]))
        return "no file can be made in memory";
    if (access(files[0].path, R_OK | W_OK) != 0)
        return "/proc/self/fd cannot be used";
    pthread_t thread;
    sem_init(&asked, 0, 0);
    sem_init(&answered, 0, 0);
    if (!(importer = jfrc_importer_create(pool, constants, &ticks)) ||
        jfrc_start_thread(&thread, "jfrcore-import", run, NULL) != 0)
        return "out of memory or threads";
    is_open = true;
    return NULL;
}

const char *jfrc_feed_open(struct jfrc_pool *pool, struct jfrc_constants *constants)
{
    files[0].fd = files[1].fd = -1;
    const char *obstacle = start(pool, constants);
    if (obstacle) {
        jfrc_close(files[0].fd);
        jfrc_close(files[1].fd);
        jfrc_importer_destroy(importer);
    }
    return obstacle;
}

void jfrc_feed_set_descriptor(const uint8_t *descriptor, size_t size)
{
    uint8_t *copy = malloc(sizeof size + size);
    if (copy) {
        memcpy(mempcpy(copy, &size, sizeof size), descriptor, size);
        free(atomic_exchange(&offered, copy));
    }
}

void jfrc_feed_note_clocks(struct jfrc_tick_pair now, double rate)
{
    request.now = now;
    request.rate = rate;
}

const char *jfrc_feed_next_path(void)
{
    return is_ours(&files[!current], &(size_t){0}) ? files[!current].path : NULL;
}

struct jfrc_feed_state jfrc_feed_read(unsigned flags, bool ends_chunk)
{
    request.flags = flags;
    request.ends_chunk = ends_chunk;
    has_request = true;
    sem_post(&asked);
    while (sem_wait(&answered) != 0)
        continue;
    return request.answer;
}

void jfrc_feed_read_last(void)
{
    if (!is_open)
        return;
    int saved_errno = errno;
    wants_last_read = true;
    sem_post(&asked);
    for (int waited_ms = 0; wants_last_read && waited_ms < LAST_READ_MS; waited_ms++)
        jfrc_sleep_until(jfrc_monotonic_ns() + JFRC_NS_PER_MS);
    errno = saved_errno;
}
