#include "jfr/blackbox/crash.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "jfr/blackbox/from_box.h"
#include "os/cancellation.h"
#include "os/file.h"
#include "os/lock.h"
#include "os/log.h"
#include "os/memory.h"
#include "os/thread.h"
#include "os/time.h"

enum {
    WAIT_MS = 30000,
    LONGEST_DUMP_SECONDS = 120,
    MAX_LOADED_FILES = 1 << 16, /* in case the list has been overwritten */
};

static pthread_mutex_t directory_lock = PTHREAD_MUTEX_INITIALIZER;
static char the_directory[PATH_MAX]; /* a crash reads it without the lock, and its last byte is always 0 */

static _Atomic pthread_t dumper;
static _Atomic bool is_done;

void jfrc_crash_set_directory(const char *directory)
{
    jfrc_lock(&directory_lock);
    snprintf(the_directory, sizeof the_directory, "%s", directory);
    jfrc_unlock(&directory_lock);
}

/* By the list that the dynamic linker keeps for debuggers, since its functions take locks. */
static const char *find_code(uint64_t *address)
{
    const struct link_map *found = NULL, *file = _r_debug.r_map;
    for (int count = 0; file && count < MAX_LOADED_FILES; file = file->l_next, count++) {
        if (file->l_addr <= *address && (!found || file->l_addr > found->l_addr))
            found = file;
    }
    if (!found || *address > (uintptr_t)found->l_ld) /* which lies after all of a file's code */
        return "unknown";
    *address -= found->l_addr;
    return found->l_name && found->l_name[0] ? basename(found->l_name) : program_invocation_short_name;
}

static enum jfrc_status write_out(void *fd, const void *data, size_t size)
{
    return jfrc_write_fully(*(const int *)fd, data, size) ? JFRC_OK : JFRC_ERROR_IO;
}

enum outcome {
    NOT_WRITTEN,
    LACKS_CHUNKS,
    WHOLE,
};

static enum outcome write_recording(struct jfrc_region *region, int fd)
{
    struct jfrc_output output = {.opts = {.write = write_out, .context = &fd}};
    struct jfrc_snapshot snapshot;
    jfrc_region_freeze(region, true);
    bool was_taken = jfrc_snapshot_take(&snapshot, jfrc_region_image(region), SIZE_MAX, true);
    if (was_taken && snapshot.is_torn) { /* by a merging of free blocks that began before the freeze */
        jfrc_snapshot_free(&snapshot);
        was_taken = jfrc_snapshot_take(&snapshot, jfrc_region_image(region), SIZE_MAX, true);
    }
    jfrc_region_freeze(region, false);
    if (was_taken && snapshot.is_torn)
        jfrc_log_last_words("the crash dump may lack events: ", "their memory was changing");
    if (was_taken)
        jfrc_recover_box(&output, "", &snapshot, find_code);
    jfrc_snapshot_free(&snapshot);
    return output.status != JFRC_OK || output.chunk_count == 0 ? NOT_WRITTEN
           : output.passing_error                              ? LACKS_CHUNKS
                                                               : WHOLE;
}

static void put_text(struct jfrc_bytes *bytes, const char *text)
{
    jfrc_bytes_put(bytes, text, strlen(text));
}

static void put_decimal(struct jfrc_bytes *bytes, unsigned number)
{
    if (number >= 10)
        put_decimal(bytes, number / 10);
    jfrc_bytes_put_byte(bytes, (uint8_t)('0' + number % 10));
}

/* It appears whole or not at all, and takes the place of nothing but a regular file. */
static enum outcome write_through(struct jfrc_region *region, const char *path, const char *temporary,
                                  mode_t mode)
{
    struct stat old;
    if (lstat(path, &old) == 0 && !S_ISREG(old.st_mode))
        return NOT_WRITTEN;
    unlink(temporary);
    int fd = jfrc_open(temporary, O_WRONLY | O_CREAT | O_EXCL, jfrc_mode_to_replace(path, mode));
    if (fd < 0)
        return NOT_WRITTEN;
    enum outcome outcome = write_recording(region, fd);
    if (syscall(SYS_close, fd) != 0 || outcome == NOT_WRITTEN || rename(temporary, path) != 0) {
        unlink(temporary);
        return NOT_WRITTEN;
    }
    if (outcome == LACKS_CHUNKS)
        jfrc_log_last_words(
            "for lack of descriptors or memory, or by a fault of the disk, chunks are missing from ", path);
    return outcome;
}

