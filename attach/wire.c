#include "attach/wire.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/types.h>
#include <unistd.h>

#include "os/file.h"
#include "os/time.h"

enum {
    LENGTH_BYTES = 4,
    BACKLOG = 4,
};

static bool fail(int cause)
{
    errno = cause;
    return false;
}

static int open_socket(const char *path, bool listens)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof address.sun_path) {
        errno = ENAMETOOLONG;
        return -1;
    }
    memcpy(address.sun_path, path, strlen(path));
    if (path[0] == '@')
        address.sun_path[0] = '\0';
    int file = jfrc_move_out_of_reach(
        (int)syscall(SYS_socket, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (file >= 0 &&
        (listens ? bind(file, (struct sockaddr *)&address, sizeof address) == 0 && listen(file, BACKLOG) == 0
                 : connect(file, (struct sockaddr *)&address, sizeof address) == 0))
        return file;
    jfrc_close(file);
    return -1;
}

int jfrc_socket_accept(int listener)
{
    return jfrc_move_out_of_reach(
        (int)syscall(SYS_accept4, listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK));
}

int jfrc_socket_listen(const char *path)
{
    return open_socket(path, true);
}

int jfrc_socket_connect(const char *path)
{
    return open_socket(path, false);
}

struct ucred jfrc_socket_peer(int socket)
{
    struct ucred peer = {0, (uid_t)-1, (gid_t)-1};
    getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    return peer;
}

bool jfrc_socket_wait(int socket, short events, uint64_t deadline_ns)
{
    for (;;) {
        uint64_t now_ns = jfrc_monotonic_ns();
        struct timespec left = jfrc_timespec_of(deadline_ns > now_ns ? deadline_ns - now_ns : 0);
        int count =
            ppoll(&(struct pollfd){socket, events, 0}, 1, deadline_ns == JFRC_NEVER ? NULL : &left, NULL);
        if (count >= 0 || errno != EINTR)
            return count == 0 ? fail(ETIMEDOUT) : count > 0;
    }
}

bool jfrc_socket_write(int socket, const void *data, size_t size, uint64_t deadline_ns)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = send(socket, (const char *)data + done, size - done, MSG_NOSIGNAL | MSG_DONTWAIT);
        if (count >= 0)
            done += (size_t)count;
        else if (errno != EAGAIN || !jfrc_socket_wait(socket, POLLOUT, deadline_ns))
            return fail(errno == EPIPE ? ECONNRESET : errno);
    }
    return true;
}

bool jfrc_socket_read(int socket, struct jfrc_bytes *out, size_t size, uint64_t deadline_ns)
{
    while (out->size < size && !out->failed) {
        char piece[4096];
        size_t wanted = size - out->size;
        ssize_t count = recv(socket, piece, wanted < sizeof piece ? wanted : sizeof piece, MSG_DONTWAIT);
        if (count > 0)
            jfrc_bytes_put(out, piece, (size_t)count);
        else if (count == 0)
            return fail(ECONNRESET);
        else if (errno != EAGAIN || !jfrc_socket_wait(socket, POLLIN, deadline_ns))
            return false;
    }
    return !out->failed || fail(ENOMEM);
}

bool jfrc_wire_send(int socket, const char *first, size_t count, const char *const *rest, size_t max_bytes,
                    uint64_t deadline_ns)
{
    size_t size = strlen(first) + 1;
    for (size_t i = 0; i < count; i++)
        size += strlen(rest[i]) + 1;
    if (size > max_bytes || count >= JFRC_MAX_WORDS)
        return fail(EMSGSIZE);

    struct jfrc_bytes out = {0};
    jfrc_bytes_put_big_endian(&out, size, LENGTH_BYTES);
    jfrc_bytes_put(&out, first, strlen(first) + 1);
    for (size_t i = 0; i < count; i++)
        jfrc_bytes_put(&out, rest[i], strlen(rest[i]) + 1);
    bool sent = out.failed ? fail(ENOMEM) : jfrc_socket_write(socket, out.data, out.size, deadline_ns);
    jfrc_bytes_free(&out);
    return sent;
}

bool jfrc_wire_receive(int socket, struct jfrc_message *message, size_t max_bytes, uint64_t deadline_ns)
{
    struct jfrc_bytes *in = &message->storage;
    jfrc_bytes_clear(in);
    message->count = 0;
    if (!jfrc_socket_read(socket, in, LENGTH_BYTES, deadline_ns))
        return false;
    size_t size = 0;
    for (size_t i = 0; i < LENGTH_BYTES; i++)
        size = size << 8 | in->data[i];
    if (size == 0 || size > max_bytes)
        return fail(EMSGSIZE);
    if (!jfrc_socket_read(socket, in, LENGTH_BYTES + size, deadline_ns))
        return false;

    const char *word = (const char *)in->data + LENGTH_BYTES, *end = word + size;
    if (end[-1] != '\0')
        return fail(EPROTO);
    for (; word < end && message->count < JFRC_MAX_WORDS; word += strlen(word) + 1)
        message->words[message->count++] = word;
    return word == end || fail(EMSGSIZE);
}
