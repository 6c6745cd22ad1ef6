/*
 * Preloaded into a client, this wins a race that the owner of the JVM's /tmp could run. Just after the client
 * has made its folder, or its socket, that becomes a link to $SWAP_FOLDER or $SWAP_SOCKET.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static void swap(const char *path, const char *variable)
{
    const char *target = getenv(variable);
    if (target && (remove(path) != 0 || symlink(target, path) != 0))
        abort();
}

char *mkdtemp(char *template)
{
    char *(*real)(char *) = dlsym(RTLD_NEXT, "mkdtemp");
    char *path = real(template);
    if (path)
        swap(path, "SWAP_FOLDER");
    return path;
}

int listen(int fd, int n)
{
    int (*real)(int, int) = dlsym(RTLD_NEXT, "listen");
    struct sockaddr_un address = {0};
    if (getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address}) == 0)
        swap(address.sun_path, "SWAP_SOCKET");
    return real(fd, n);
}
