#include "attach/target.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "attach/error.h"
#include "jfr/format/bytes.h"
#include "jfr/runtime/unrecorded.h"
#include "os/file.h"

enum {
    MAX_FILE_BYTES = 64 << 20,
    HEAD_BYTES = 4096, /* of a library, with its notes */
};

/* With a NUL after it, and empty if it cannot be read. */
static struct jfrc_bytes read_file(int folder, const char *name)
{
    struct jfrc_bytes content = {0};
    int file = openat(folder, name, O_RDONLY | O_CLOEXEC);
    char piece[4096];
    for (ssize_t count; file >= 0 && content.size < MAX_FILE_BYTES && !content.failed &&
                        (count = read(file, piece, sizeof piece)) > 0;)
        jfrc_bytes_put(&content, piece, (size_t)count);
    jfrc_close(file);
    if (content.size)
        jfrc_bytes_put_byte(&content, 0);
    if (content.failed)
        jfrc_bytes_free(&content);
    return content;
}

static const char *text_of(const struct jfrc_bytes *content)
{
    return content->size ? (const char *)content->data : "";
}

/* Number `index` of a line of the status file, or the last if it has fewer. `key` starts with a line feed. */
static unsigned long long status_number(const char *status, const char *key, int index, int base)
{
    unsigned long long number = 0;
    char *at = strstr(status, key);
    if (at)
        at += strlen(key);
    for (; at && *at == '\t' && index >= 0; index--)
        number = strtoull(at, &at, base);
    return number;
}

static bool read_status(struct jfrc_target *target, const char *status)
{
    const char *line = strstr(status, "\nState:\t");
    const char *state = line ? line + strlen("\nState:\t") : "X";
    if (*state == 'Z' || *state == 'X')
        return jfrc_attach_fail("process %d has ended", target->pid);
    pid_t process = (pid_t)status_number(status, "\nTgid:", 0, 10);
    if (process != target->pid)
        return jfrc_attach_fail("%d is a thread of process %d, not a process", target->pid, process);

    target->user = (uid_t)status_number(status, "\nUid:", 1, 10);
    gid_t group = (gid_t)status_number(status, "\nGid:", 1, 10);
    if (geteuid() != 0 && target->user != geteuid())
        return jfrc_attach_fail("process %d belongs to user %u: only that user and root may attach",
                                target->pid, target->user);
    if (geteuid() != 0 && group != getegid())
        return jfrc_attach_fail("process %d runs in group %u: only that group and root may attach",
                                target->pid, group);

    if (*state == 't')
        return jfrc_attach_fail("process %d is stopped by a debugger, so it cannot answer", target->pid);
    if (*state == 'T')
        return jfrc_attach_fail("process %d is stopped, so it cannot answer (SIGCONT lets it go on)",
                                target->pid);
    pid_t own_pid = (pid_t)status_number(status, "\nNSpid:", INT_MAX, 10);
    target->own_pid = own_pid ? own_pid : target->pid;
    target->catches_quit = status_number(status, "\nSigCgt:", 0, 16) >> (SIGQUIT - 1) & 1;
    return true;
}

bool jfrc_target_refresh(struct jfrc_target *target)
{
    struct jfrc_bytes status = read_file(target->proc, "status");
    bool is_running = read_status(target, text_of(&status));
    jfrc_bytes_free(&status);
    return is_running;
}

static bool has_our_threads(const struct jfrc_target *target)
{
    return jfrc_target_has_thread(target, "jfrcore-flush") ||
           jfrc_target_has_thread(target, "jfrcore-import");
}

/*
 * The target chooses the name, so it is opened for reading only once it is seen to be a plain file, and none
 * of the kernel's, which have no size. Else -1.
 */
static int open_its_file(const struct jfrc_target *target, const char *name, struct stat *status)
{
    int entry = openat(target->root, name + 1, O_PATH | O_NOFOLLOW | O_CLOEXEC), file = -1;
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", entry);
    if (entry >= 0 && fstat(entry, status) == 0 && S_ISREG(status->st_mode) && status->st_size > 0)
        file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    jfrc_close(entry);
    return file;
}

/* It may have any name, and has no threads before it records. */
static void look_for_library(struct jfrc_target *target, const char *maps)
{
    static const struct jfrc_mark mark = JFRC_MARK;
    for (const char *at = maps; (at = strstr(at, " r-xp ")); at += strcspn(at, "\n")) {
        char path[PATH_MAX], head[HEAD_BYTES];
        at += strcspn(at, "/\n");
        snprintf(path, sizeof path, "%.*s", (int)strcspn(at, "\n"), at);
        int file = path[0] ? open_its_file(target, path, &(struct stat){0}) : -1;
        bool is_ours =
            file >= 0 && memmem(head, jfrc_read_at(file, head, sizeof head, 0), &mark, sizeof mark);
        jfrc_close(file);
        target->has_jfrcore |= is_ours;
        if (is_ours && strstr(path, "/libjfrcore.so")) /* another file may only contain it */
            memcpy(target->library, path, sizeof path);
    }
}

