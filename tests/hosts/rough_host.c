/* A program that does to the library, at random, whatever POSIX allows. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "jfrcore.h"
#include "tests/hosts/rough.h"

JFRC_EVENT(numbered, "test.Numbered", NULL, NULL, NULL, (int32, number, NULL))
JFRC_EVENT(text, "test.Text", NULL, NULL, NULL, (string, value, NULL))
JFRC_EVENT(stacked, "test.Stacked", NULL, NULL, NULL)
JFRC_EVENT(allocation, "test.Allocation", NULL, NULL, NULL, (bytes, size, NULL))
JFRC_EVENT(tick, "test.Tick", NULL, NULL, NULL)

#define COUNT(array) (sizeof(array) / sizeof(array)[0])

enum {
    WORKERS = 3,
    DESCRIPTORS = 1024,
    HIGH_DESCRIPTOR = 960, /* where the library would put its own */
};

static struct scene *scene;
static _Thread_local unsigned dice;
static char home[PATH_MAX - 64], filler[20000];

static struct worker {
    pthread_t thread;
    bool runs, only_commits;
    _Atomic bool is_prepared;
    unsigned seed;
} workers[WORKERS];

static struct held {
    int fd;
    ino_t inode;
} held[PRECIOUS_FILES];

static struct rlimit usual_limits[RLIM_NLIMITS];
static bool is_emulated;
static _Atomic bool periodic_must_exit, traces_allocations;

static unsigned roll(unsigned sides)
{
    return (unsigned)rand_r(&dice) / 16 % sides;
}

static void require(bool holds, const char *what)
{
    if (!holds) {
        scene->step = what;
        _exit(EXIT_FAILURE);
    }
}

static const char *at_home(const char *name)
{
    static _Thread_local char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", home, name);
    return path;
}

static void commit_text(void)
{
    text_commit(filler + sizeof filler - 1 - (roll(16) ? roll(100) : roll(sizeof filler)));
}

static void use_the_heap(void)
{
    for (int i = 0; i < 20; i++) {
        void *volatile block = malloc(2000 + roll(9000));
        free(block);
    }
}

/* NOLINTBEGIN(bugprone-signal-handler,cert-sig30-c): what the library promises, and what programs do */
static void commit_in_handler(int signal)
{
    (void)signal;
    text_commit(filler + sizeof filler - 2000);
}

static void exit_in_handler(int signal)
{
    (void)signal;
    exit(EXIT_SUCCESS);
}
/* NOLINTEND(bugprone-signal-handler,cert-sig30-c) */

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
void *__libc_malloc(size_t size);

/* An allocator that records, also when the library calls it. */
JFRC_API void *malloc(size_t size)
{
    static _Thread_local bool is_inside;
    if (traces_allocations && !is_inside) {
        is_inside = true;
        allocation_commit(size);
        is_inside = false;
    }
    return __libc_malloc(size);
}

static void *work(void *context)
{
    struct worker *self = context;
    dice = self->seed;
    self->is_prepared = jfrc_thread_prepare() == JFRC_OK;
    for (;; pthread_testcancel()) {
        unsigned choice = self->only_commits ? 100 : roll(1000);
        if (choice < 2)
            jfrc_rotate();
        else if (choice < 3)
            jfrc_dump(at_home("dump.jfr"));
        else if (choice < 100)
            stacked_commit();
        else if (roll(2))
            commit_text();
        else
            use_the_heap();
        if (roll(20) == 0)
            usleep(300);
    }
    return NULL;
}

static void start_worker(struct worker *worker, bool only_commits)
{
    *worker = (struct worker){.only_commits = only_commits, .seed = roll(1 << 26)};
    worker->runs = pthread_create(&worker->thread, NULL, work, worker) == 0;
}

static void end_worker(struct worker *worker)
{
    if (worker->runs)
        require(pthread_cancel(worker->thread) == 0 && pthread_join(worker->thread, NULL) == 0,
                "a thread was lost");
    worker->runs = false;
}

static void replace_a_worker(void)
{
    struct worker *worker = &workers[roll(WORKERS)];
    for (unsigned count = roll(2) ? 0 : roll(20); count > 0 && worker->runs && worker->is_prepared; count--)
        pthread_kill(worker->thread, SIGUSR1);
    end_worker(worker);
    start_worker(worker, false);
}

