#include "attach/library.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "attach/error.h"
#include "attach/hotspot.h"
#include "attach/wire.h"
#include "jvm_dtrace.h"
#include "os/file.h"

#define LIBRARY "libjfrcore.so"
#define SONAME LIBRARY ".0"
#define SOCKET "socket"

/* A folder of our own in the JVM's /tmp. It holds the socket for a moment, and any copy of the library. */
struct meeting {
    struct jfrc_target *target;
    char name[sizeof ".jfrcore-XXXXXX"];
    int folder;
    int listener;
    bool may_yet_load; /* the JVM has not answered, so it may still have our request */
    bool was_refused;  /* the JVM answered, but could not open the library */
};

static bool is_file(char found[PATH_MAX], const char *folder, const char *place)
{
    char candidate[PATH_MAX];
    return snprintf(candidate, sizeof candidate, "%s/%s/" LIBRARY, folder, place) < PATH_MAX &&
           realpath(candidate, found);
}

/* The shared library that this code is in. In a program with the static one, that of the same installation.
 */
static bool find_library(char found[PATH_MAX])
{
    static const char here = 0;
    const char *chosen = secure_getenv("JFRCORE_LIBRARY");
    if (chosen)
        return realpath(chosen, found) || jfrc_attach_fail("JFRCORE_LIBRARY is %s: %m", chosen);
    Dl_info self;
    if (dladdr(&here, &self) && strstr(self.dli_fname, LIBRARY) && realpath(self.dli_fname, found))
        return true;
    char program[PATH_MAX];
    const char *folder = realpath("/proc/self/exe", program) ? dirname(program) : "/";
    return is_file(found, folder, ".") || is_file(found, folder, JFRC_LIBRARY_FROM_PROGRAM) ||
           is_file(found, folder, "../lib") || is_file(found, JFRC_LIBRARY_DIR, ".") ||
           jfrc_attach_fail("cannot find " LIBRARY " near %s or in " JFRC_LIBRARY_DIR
                            " (JFRCORE_LIBRARY can name it)",
                            folder);
}

static bool is_empty(int folder)
{
    struct dirent **entries = NULL;
    int count = scandirat(folder, ".", &entries, NULL, NULL);
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    return count == 2;
}