static enum outcome write_file(struct jfrc_region *region, const char *path, mode_t mode)
{
    struct jfrc_bytes temporary = {0};
    jfrc_bytes_put(&temporary, path, jfrc_path_stem_bytes(path));
    put_text(&temporary, ".crash-");
    put_decimal(&temporary, (unsigned)getpid());
    jfrc_bytes_put(&temporary, ".part", sizeof ".part");
    enum outcome outcome =
        temporary.failed ? NOT_WRITTEN : write_through(region, path, (char *)temporary.data, mode);
    jfrc_bytes_free(&temporary);
    return outcome;
}

static void dump(struct jfrc_region *region, const char *given_path)
{
    struct jfrc_bytes path = {0};
    if (given_path) {
        put_text(&path, given_path);
    } else {
        put_text(&path, the_directory);
        put_text(&path, path.size ? "/hs_err_pid" : "hs_err_pid");
        put_decimal(&path, (unsigned)getpid());
        put_text(&path, ".jfr");
    }
    jfrc_bytes_put_byte(&path, 0);
    if (!path.failed)
        jfrc_log_last_words(write_file(region, (char *)path.data, 0600) != NOT_WRITTEN
                                ? "the process ends abruptly, and its flight recording is in "
                                : "the process ends abruptly, and its flight recording cannot be written to ",
                            (char *)path.data);
    jfrc_bytes_free(&path);
}

/* A hung disk or a full pipe must not keep a crashed process from ending. Not libc's calls, which may
 * allocate. */
static void dump_in_time(struct jfrc_region *region, const char *path)
{
    int timer;
    struct sigevent death = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    bool has_timer = syscall(SYS_timer_create, CLOCK_MONOTONIC, &death, &timer) == 0;
    if (has_timer)
        syscall(SYS_timer_settime, timer, 0, &(struct itimerspec){.it_value.tv_sec = LONGEST_DUMP_SECONDS},
                NULL);
    dump(region, path);
    if (has_timer)
        syscall(SYS_timer_delete, timer);
}

bool jfrc_crash_write_quietly(struct jfrc_region *region, const char *path)
{
    if (!atomic_compare_exchange_strong(&dumper, &(pthread_t){0}, pthread_self()))
        return false;
    int cancellation = jfrc_cancellation_off();
    unsigned held_signals = jfrc_begin_writing();
    jfrc_memory_avoid_heap(true);
    bool is_written = write_file(region, path, 0666) == WHOLE; /* else the chunks must stay */
    jfrc_memory_avoid_heap(false);
    jfrc_end_writing(held_signals);
    jfrc_cancellation_restore(cancellation);
    dumper = 0;
    return is_written;
}

void jfrc_crash_survived(void)
{
    if (pthread_equal(dumper, pthread_self()) && atomic_exchange(&is_done, false))
        dumper = 0;
}

void jfrc_crash_dump(struct jfrc_region *region, const char *path)
{
    int saved_errno = errno;
    pthread_t first = 0;
    if (atomic_compare_exchange_strong(&dumper, &first, pthread_self())) {
        int cancellation = jfrc_cancellation_off();
        unsigned held_signals = jfrc_begin_writing();
        jfrc_memory_avoid_heap(true);
        dump_in_time(region, path);
        jfrc_memory_avoid_heap(false);
        jfrc_end_writing(held_signals);
        jfrc_cancellation_restore(cancellation);
        is_done = true;
    }
    for (int waited_ms = 0;
         !is_done && dumper && !pthread_equal(first, pthread_self()) && waited_ms < WAIT_MS; waited_ms++)
        jfrc_sleep_until(jfrc_monotonic_ns() + JFRC_NS_PER_MS);
    errno = saved_errno;
}

JFRC_AFTER_FORK(2)
{
    directory_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    dumper = 0;
    is_done = false;
}
