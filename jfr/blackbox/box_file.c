#include "jfr/blackbox/box_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "jfr/blackbox/names.h"
#include "jfr/format/header.h"
#include "os/file.h"
#include "os/private_file.h"
#include "os/time.h"

enum {
    ALIVE_BYTE = 0,
    CLAIM_BYTE = 1,
    LISTING_BYTES = 1024,
};

static bool is_running(int fd)
{
    struct flock lock = {.l_type = F_RDLCK, .l_start = ALIVE_BYTE, .l_len = 1};
    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

bool jfrc_box_lock(int fd)
{
    return fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0;
}

static bool lock_claim_byte(int fd, short type)
{
    return fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = type, .l_start = CLAIM_BYTE, .l_len = 1}) == 0;
}

bool jfrc_box_share(int fd)
{
    return lock_claim_byte(fd, F_RDLCK) || (errno != EAGAIN && errno != EACCES);
}

void jfrc_box_let_go(int fd)
{
    int saved_errno = errno;
    lock_claim_byte(fd, F_UNLCK);
    errno = saved_errno;
}

int jfrc_box_claim(const char *path)
{
    struct stat file;
    int fd = jfrc_open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK, 0);
    if (fd >= 0 && lock_claim_byte(fd, F_WRLCK) && fstat(fd, &file) == 0 && file.st_nlink > 0)
        return fd;
    jfrc_close(fd);
    return -1;
}

void jfrc_box_read_head(int fd, struct jfrc_box_head *head)
{
    /* The lock comes first: what a dead process has written is final. */
    *head = (struct jfrc_box_head){.is_running = is_running(fd)};
    struct jfrc_region_header header = {0};
    struct stat file;
    if (fstat(fd, &file) != 0 || !S_ISREG(file.st_mode) ||
        (file.st_size > 0 && jfrc_read_at(fd, &header, sizeof header, 0) != sizeof header))
        return;
    head->file_bytes = (uint64_t)file.st_size;
    head->used_bytes = header.top < head->file_bytes ? header.top : head->file_bytes;
    head->version = header.version;
    head->kind = memcmp(header.magic, (char[sizeof header.magic]){0}, sizeof header.magic) == 0
                     ? JFRC_HEAD_BLANK
                 : memcmp(header.magic, JFRC_REGION_MAGIC, sizeof header.magic) != 0 ? JFRC_HEAD_FOREIGN
                 : !jfrc_region_can_read(header.version)                             ? JFRC_HEAD_OTHER_VERSION
                                                                                     : JFRC_HEAD_VALID;
    struct jfrc_life_record *life = &head->life;
    uint32_t type = 0; /* of a block, which comes just before its payload */
    if (head->kind == JFRC_HEAD_VALID && header.life_offset > JFRC_LINE_BYTES)
        jfrc_read_at(fd, &type, sizeof type, header.life_offset - sizeof type);
    head->has_life = type == JFRC_BLOCK_LIFE && jfrc_life_read(fd, header.life_offset, life);
    if (!head->has_life)
        life->start_ns = life->seen_ns = jfrc_ns_of(file.st_mtim);
    life->pid = header.pid;
    if (head->is_running || life->state == JFRC_LIFE_RUNNING)
        life->state = head->is_running ? JFRC_LIFE_RUNNING : JFRC_LIFE_KILLED;
    if (life->state != JFRC_LIFE_CRASHED)
        life->signal = 0;
}

static bool read_running(int fd, size_t size, struct jfrc_snapshot *snapshot)
{
    void *image = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
    if (image == MAP_FAILED)
        return false;
    bool is_taken = jfrc_snapshot_take(snapshot, image, size, true);
    munmap(image, size);
    errno = ENOMEM;
    return is_taken;
}

/* It is not mapped, since a hole or a bad sector would raise SIGBUS. */
static bool read_dead(int fd, size_t size, struct jfrc_snapshot *snapshot)
{
    void *image = malloc(size + 1);
    bool is_short = image && jfrc_read_at(fd, image, size, 0) != size;
    bool is_taken = image && !is_short && jfrc_snapshot_take(snapshot, image, size, false);
    free(image);
    errno = is_short ? EIO : ENOMEM;
    return is_taken;
}

bool jfrc_box_read(int fd, const struct jfrc_box_head *head, struct jfrc_snapshot *snapshot)
{
    *snapshot = (struct jfrc_snapshot){0};
    return head->is_running ? read_running(fd, head->file_bytes, snapshot)
                            : read_dead(fd, head->used_bytes, snapshot);
}

static size_t folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash + 1 - path) : 0;
}

/* The longest end of `recorded` that names a directory beside `path`. */
static bool find_beside(char found[PATH_MAX], const char *recorded, const char *path)
{
    struct stat directory;
    if (strstr(recorded, "/..") || !jfrc_is_repository_name(recorded + folder_length(recorded)))
        return false;
    for (const char *slash = recorded; (slash = strchr(slash, '/')); slash++) {
        if (snprintf(found, PATH_MAX, "%.*s%s", (int)folder_length(path), path, slash + 1) < PATH_MAX &&
            lstat(found, &directory) == 0 && S_ISDIR(directory.st_mode))
            return true;
    }
    return false;
}

