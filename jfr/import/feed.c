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

#include "buffers/pool.h"
#include "jfr/format/header.h"
#include "os/file.h"
#include "os/macros.h"
#include "os/system_files.h"
#include "os/thread.h"
#include "os/time.h"

#define NOWHERE "/dev/null"

enum {
    NOWHERE_INDEX = JFRC_FEED_PATH_COUNT - 1,
    LAST_READ_MS = 2000,
    MAX_DESCRIPTORS = 1 << 20,
    MAX_DESCRIPTORS_AT_FORK = 1 << 16, /* a search that fails takes 10 ms */
};

static struct file {
    struct jfrc_file memory;
    char path[sizeof "/proc/self/task//fd/" + 20];
    size_t read_bytes;
    size_t unread_bytes; /* published, but they could not be mapped */
    bool is_muted;       /* the recorder writes to /dev/null in its place */
} files[2];

static uint8_t *_Atomic offered; /* a descriptor after its size, for the thread to free */

/* The caller's between requests, and else the thread's. The semaphores hand them over. */
static size_t current; /* of `files` */
static struct jfrc_pool *the_pool;
static struct jfrc_importer *importer;
static bool has_schema;
static struct jfrc_tick_map ticks;
static struct {
    struct jfrc_tick_pair now;
    double rate;
    unsigned flags;
    bool ends_chunk;
    struct jfrc_feed_state answer;
    uint64_t java_id;
    bool excluded;
} request;

static sem_t asked, answered;
static void (*_Atomic job)(void);
static _Atomic bool is_open, wants_last_read;
static _Atomic bool is_written_to; /* so the recorder may have a descriptor */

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

/* What has been published since the last read. */
struct news {
    size_t start; /* of the page that it begins in */
    size_t seen_bytes, unread_bytes;
    uint8_t *pages; /* from `start` to the header's size, or NULL */
    struct jfrc_header header;
    size_t file_bytes;
};

static bool map_news(int fd, void *context)
{
    struct news *news = context;
    uint8_t bytes[JFRC_HEADER_BYTES];
    struct stat status;
    if (pread(fd, bytes, sizeof bytes, 0) != sizeof bytes || !jfrc_header_decode(bytes, &news->header) ||
        fstat(fd, &status) != 0)
        return false;
    news->file_bytes = (size_t)status.st_size;
    size_t end = news->header.size_bytes;
    if (end > news->seen_bytes && end <= news->file_bytes) {
        /* Writable, as MADV_REMOVE demands. If it fails, the next read tries again. */
        void *pages =
            mmap(NULL, end - news->start, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)news->start);
        news->pages = pages == MAP_FAILED ? NULL : pages;
        news->unread_bytes = news->pages ? 0 : end - news->seen_bytes;
    }
    return true;
}

static void import(struct file *file, const struct news *news, unsigned flags)
{
    size_t page_bytes = (size_t)getpagesize(), end = news->header.size_bytes, size = end - file->read_bytes;
    jfrc_importer_read(importer, jfrc_cursor_over(news->pages + (file->read_bytes - news->start), size),
                       flags | (size > JFRC_FEED_MAX_UNREAD_BYTES ? JFRC_IMPORT_SHEDS : 0));
    file->read_bytes = end;
    size_t first_spent = news->start ? news->start : page_bytes; /* the first page has the header */
    size_t spent_end = end / page_bytes * page_bytes;
    if (spent_end > first_spent)
        madvise(news->pages + (first_spent - news->start), spent_end - first_spent, MADV_REMOVE);
    munmap(news->pages, end - news->start);
}

static struct jfrc_feed_state read_file(struct file *file, unsigned flags)
{
    size_t page_bytes = (size_t)getpagesize();
    struct news news = {.start = file->read_bytes / page_bytes * page_bytes, .seen_bytes = file->read_bytes};
    if (!has_schema || !jfrc_file_use(&file->memory, map_news, &news))
        return (struct jfrc_feed_state){.is_muted = file->is_muted};
    file->unread_bytes = news.unread_bytes;
    if (news.pages)
        import(file, &news, flags);
    bool is_finished = news.header.state == JFRC_CHUNK_COMPLETE && news.header.size_bytes == news.file_bytes;
    if (is_finished && !news.unread_bytes) /* no more constants will come, and at a halt no more reads */
        jfrc_importer_stop_waiting(importer);
    return (struct jfrc_feed_state){jfrc_importer_state(importer), file->is_muted ? 0 : news.file_bytes,
                                    file->is_muted, is_finished};
}

static bool empty(int fd, void *unused JFRC_UNUSED)
{
    return ftruncate(fd, 0) == 0;
}

static void end_chunk(struct file *file)
{
    if (has_schema)
        jfrc_importer_end_chunk(importer);
    jfrc_pool_add_loss(the_pool, file->unread_bytes);
    jfrc_file_use(&file->memory, empty, NULL);
    file->unread_bytes = 0;
    file->read_bytes = JFRC_HEADER_BYTES;
    file->is_muted = false;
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
}