/* A JVM that runs as root can swap the folder's entries too, so not by its name. */
static bool hand_socket_over(const struct meeting *meeting)
{
    int entry = openat(meeting->folder, SOCKET, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", entry);
    bool is_done = entry >= 0 && fstat(entry, &status) == 0 && S_ISSOCK(status.st_mode) &&
                   status.st_nlink == 1 && chmod(path, 0600) == 0 &&
                   (status.st_uid == meeting->target->user || /* systemd's ~@privileged kills for the call */
                    fchownat(entry, "", meeting->target->user, (gid_t)-1, AT_EMPTY_PATH) == 0);
    jfrc_close(entry);
    return is_done;
}

static bool open_meeting(struct meeting *meeting)
{
    const struct jfrc_target *target = meeting->target;
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d/.jfrcore-XXXXXX", target->tmp);
    if (!mkdtemp(path))
        return false;
    memcpy(meeting->name, strrchr(path, '/') + 1, sizeof meeting->name);

    /* Whoever owns that /tmp can swap its entries, so all else goes through a folder that is seen to be ours.
     */
    struct stat status;
    meeting->folder = openat(target->tmp, meeting->name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (meeting->folder < 0 || fstat(meeting->folder, &status) != 0 || status.st_uid != geteuid() ||
        (status.st_mode & (S_IRWXG | S_IRWXO)) || !is_empty(meeting->folder))
        return false;
    snprintf(path, sizeof path, "/proc/self/fd/%d/" SOCKET, meeting->folder);
    meeting->listener = jfrc_socket_listen(path);
    return meeting->listener >= 0 && hand_socket_over(meeting) && fchmod(meeting->folder, 0755) == 0;
}

static void close_meeting(struct meeting *meeting)
{
    if (meeting->listener >= 0)
        unlinkat(meeting->folder, SOCKET, 0);
    if (meeting->name[0])
        unlinkat(meeting->target->tmp, meeting->name, AT_REMOVEDIR); /* unless it has the copy */
    jfrc_close(meeting->listener);
    jfrc_close(meeting->folder);
}

/* The library has connected by the time that HotSpot answers. */
static int accept_target(const struct meeting *meeting)
{
    int socket;
    while ((socket = accept4(meeting->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0 &&
           jfrc_socket_peer(socket).pid != meeting->target->pid)
        close(socket);
    return jfrc_move_out_of_reach(socket);
}

static int load(struct meeting *meeting, const char *path)
{
    char option[64];
    snprintf(option, sizeof option, JFRC_CLIENT_OPTION "/tmp/%s/" SOCKET, meeting->name);
    struct jfrc_bytes output = {0};
    long status;
    int socket = -1;
    meeting->was_refused = false;
    for (uint64_t deadline_ns = jfrc_deadline_ns(JFRC_START_UP_SECONDS);;) {
        meeting->may_yet_load =
            !jfrc_hotspot_run(meeting->target, "load", (const char *[]){path, "true", option},
                              JFRC_ATTACH_TIMEOUT_SECONDS, &status, &output);
        /* So later JDKs answer while they start. */
        if (meeting->may_yet_load || !strstr((char *)output.data, "live phase") ||
            jfrc_monotonic_ns() >= deadline_ns)
            break;
        jfrc_sleep_until(jfrc_monotonic_ns() + 10 * JFRC_NS_PER_MS);
    }
    if (!meeting->may_yet_load && (socket = accept_target(meeting)) < 0) {
        char *text = (char *)output.data;
        for (char *end; (end = strchr(text, '\n'));)
            *end = end[1] ? ' ' : '\0';
        meeting->was_refused = !strstr(text, "return code");
        if (meeting->was_refused)
            jfrc_attach_set_error("process %d cannot load %s: %s", meeting->target->pid, path, text);
        else
            jfrc_attach_set_error("the libjfrcore in process %d cannot take a client: it is older than 0.2, "
                                  "or the JVM's standard error says why",
                                  meeting->target->pid);
    }
    jfrc_bytes_free(&output);
    return socket;
}

static bool is_in_view(const struct jfrc_target *target, const char *path)
{
    struct stat ours, theirs;
    return stat(path, &ours) == 0 && fstatat(target->root, path + 1, &theirs, 0) == 0 &&
           ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
}

static bool copy_in(const struct meeting *meeting, const char *path)
{
    int from = open(path, O_RDONLY | O_CLOEXEC);
    int to = from < 0 ? -1 : openat(meeting->folder, LIBRARY, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    ssize_t count = -1;
    unsigned before = jfrc_begin_writing();
    while (to >= 0 && (count = sendfile(to, from, NULL, 1 << 30)) > 0)
        continue;
    jfrc_end_writing(before);
    bool is_copied = count == 0 && fchmod(to, 0755) == 0;
    jfrc_close(from);
    jfrc_close(to);
    return is_copied ||
           jfrc_attach_fail("cannot copy %s to the /tmp of process %d: %m", path, meeting->target->pid);
}

/* The copy stays, because tracers read the probes' places from the file. */
static int load_copy(struct meeting *meeting, const char *path)
{
    char copy[64];
    snprintf(copy, sizeof copy, "/tmp/%s/" LIBRARY, meeting->name);
    int socket = copy_in(meeting, path) ? load(meeting, copy) : -1;
    if (socket < 0 && !meeting->may_yet_load) /* or another user could put a library of that name there */
        unlinkat(meeting->folder, LIBRARY, 0);
    return socket;
}

static int load_any(struct meeting *meeting)
{
    /* glibc knows a loaded library by this name, wherever it came from. musl needs its path. */
    if (meeting->target->has_jfrcore || meeting->target->hides_libraries) {
        int socket = load(meeting, SONAME);
        if (meeting->was_refused && meeting->target->library[0])
            socket = load(meeting, meeting->target->library);
        if (!meeting->was_refused)
            return socket;
    }
    char path[PATH_MAX];
    if (!find_library(path))
        return -1;
    if (!is_in_view(meeting->target, path))
        return load_copy(meeting, path);
    int socket = load(meeting, path);
    return meeting->was_refused ? load_copy(meeting, path) : socket; /* its user may not get at our file */
}

char *jfrc_attach_find_library(void)
{
    char path[PATH_MAX];
    jfrc_attach_clear_error();
    if (!find_library(path))
        return NULL;
    char *copy = strdup(path);
    if (!copy)
        jfrc_attach_set_error("out of memory");
    return copy;
}

int jfrc_library_connect(struct jfrc_target *target)
{
    struct meeting meeting = {.target = target, .folder = -1, .listener = -1};
    int socket = -1;
    if (open_meeting(&meeting))
        socket = load_any(&meeting);
    else
        jfrc_attach_set_error("cannot create a socket in the /tmp of process %d: %m", target->pid);
    close_meeting(&meeting);
    return socket;
}