static void on_period(void *unused)
{
    (void)unused;
    if (periodic_must_exit)
        exit(EXIT_SUCCESS);
    tick_commit();
}

static void start(void)
{
    char repository[PATH_MAX], box[PATH_MAX];
    snprintf(repository, sizeof repository, "%s", at_home("chunks"));
    snprintf(box, sizeof box, "%s", at_home("box"));
    struct jfrc_recording_opts opts = {.struct_size = sizeof opts,
                                       .path = at_home("out.jfr"),
                                       .repository = repository,
                                       .chunk_bytes = 64U << 10 << roll(8),
                                       .blackbox = roll(4) ? NULL : box,
                                       .in_memory = roll(4) == 0,
                                       .overflow_blocks = roll(2)};
    if (roll(4) == 0)
        opts.memory_bytes = opts.max_size_bytes = 128 << 10;
    if (opts.blackbox && roll(2))
        opts.triggers = "test.Stacked:0";
    if (roll(3) == 0) {
        opts.cpu_interval_ns = 100000U << roll(6);
        opts.wall_interval_ns = roll(2) ? 0 : 1000000U << roll(4);
    }
    if (jfrc_is_recording())
        return;
    scene->first_number = scene->end_number;
    scene->owes_file =
        jfrc_start(&opts) == JFRC_OK && !opts.memory_bytes && !opts.in_memory && opts.overflow_blocks;
}

static void lift_limits(void)
{
    for (int resource = 0; resource < RLIM_NLIMITS; resource++)
        setrlimit((__rlimit_resource_t)resource, &usual_limits[resource]);
}

static void restart(void)
{
    lift_limits();
    jfrc_stop();
    start();
}

static void commit_numbers(void)
{
    for (unsigned count = roll(2000); count > 0; count--) {
        numbered_commit(scene->end_number);
        scene->end_number++;
    }
}

static void check_files(void)
{
    for (const struct held *each = held; each < held + PRECIOUS_FILES; each++) {
        struct stat file;
        require(!each->inode || (fstat(each->fd, &file) == 0 && file.st_ino == each->inode &&
                                 lseek(each->fd, 0, SEEK_CUR) == 0),
                "a descriptor of the host's was closed or moved");
    }
}

static void close_all(void)
{
    check_files();
    lift_limits();
    for (int fd = roll(4) ? STDERR_FILENO + 1 : 0; fd < DESCRIPTORS; fd++)
        close(fd);
    for (int i = 0; i < PRECIOUS_FILES; i++) {
        char name[32];
        snprintf(name, sizeof name, PRECIOUS "%d", i);
        struct stat file;
        int fd = open(at_home(name), O_RDWR);
        require(fd >= 0 && fstat(fd, &file) == 0, "the host cannot open its file");
        held[i] = (struct held){fd, file.st_ino};
        if (i >= PRECIOUS_FILES - 2 && (held[i].fd = dup2(fd, HIGH_DESCRIPTOR + i % 2)) < 0)
            held[i].fd = fd;
    }
}

static void send_signals(void)
{
    for (unsigned count = roll(200); count > 0; count--) {
        const struct worker *worker = &workers[roll(WORKERS)];
        if (worker->runs && worker->is_prepared)
            pthread_kill(worker->thread, SIGUSR1);
        if (roll(8) == 0)
            usleep(50);
    }
}

static void change_folder(void)
{
    require(chdir(roll(2) ? "/" : home) == 0, "chdir");
}

static void use_a_plugin(void)
{
    void *plugin = dlopen(roll(2) ? FIRST_PLUGIN : SECOND_PLUGIN, RTLD_NOW);
    if (plugin) {
        ((void (*)(void))dlsym(plugin, "work"))();
        dlclose(plugin);
    }
}

static void set_a_limit(void)
{
    static const struct {
        __rlimit_resource_t resource;
        rlim_t most;
    } limits[] = {{RLIMIT_FSIZE, 1 << 20}, {RLIMIT_NOFILE, 16}, {RLIMIT_NPROC, 2}};
    size_t which = roll(COUNT(limits));
    scene->owes_file = false;
    setrlimit(limits[which].resource, &(struct rlimit){roll((unsigned)limits[which].most),
                                                       usual_limits[limits[which].resource].rlim_max});
}