void jfrc_box_find_repositories(struct jfrc_snapshot *snapshot, const char *path)
{
    struct jfrc_bytes recorded = snapshot->repositories;
    snapshot->repositories = (struct jfrc_bytes){0};
    for (size_t at = 0; at < recorded.size; at += strlen((char *)recorded.data + at) + 1) {
        char found[PATH_MAX];
        const char *place = (char *)recorded.data + at;
        place = find_beside(found, place, path) ? found : place;
        jfrc_bytes_put(&snapshot->repositories, place, strlen(place) + 1);
    }
    jfrc_bytes_free(&recorded);
}

struct walk {
    bool removes;
    bool is_in_repository;
    uint64_t ticks_per_second; /* of the box's chunks, where another process's may lie among them. Else 0 */
    uint64_t bytes;
};

/* A number or a date, in the digits of any locale. rotation.c of the natives makes a .next for a moment. */
static bool is_named_by_a_recorder(const char *name)
{
    const char *ending = name;
    while ((*ending >= '0' && *ending <= '9') || *ending == '_' || (unsigned char)*ending > 0x7f)
        ending++;
    return name[0] >= '0' && name[0] <= '9' &&
           (strcmp(ending, ".jfr") == 0 || strcmp(ending, ".part") == 0 || strcmp(ending, ".jfr.next") == 0 ||
            strcmp(ending, ".part.next") == 0);
}

/* JVMs that have one pid, and start within one second, choose the same repository. */
static bool is_a_strangers(const struct walk *walk, int directory, const char *name)
{
    if (!walk->ticks_per_second)
        return false;
    uint8_t bytes[JFRC_HEADER_BYTES];
    struct jfrc_header header;
    int fd = jfrc_move_out_of_reach(
        (int)syscall(SYS_openat, directory, name, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC));
    bool is_strange =
        fd < 0 ||
        (jfrc_read_at(fd, bytes, sizeof bytes, 0) == sizeof bytes &&
         (!jfrc_header_decode(bytes, &header) || header.ticks_per_second != walk->ticks_per_second));
    jfrc_close(fd);
    return is_strange;
}

static void walk_directory(struct walk *walk, int parent, const char *name, bool is_repository);

static void visit(void *context, int directory, const char *name)
{
    struct walk *walk = context;
    struct stat file;
    if (!walk->is_in_repository && jfrc_is_repository_name(name))
        walk_directory(walk, directory, name, true);
    if (!walk->is_in_repository || !is_named_by_a_recorder(name) ||
        fstatat(directory, name, &file, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(file.st_mode))
        return;
    walk->bytes += jfrc_bytes_on_disk(&file);
    if (walk->removes && file.st_uid == geteuid() && !is_a_strangers(walk, directory, name))
        unlinkat(directory, name, 0);
}

static void walk_directory(struct walk *walk, int parent, const char *name, bool is_repository)
{
    uint64_t listing[LISTING_BYTES / sizeof(uint64_t)];
    struct jfrc_file held;
    int fd = jfrc_file_hold(
        &held, jfrc_move_out_of_reach(
                   (int)syscall(SYS_openat, parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)));
    if (fd < 0)
        return;
    walk->is_in_repository = is_repository;
    jfrc_list_directory(fd, listing, sizeof listing, visit, walk);
    walk->is_in_repository = false;
    if (jfrc_file_is_intact(&held)) /* jfrc_file_close() takes more of a handler's stack */
        jfrc_close(fd);
    if (walk->removes)
        unlinkat(parent, name, AT_REMOVEDIR);
}

uint64_t jfrc_box_chunk_bytes(const char *path)
{
    char chunks[PATH_MAX];
    struct walk walk = {0};
    walk_directory(&walk, AT_FDCWD, jfrc_sibling(chunks, path, JFRC_CHUNKS_SUFFIX), false);
    return walk.bytes;
}

/* The box goes last, so that nothing is left without it. */
void jfrc_box_remove(const char *path, const struct jfrc_snapshot *snapshot)
{
    char other[PATH_MAX];
    struct walk walk = {.removes = true,
                        .ticks_per_second = snapshot ? snapshot->progress.ticks_per_second : 0};
    const char *repositories = snapshot ? (const char *)snapshot->repositories.data : NULL;
    for (size_t at = 0; snapshot && at < snapshot->repositories.size; at += strlen(repositories + at) + 1) {
        if (find_beside(other, repositories + at, path))
            walk_directory(&walk, AT_FDCWD, other, true);
    }
    walk.ticks_per_second = 0;
    walk_directory(&walk, AT_FDCWD, jfrc_sibling(other, path, JFRC_CHUNKS_SUFFIX), false);
    unlink(jfrc_sibling(other, path, JFRC_PART_SUFFIX));
    unlink(path);
}
