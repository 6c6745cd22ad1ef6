/*
 * bin/jfrc of a release. A program names its dynamic linker, and glibc's and musl's have different paths. So
 * there are two copies of jfrc that differ only in that, and this static program starts the one that can run.
 */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    (void)argc;
    char self[PATH_MAX], path[PATH_MAX + sizeof "/jfrc.glibc"];
    if (!realpath("/proc/self/exe", self) && !realpath((const char *)getauxval(AT_EXECFN), self)) {
        perror("jfrc: cannot find its own folder");
        return EXIT_FAILURE;
    }
    *strrchr(self, '/') = '\0';
    static const char *const libcs[] = {"glibc", "musl"};
    errno = ENOENT; /* which is also what a missing dynamic linker gives */
    for (size_t i = 0; i < sizeof libcs / sizeof *libcs && errno == ENOENT; i++) {
        snprintf(path, sizeof path, "%s/jfrc.%s", self, libcs[i]);
        execv(path, argv);
    }
    fprintf(stderr, "jfrc: cannot start jfrc.glibc or jfrc.musl in %s, which need their libc: %s\n", self,
            strerror(errno));
    return EXIT_FAILURE;
}