static void exclude(void)
{
    jfrc_importer_exclude(importer, request.java_id, request.excluded);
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
        void (*present_job)(void) = atomic_exchange(&job, NULL);
        if (present_job) {
            present_job();
            sem_post(&answered);
        }
        if (wants_last_read)
            read_last();
    }
    return NULL;
}

/* Only the thread touches the importer, since a last read may come at any time. */
static void have_done(void (*its_job)(void))
{
    job = its_job;
    sem_post(&asked);
    while (sem_wait(&answered) != 0)
        continue;
}

static int make_in_memory(void *context)
{
    struct file *file = context;
    int fd = jfrc_move_out_of_reach(memfd_create("jfrcore-import", MFD_CLOEXEC));
    jfrc_path_of_descriptor(fd, file->path, sizeof file->path);
    return fd;
}

static bool create(struct file *file)
{
    if (!jfrc_file_make(&file->memory, make_in_memory, file))
        return false;
    if (!file->memory.keeper)
        snprintf(file->path, sizeof file->path, "/proc/self/fd/%d", file->memory.fd);
    file->read_bytes = JFRC_HEADER_BYTES;
    return true;
}

/* The limit binds files in memory too. */
static bool file_size_is_limited(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

static const char *start(struct jfrc_pool *pool, struct jfrc_constants *constants)
{
    if (file_size_is_limited())
        return "the size of files is limited (ulimit -f), and a write that fails would end the JVM";
    if (!create(&files[0]) || !create(&files[1]))
        return "no file can be made in memory";
    if (access(files[0].path, R_OK | W_OK) != 0)
        return "/proc cannot be used";
    the_pool = pool;
    sem_init(&asked, 0, 0);
    sem_init(&answered, 0, 0);
    if (!(importer = jfrc_importer_create(pool, constants, &ticks)) ||
        jfrc_start_thread(NULL, "jfrcore-import", run, NULL) != 0)
        return "out of memory or threads";
    is_open = true;
    return NULL;
}

const char *jfrc_feed_open(struct jfrc_pool *pool, struct jfrc_constants *constants)
{
    const char *obstacle = start(pool, constants);
    if (obstacle) {
        jfrc_file_close(&files[0].memory);
        jfrc_file_close(&files[1].memory);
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

void jfrc_feed_exclude(uint64_t java_id, bool excluded)
{
    request.java_id = java_id;
    request.excluded = excluded;
    have_done(exclude);
}

static bool is_open_as(const struct jfrc_file *file, int fd, const struct stat *status)
{
    return (file->keeper || fd != file->fd) && status->st_dev == file->device &&
           status->st_ino == file->inode;
}

/*
 * The recorder's one descriptor, which is in the application's table. It took the lowest free number. In a
 * rotation it has the next file already.
 */
static int find_descriptor(int limit)
{
    struct stat status;
    for (int fd = 0; fd < limit; fd++) {
        if (fstat(fd, &status) == 0 &&
            (is_open_as(&files[0].memory, fd, &status) || is_open_as(&files[1].memory, fd, &status)))
            return fd;
    }
    return -1;
}

void jfrc_feed_mute_if_limited(void)
{
    struct file *file = &files[current];
    int nowhere = file->is_muted || !file_size_is_limited() ? -1 : jfrc_open(NOWHERE, O_RDWR, 0);
    if (nowhere < 0)
        return;
    int fd = find_descriptor(MAX_DESCRIPTORS);
    file->is_muted = fd < 0 || dup3(nowhere, fd, O_CLOEXEC) == fd;
    jfrc_close(nowhere);
}

static bool do_nothing(int fd JFRC_UNUSED, void *unused JFRC_UNUSED)
{
    return true;
}

const char *jfrc_feed_path(int index)
{
    return index == NOWHERE_INDEX ? NOWHERE : files[index].path;
}

int jfrc_feed_next_path(void)
{
    struct file *next = &files[!current];
    is_written_to = true;
    next->is_muted = file_size_is_limited();
    if (next->is_muted)
        return NOWHERE_INDEX;

    return next->memory.keeper || jfrc_file_use(&next->memory, do_nothing, NULL) ? !current : -1;
}

void jfrc_feed_note_end(void)
{
    is_written_to = false;
}

struct jfrc_feed_state jfrc_feed_read(unsigned flags, bool ends_chunk)
{
    request.flags = flags;
    request.ends_chunk = ends_chunk;
    have_done(answer);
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

/* Or HotSpot's report of the child's crash would end the parent's chunk. The table may be full. */
static void give_child_its_own_file(void)
{
    int saved_errno = errno, fd = find_descriptor(MAX_DESCRIPTORS_AT_FORK);
    jfrc_close(fd);
    int own = fd < 0 ? fd : memfd_create("nowhere", MFD_CLOEXEC);
    if (own >= 0 && own != fd) {
        dup3(own, fd, O_CLOEXEC);
        jfrc_close(own);
    }
    errno = saved_errno;
}

JFRC_AFTER_FORK(2)
{
    if (is_written_to)
        give_child_its_own_file();
    is_open = is_written_to = false; /* nobody would answer */
}
