/*
 * What a client and the library in the JVM say to each other. The client listens on a Unix socket and has
 * HotSpot load the library with the option JFRC_CLIENT_OPTION and its path. The library connects to it, so
 * the JVM never listens, and learns of the client's death when the connection ends.
 *
 * A message is its length in four bytes, big-endian, and then words that each end in NUL. A request is a
 * command and its arguments. An answer is JFRC_ANSWER_OK or JFRC_ANSWER_ERROR, and a text. The library
 * speaks first, with an answer whose text is the JDK's release.
 *
 * The two ends may be different releases of jfrcore: add commands, and change none.
 */
#ifndef JFRC_ATTACH_WIRE_H
#define JFRC_ATTACH_WIRE_H

#include <sys/socket.h>
#include <sys/un.h>

#include "jfr/format/bytes.h"

#define JFRC_CLIENT_OPTION "client="
#define JFRC_ANSWER_OK "ok"
#define JFRC_ANSWER_ERROR "error"

enum {
    JFRC_MAX_REQUEST_BYTES = 64 << 10,
    JFRC_MAX_ANSWER_BYTES = 16 << 20,
    JFRC_MAX_WORDS = 256,
};

struct jfrc_message {
    struct jfrc_bytes storage; /* the caller's to free, whatever the result of receiving */
    const char *words[JFRC_MAX_WORDS];
    size_t count; /* at least 1 */
};

/*
 * All of these fail with errno set: ETIMEDOUT at the deadline, ECONNRESET if the other end has gone, EMSGSIZE
 * past a limit.
 */
bool jfrc_wire_send(int socket, const char *first, size_t count, const char *const *rest, size_t max_bytes,
                    uint64_t deadline_ns);
bool jfrc_wire_receive(int socket, struct jfrc_message *message, size_t max_bytes, uint64_t deadline_ns);

bool jfrc_socket_write(int socket, const void *data, size_t size, uint64_t deadline_ns);

/* Appends what comes until there are `size` bytes in `out`. */
bool jfrc_socket_read(int socket, struct jfrc_bytes *out, size_t size, uint64_t deadline_ns);

/* `events` is as for poll(). */
bool jfrc_socket_wait(int socket, short events, uint64_t deadline_ns);

/* A socket that never blocks, bound or connected to `path`, which is abstract if it starts with @; or -1. */
int jfrc_socket_listen(const char *path);
int jfrc_socket_connect(const char *path);

/* The same for the next caller. All three make their system calls as jfrc_open() does. */
int jfrc_socket_accept(int listener);

/* The process id is 0 if it is not known in our namespace. */
struct ucred jfrc_socket_peer(int socket);

#endif
