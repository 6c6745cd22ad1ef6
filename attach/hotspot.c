#include "attach/hotspot.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "attach/error.h"
#include "attach/wire.h"
#include "os/file.h"

enum {
    MAX_ARGUMENT_BYTES = 1024,
    RETRY_MS = 5,
    REFRESH_MS = 200,
};

static bool pause_before(uint64_t deadline_ns)
{
    jfrc_sleep_until(jfrc_monotonic_ns() + RETRY_MS * JFRC_NS_PER_MS);
    return jfrc_monotonic_ns() < deadline_ns;
}

static bool fail_in_time(const struct jfrc_target *target, unsigned seconds)
{
    return jfrc_attach_fail("process %d did not answer within %u s", target->pid, seconds);
}

/* -1 unless it is this very process that listens: anyone can put a socket or a link in /tmp. */
static int connect_to_listener(const struct jfrc_target *target)
{
    char path[64];
    snprintf(path, sizeof path, ".java_pid%d", target->own_pid);
    int file = openat(target->tmp, path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    int socket = file < 0 ? -1 : jfrc_socket_connect(path);
    jfrc_close(file);
    if (socket < 0 || jfrc_socket_peer(socket).pid == target->pid)
        return socket;
    close(socket);
    errno = ECONNREFUSED;
    return -1;
}

static bool is_listening(const struct jfrc_target *target)
{
    int socket = connect_to_listener(target);
    jfrc_close(socket);
    return socket >= 0 || errno == EAGAIN; /* its queue is full */
}

/* SIGQUIT ends any process that does not catch it, such as a JVM in its first moments. With -Xrs it
 * never does, and starts the listener by itself. */
static bool await_signal_handler(struct jfrc_target *target)
{
    uint64_t deadline_ns = jfrc_deadline_ns(JFRC_START_UP_SECONDS);
    while (jfrc_target_refresh(target)) {
        if (jfrc_target_has_attach_disabled(target))
            return jfrc_attach_fail("process %d has attach disabled (-XX:+DisableAttachMechanism)",
                                    target->pid);
        if (is_listening(target) ||
            (target->catches_quit && jfrc_target_has_thread(target, "Signal Dispatcher")))
            return true;
        if (!pause_before(deadline_ns))
            return jfrc_attach_fail("process %d does not take attach requests: its JVM has not started, or "
                                    "runs with -Xrs and has lost /tmp/.java_pid%d",
                                    target->pid, target->own_pid);
    }
    return false;
}

/* Through the open folder where the kernel can, since the id may be another process's by now. */
static bool send_quit(const struct jfrc_target *target)
{
    return syscall(SYS_pidfd_send_signal, target->proc, SIGQUIT, NULL, 0) == 0 ||
           (errno != ESRCH && faccessat(target->proc, "status", F_OK, 0) == 0 &&
            kill(target->pid, SIGQUIT) == 0);
}

/* While this file exists, SIGQUIT starts the listener in place of printing the threads. */
static bool start_listener(struct jfrc_target *target)
{
    char trigger[32];
    snprintf(trigger, sizeof trigger, ".attach_pid%d", target->own_pid);
    unlinkat(target->tmp, trigger, 0);
    int file = openat(target->tmp, trigger, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return jfrc_attach_fail("cannot create /tmp/%s for process %d: %m", trigger, target->pid);
    close(file);

    uint64_t deadline_ns = jfrc_deadline_ns(JFRC_ATTACH_TIMEOUT_SECONDS);
    bool may_come = send_quit(target) || jfrc_attach_fail("cannot signal process %d: %m", target->pid);
    while (may_come && !is_listening(target))
        may_come = jfrc_target_refresh(target) &&
                   (pause_before(deadline_ns) || fail_in_time(target, JFRC_ATTACH_TIMEOUT_SECONDS));
    unlinkat(target->tmp, trigger, 0);
    return may_come;
}

bool jfrc_hotspot_wake(struct jfrc_target *target)
{
    if (is_listening(target))
        return true;
    /* Clients take turns, since a second signal would print the threads. Anyone can hold this lock for good.
     */
    uint64_t deadline_ns = jfrc_deadline_ns(JFRC_START_UP_SECONDS);
    while (flock(target->proc, LOCK_EX | LOCK_NB) != 0 && pause_before(deadline_ns))
        continue;
    bool is_awake = is_listening(target) ||
                    (await_signal_handler(target) && (is_listening(target) || start_listener(target)));
    flock(target->proc, LOCK_UN);
    return is_awake;
}

bool jfrc_hotspot_await(struct jfrc_target *target, int socket, unsigned timeout_seconds)
{
    uint64_t deadline_ns = jfrc_deadline_ns(timeout_seconds);
    while (!jfrc_socket_wait(socket, POLLIN, jfrc_monotonic_ns() + REFRESH_MS * JFRC_NS_PER_MS)) {
        if (!jfrc_target_refresh(target))
            return false;
        if (jfrc_monotonic_ns() >= deadline_ns)
            return fail_in_time(target, timeout_seconds);
    }
    return true;
}

static bool send_request(struct jfrc_target *target, int socket, const char *operation,
                         const char *const arguments[3], uint64_t deadline_ns)
{
    const char *words[] = {"1", operation, arguments[0], arguments[1], arguments[2]};
    for (size_t i = 0; i < sizeof words / sizeof words[0]; i++) {
        if (strlen(words[i]) > MAX_ARGUMENT_BYTES)
            return jfrc_attach_fail("HotSpot takes at most %d bytes in an argument, and this has more: %s",
                                    MAX_ARGUMENT_BYTES, words[i]);
        if (!jfrc_socket_write(socket, words[i], strlen(words[i]) + 1, deadline_ns))
            return jfrc_attach_fail("process %d refused the connection: %m", target->pid);
    }
    return true;
}

/* A line with the status, and then text until the connection ends. */
static bool read_answer(struct jfrc_target *target, int socket, long *status, struct jfrc_bytes *output)
{
    jfrc_bytes_clear(output);
    jfrc_socket_read(socket, output, JFRC_MAX_ANSWER_BYTES, jfrc_deadline_ns(JFRC_ATTACH_TIMEOUT_SECONDS));
    jfrc_bytes_put_byte(output, 0);
    char *start = output->failed ? NULL : (char *)output->data, *text = start ? strchr(start, '\n') : NULL;
    if (!text)
        return jfrc_target_refresh(target) &&
               jfrc_attach_fail(
                   "process %d hung up without an answer (in a user namespace, attach as its user)",
                   target->pid);
    *status = strtol(start, NULL, 10);
    output->size = strlen(text);
    memmove(start, text + 1, output->size);
    return true;
}

bool jfrc_hotspot_run(struct jfrc_target *target, const char *operation, const char *const arguments[3],
                      unsigned timeout_seconds, long *status, struct jfrc_bytes *output)
{
    uint64_t deadline_ns = jfrc_deadline_ns(JFRC_ATTACH_TIMEOUT_SECONDS);
    int socket;
    while ((socket = connect_to_listener(target)) < 0) {
        if (errno != EAGAIN)
            return jfrc_attach_fail("cannot connect to process %d: %m", target->pid);
        if (!pause_before(deadline_ns))
            return fail_in_time(target, JFRC_ATTACH_TIMEOUT_SECONDS);
    }
    bool is_answered = send_request(target, socket, operation, arguments, deadline_ns) &&
                       jfrc_hotspot_await(target, socket, timeout_seconds) &&
                       read_answer(target, socket, status, output);
    close(socket);
    return is_answered;
}
