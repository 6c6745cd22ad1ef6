/* Children that know nothing of jfrcore, and are made in ways that it could spoil. */
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    WORKER_COUNT = 16, /* whose stacks are more than glibc keeps */
    MARK = 0x5eed,
};

#ifdef BALLAST_BYTES
_Thread_local char ballast[BALLAST_BYTES];
#endif

static _Thread_local int counter;
static struct place {
    volatile int *in_storage, *on_stack;
} places[WORKER_COUNT];
static sem_t is_placed;

static void *work(void *given)
{
    volatile int local = counter = MARK;
    *(struct place *)given = (struct place){&counter, &local};
    sem_post(&is_placed);
    for (;;)
        pause();
}

static int check_places_for_a_while(void)
{
    for (int round = 0; round < 300; round++) {
        for (int i = 0; i < WORKER_COUNT; i++) {
            if (*places[i].in_storage != MARK || *places[i].on_stack != MARK)
                return EXIT_FAILURE;
        }
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
    return EXIT_SUCCESS;
}

static pid_t fork_alone(void)
{
    pid_t child = fork();
    if (child == 0)
        exit(nanosleep(&(struct timespec){.tv_nsec = 300000000}, NULL));
    return child;
}

static pid_t fork_beside_workers(void)
{
    sem_init(&is_placed, 0, 0);
    for (int i = 0; i < WORKER_COUNT; i++) {
        if (pthread_create(&(pthread_t){0}, NULL, work, &places[i]) != 0)
            return -1;
        while (sem_wait(&is_placed) != 0)
            continue;
    }
    pid_t child = fork();
    if (child == 0)
        exit(check_places_for_a_while());
    return child;
}

static int change_group(void *unused)
{
    (void)unused;
    alarm(4); /* less than the library waits for its threads */
    exit(setgid(getgid()));
}

static int end(void *way)
{
    if (strcmp(way, "exec") == 0)
        execlp("true", "true", (char *)NULL);
    if (strcmp(way, "exit") == 0)
        exit(EXIT_SUCCESS);
    _exit(EXIT_SUCCESS);
}

/* Some of them are made just as a thread of the library's starts, or as the recording does. */
static int clone_over_and_over(void)
{
    static _Alignas(16) char stack[1 << 20];
    for (int status = 0, round = 0; round < 1000; round++) {
        if (waitpid(clone(change_group, stack + sizeof stack, SIGCHLD, NULL), &status, 0) < 0 || status != 0)
            return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}

/* Without an argument it forks. One that names a way to end is for the first process of a new namespace. */
int main(int argc, char **argv)
{
    static _Alignas(16) char stack[1 << 20];
    if (argc > 1 && strcmp(argv[1], "many") == 0)
        return clone_over_and_over();
    int status = -1;
    pid_t child = argc == 1 ? fork_beside_workers()
                  : strcmp(argv[1], "alone") == 0
                      ? fork_alone()
                      : clone(end, stack + sizeof stack, CLONE_NEWPID | SIGCHLD, argv[1]);
    return child > 0 && waitpid(child, &status, 0) == child && status == 0 && access("a.jfr", F_OK) != 0
               ? EXIT_SUCCESS
               : EXIT_FAILURE;
}
