/* The linker sends the chunk writer's system calls here, and each in turn fails. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "os/log.h"
#include "tests/recorder/fixture.h"

_Atomic bool disk_hangs;
static _Atomic int call_count, first_failure, failure_count;

static bool must_fail(void)
{
    int call = call_count++;
    bool fails = call >= first_failure && call - first_failure < failure_count;
    if (fails)
        errno = EIO;
    return fails;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
#define WRAP(type, name, parameters, ...)                     \
    type __real_##name parameters;                            \
    type __wrap_##name parameters                             \
    {                                                         \
        return must_fail() ? -1 : __real_##name(__VA_ARGS__); \
    }

WRAP(int, jfrc_open, (const char *path, int flags, mode_t mode), path, flags, mode)
WRAP(ssize_t, pread, (int fd, void *data, size_t size, off_t offset), fd, data, size, offset)
WRAP(int, ftruncate, (int fd, off_t size), fd, size)
WRAP(int, fstat, (int fd, struct stat *status), fd, status)

ssize_t __real_pwritev(int fd, const struct iovec *parts, int count, off_t offset);

/* A write that fails leaves half of its first part behind. */
ssize_t __wrap_pwritev(int fd, const struct iovec *parts, int count, off_t offset)
{
    while (disk_hangs)
        usleep(1000);
    if (!must_fail())
        return __real_pwritev(fd, parts, count, offset);
    __real_pwritev(fd, &(struct iovec){parts->iov_base, parts->iov_len / 2}, 1, offset);
    errno = EIO;
    return -1;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

TestSuite(system_calls, .init = set_up, .fini = tear_down);

/* Two chunks, with flushes, a type that is read again and a deletion. Returns how many calls they took. */
static int record_with_failures(int first, int count, uint32_t number)
{
    forget_late_type();
    call_count = 0;
    first_failure = first;
    failure_count = count;
    rotate_to(0);
    jfrc_recorder_begin(recorder);
    uint64_t committed = commit(writer, NUMBERED_ID, number, number + 10);
    jfrc_recorder_flush(recorder);
    committed += commit(writer, NUMBERED_ID, number + 10, number + 20);
    rotate_to(1);
    committed += commit(writer, LATE_ID, number + 20, number + 30);
    jfrc_pool_collect(jfrc_recorder_pool(recorder));
    jfrc_pool_wake(jfrc_recorder_pool(recorder));
    usleep(500); /* mostly enough for the flusher */
    announce_late_type();
    jfrc_recorder_flush(recorder);
    unlink(chunk_path(1));
    committed += commit(writer, NUMBERED_ID, number + 30, number + 40);
    jfrc_recorder_set_output(recorder, NULL);
    int calls = call_count;
    failure_count = 0;
    rotate_to(2);
    jfrc_recorder_end(recorder);

    uint64_t found = 0;
    for (int index = 0; index < 3; index++) {
        struct stat file;
        if (stat(chunk_path(index), &file) == 0 && file.st_size > 0) {
            struct content content = read_chunk(index);
            cr_assert_eq(content.header.state, JFRC_CHUNK_COMPLETE, "%d failures from call %d", count, first);
            found += content.bytes + content.lost_bytes;
        }
        unlink(chunk_path(index));
    }
    cr_assert_eq(found, committed, "%d failures from call %d", count, first);
    return calls;
}

Test(system_calls, whichever_fail_chunks_stay_valid_and_every_byte_is_counted)
{
    jfrc_log_set_threshold(JFRC_LOG_OFF);
    static const int lengths[] = {1, 2, 5, 1000};
    uint32_t number = 0;
    int calls = record_with_failures(0, 0, number);
    cr_assert_gt(calls, 40);
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
        for (int first = 0; first < calls; first++)
            record_with_failures(first, lengths[i], number += 40);
    }
}