static void fork_a_child(void)
{
    unsigned choice = roll(4);
    pid_t child = fork();
    if (child == 0) {
        numbered_commit(-1);
        if (choice < 2 &&
            jfrc_start(&(struct jfrc_recording_opts){.struct_size = sizeof(struct jfrc_recording_opts),
                                                     .path = at_home("child.jfr"),
                                                     .repository = home,
                                                     .cpu_interval_ns = roll(2) ? 0 : 1000000}) == JFRC_OK)
            use_a_plugin();
        (choice % 2 ? exit : _exit)(EXIT_SUCCESS);
    }
    scene->child = child;
    int status = 0;
    require(child < 0 || (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status == 0),
            "a child has died");
    scene->child = 0;
}

static void become_a_daemon(void)
{
    lift_limits();
    if (daemon(1, 1) != 0)
        return;
    scene->host = getpid();
    for (struct worker *worker = workers; worker < workers + WORKERS; worker++)
        worker->runs = false;
}

static void nap(void)
{
    usleep(roll(20) ? roll(5000) : 300000);
}

static void *exit_in_thread(void *unused)
{
    (void)unused;
    exit(EXIT_SUCCESS);
}

static _Noreturn void end(void)
{
    check_files();
    lift_limits();
    pthread_t thread;
    switch (roll(7)) {
    case 0:
        scene->step = "exit from a thread";
        require(pthread_create(&thread, NULL, exit_in_thread, NULL) == 0, "no thread");
        break;
    case 1:
        scene->step = "exit from a handler";
        end_worker(&workers[0]);
        start_worker(&workers[0], true);
        while (!workers[0].is_prepared)
            usleep(100);
        usleep(roll(3000));
        pthread_kill(workers[0].thread, SIGUSR2);
        break;
    case 2:
        scene->step = "exit from a periodic event";
        start();
        periodic_must_exit = true;
        if (!jfrc_is_recording())
            exit(EXIT_SUCCESS);
        break;
    case 3:
        scene->step = "the end of the last thread";
        for (size_t i = 0; i < WORKERS; i++)
            end_worker(&workers[i]);
        if (roll(4) || is_emulated) /* the emulator's thread seems to be the program's */
            jfrc_stop();
        pthread_exit(NULL);
    case 4:
        scene->step = "_exit";
        scene->owes_file = false;
        _exit(EXIT_SUCCESS);
    default:
        scene->step = "exit";
        exit(EXIT_SUCCESS);
    }
    for (;;)
        pause();
}

/* clang-format off */
#define STEP(function, weight) {#function, function, weight}
/* clang-format on */

void play(struct scene *given, unsigned seed)
{
    static const struct step {
        const char *name;
        void (*run)(void);
        unsigned weight;
    } steps[] = {
        STEP(commit_numbers, 20), STEP(nap, 20),         STEP(close_all, 15),   STEP(replace_a_worker, 12),
        STEP(send_signals, 10),   STEP(use_a_plugin, 8), STEP(fork_a_child, 6), STEP(change_folder, 4),
        STEP(restart, 2),         STEP(lift_limits, 1),  STEP(set_a_limit, 1),  STEP(become_a_daemon, 1),
    };
    scene = given;
    is_emulated = getenv("QEMU_LD_PREFIX");
    dice = seed * 2654435761U;
    require(getcwd(home, sizeof home), "getcwd");
    memset(filler, 'x', sizeof filler - 1);
    /* Or malloc() would read a file on some thread, perhaps just as close_all() reuses its number. */
    mallopt(M_ARENA_MAX, 16);
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
    for (int resource = 0; resource < RLIM_NLIMITS; resource++)
        getrlimit((__rlimit_resource_t)resource, &usual_limits[resource]);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = commit_in_handler}, NULL);
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = exit_in_handler}, NULL);
    jfrc_event_set_stack_trace(stacked_type(), true);
    traces_allocations = roll(3) == 0;
    jfrc_event_set_periodic(tick_type(), 5, on_period, NULL);
    start();
    for (unsigned left = 5 + roll(80); left > 0; left--) {
        const struct step *step = steps;
        for (unsigned choice = roll(100); choice >= step->weight; step++)
            choice -= step->weight;
        if (is_emulated && (step->run == fork_a_child || step->run == become_a_daemon))
            continue; /* QEMU's child may inherit one of QEMU's locks from a busy thread */
        scene->step = step->name;
        step->run();
    }
    end();
}