static bool read_maps(struct jfrc_target *target)
{
    struct jfrc_bytes content = read_file(target->proc, "maps");
    const char *maps = text_of(&content);
    bool is_jvm = strstr(maps, "/libjvm.so");
    target->has_jfrcore =
        strstr(maps, "/libjfrcore.so") || has_our_threads(target); /* its file may be gone */
    if (is_jvm)
        look_for_library(target, maps);
    const char *counters = strstr(maps, "/tmp/hsperfdata_");
    if (counters)
        snprintf(target->counters, sizeof target->counters, "%.*s", (int)strcspn(counters, "\n"), counters);
    jfrc_bytes_free(&content);
    return is_jvm || jfrc_attach_fail("process %d is not a HotSpot JVM", target->pid);
}

/* A process with capabilities hides its root and its mappings even from its own user, but not these. */
static bool look_from_outside(struct jfrc_target *target)
{
    struct jfrc_bytes ours = read_file(AT_FDCWD, "/proc/self/mountinfo"),
                      theirs = read_file(target->proc, "mountinfo");
    bool has_our_view = ours.size > 0 && strcmp(text_of(&ours), text_of(&theirs)) == 0;
    jfrc_bytes_free(&ours);
    jfrc_bytes_free(&theirs);
    if (!has_our_view ||
        (target->root = jfrc_move_out_of_reach(open("/", O_PATH | O_DIRECTORY | O_CLOEXEC))) < 0)
        return jfrc_attach_fail("cannot look into process %d, which has mounts of its own: attach as root",
                                target->pid);
    target->hides_libraries = true;
    target->has_jfrcore = has_our_threads(target);
    return jfrc_target_has_thread(target, "VM Thread") ||
           jfrc_attach_fail("process %d is not a HotSpot JVM", target->pid);
}

/* In another root, a link would lead into our own files. */
static bool open_tmp(struct jfrc_target *target)
{
    struct stat ours, theirs;
    bool is_same_root = stat("/", &ours) == 0 && fstat(target->root, &theirs) == 0 &&
                        ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
    target->tmp = jfrc_move_out_of_reach(
        openat(target->root, "tmp", O_PATH | O_DIRECTORY | O_CLOEXEC | (is_same_root ? 0 : O_NOFOLLOW)));
    return target->tmp >= 0 || jfrc_attach_fail("cannot open the /tmp of process %d: %m", target->pid);
}

bool jfrc_target_open(struct jfrc_target *target, pid_t pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d", pid);
    *target = (struct jfrc_target){.pid = pid, .root = -1, .tmp = -1};
    target->proc = jfrc_move_out_of_reach(open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (target->proc < 0)
        return errno == ENOENT ? jfrc_attach_fail("there is no process %d", pid)
                               : jfrc_attach_fail("cannot open %s: %m", path);
    if (!jfrc_target_refresh(target))
        return false;
    target->root = jfrc_move_out_of_reach(openat(target->proc, "root", O_PATH | O_DIRECTORY | O_CLOEXEC));
    if (target->root < 0 && errno == EACCES)
        return look_from_outside(target) && open_tmp(target);
    if (target->root < 0)
        return jfrc_attach_fail("cannot look into process %d: %s/root: %m", pid, path);
    return read_maps(target) && open_tmp(target);
}

void jfrc_target_close(struct jfrc_target *target)
{
    jfrc_close(target->proc);
    jfrc_close(target->root);
    jfrc_close(target->tmp);
}

bool jfrc_target_has_thread(const struct jfrc_target *target, const char *name)
{
    struct dirent **threads = NULL;
    int count = scandirat(target->proc, "task", &threads, NULL, NULL);
    bool is_found = false;
    for (int i = 0; i < count; i++) {
        if (!is_found) {
            char path[sizeof "task//comm" + NAME_MAX];
            snprintf(path, sizeof path, "task/%s/comm", threads[i]->d_name);
            struct jfrc_bytes its_name = read_file(target->proc, path);
            size_t length = strnlen(name, 15);
            is_found = strncmp(text_of(&its_name), name, length) == 0 && text_of(&its_name)[length] == '\n';
            jfrc_bytes_free(&its_name);
        }
        free(threads[i]);
    }
    free(threads);
    return is_found;
}

static bool file_has(int folder, const char *name, const char *bytes, size_t count)
{
    struct jfrc_bytes content = read_file(folder, name);
    bool is_found = memmem(text_of(&content), content.size, bytes, count);
    jfrc_bytes_free(&content);
    return is_found;
}

bool jfrc_target_has_attach_disabled(const struct jfrc_target *target)
{
    /* A counter's text follows its name. This one's first digit says whether the JVM can be attached to. */
    static const char counter[] = "sun.rt.jvmCapabilities\0"
                                  "0";
    static const char flag[] = "-XX:+DisableAttachMechanism";
    struct stat status;
    int file = open_its_file(target, target->counters, &status);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    bool is_disabled = file >= 0 && status.st_uid == target->user
                           ? file_has(AT_FDCWD, path, counter, sizeof counter - 1)
                           : file_has(target->proc, "cmdline", flag, sizeof flag - 1) ||
                                 file_has(target->proc, "environ", flag, sizeof flag - 1);
    jfrc_close(file);
    return is_disabled;
}
