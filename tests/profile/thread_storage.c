/*
 * thread_storage signal|_exit|exec: ends in that way. The C library's look-up of thread-local storage may
 * take the heap, which a signal may have interrupted, so it must not come to that.
 */
#include <dlfcn.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static _Thread_local volatile bool is_ending;
static void *(*look_up)(void *);

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
__attribute__((visibility("default"))) void *__tls_get_addr(void *index)
{
    if (is_ending)
        syscall(SYS_exit_group, 99);
    if (!look_up)
        look_up = (void *(*)(void *))dlsym(RTLD_NEXT, "__tls_get_addr");
    return look_up(index);
}

int main(int argc, char **argv)
{
    is_ending = argc > 1;
    if (is_ending && strcmp(argv[1], "signal") == 0)
        raise(SIGTERM);
    else if (is_ending && strcmp(argv[1], "exec") == 0)
        execl(argv[0], argv[0], NULL);
    _exit(0);
}
