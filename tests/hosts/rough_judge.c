/*
 * rough_host SECONDS [FIRST_SEED]: plays one seed after another, and at least ten. No host may die, hang, or
 * find a file of its own changed, and every recording must be whole. A failure leaves its folder.
 */
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "jfrcore_reader.h"
#include "tests/hosts/rough.h"

enum {
    LEAST_SEEDS = 10,
    PATIENCE_SECONDS = 60,
};

static struct scene *scene;
static const char *fault;
static unsigned judged_count;

static void on_alarm(int signal)
{
    (void)signal;
}

/* A hang seldom comes twice, even with its seed. Without gdb there are no stacks. */
static void show_and_kill(pid_t process)
{
    char id[16];
    snprintf(id, sizeof id, "%d", (int)process);
    fprintf(stderr, "process %s hangs\n", id);
    char *arguments[] = {"gdb", "-batch", "-nx", "-p", id, "-ex", "thread apply all backtrace", NULL};
    pid_t debugger;
    alarm(PATIENCE_SECONDS);
    if (posix_spawnp(&debugger, arguments[0], NULL, NULL, arguments, environ) == 0 &&
        waitpid(debugger, NULL, 0) < 0)
        kill(debugger, SIGKILL);
    kill(process, SIGKILL);
}

/* A daemon becomes our child too. */
static void await_hosts(void)
{
    alarm(PATIENCE_SECONDS);
    for (int status; wait(&status) > 0;) {
        if (status != 0)
            fault = WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "the host was harmed";
    }
    if (errno == EINTR) {
        fault = "it hangs";
        if (scene->child > 0)
            show_and_kill(scene->child);
        show_and_kill(scene->host);
    }
    alarm(0);
}

static void visit_precious_files(bool makes)
{
    for (int i = 0; i < PRECIOUS_FILES; i++) {
        char name[32], content[64] = "";
        snprintf(name, sizeof name, PRECIOUS "%d", i);
        int fd = open(name, O_RDWR | O_CREAT, 0600);
        ssize_t size = makes ? write(fd, PRECIOUS, sizeof PRECIOUS) : read(fd, content, sizeof content);
        if (size != sizeof PRECIOUS || (!makes && strcmp(content, PRECIOUS) != 0))
            fault = "a file of the host's was changed";
        close(fd);
    }
}

static void on_finding(void *unused, enum jfrc_finding finding, const struct jfrc_problem *problem)
{
    (void)unused, (void)finding;
    fprintf(stderr, "%s\n", problem->text);
    fault = "a recording is damaged";
}

static bool is_text(struct jfrc_value a, struct jfrc_value b)
{
    size_t a_length = 0, b_length = 0;
    const char *a_text = jfrc_value_string(a, &a_length), *b_text = jfrc_value_string(b, &b_length);
    return !b_text || strncmp(b_text, "0x", 2) == 0 ||
           (a_length == b_length && memcmp(a_text, b_text, a_length) == 0);
}

/* Returns how many of the main thread's events it has. */
static int check_recording(const char *path)
{
    struct jfrc_reader *reader;
    int count = 0;
    if (jfrc_reader_open(path, NULL, &reader) != JFRC_OK)
        return -1;
    for (struct jfrc_chunk *chunk; (chunk = jfrc_reader_next(reader)); jfrc_chunk_destroy(chunk)) {
        struct jfrc_events *events = NULL;
        jfrc_chunk_verify(chunk, on_finding, NULL);
        jfrc_events_create(chunk, NULL, &events);
        for (struct jfrc_value event; events && jfrc_events_next(events, &event);) {
            count += strcmp(jfrc_type_name(event.type), "test.Numbered") == 0;
            if (strcmp(jfrc_type_name(event.type), "test.Plugged") != 0)
                continue;
            struct jfrc_members frames =
                jfrc_value_members(jfrc_value_field(jfrc_value_field(event, "stackTrace"), "frames"));
            struct jfrc_value top;
            if (jfrc_members_next(&frames, &top) &&
                !is_text(jfrc_value_field(event, "function"),
                         jfrc_value_field(jfrc_value_field(top, "method"), "name")))
                fault = "a frame has another library's name";
        }
        jfrc_events_destroy(events);
    }
    jfrc_reader_destroy(reader);
    return count;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static bool judge(unsigned seed)
{
    char folder[] = "/tmp/jfrcore-rough-XXXXXX";
    if (!mkdtemp(folder) || chdir(folder) != 0)
        return false;
    visit_precious_files(true);
    *scene = (struct scene){.step = "start"};
    pid_t host = fork();
    if (host == 0) {
        scene->host = getpid();
        dup2(open("log", O_WRONLY | O_CREAT, 0600), STDERR_FILENO);
        play(scene, seed);
    }
    await_hosts();
    visit_precious_files(false);
    check_recording("dump.jfr");
    check_recording("child.jfr");
    int count = check_recording("out.jfr"), owed = scene->end_number - scene->first_number;
    if (!fault && scene->owes_file && count != owed) {
        fprintf(stderr, "%d events of %d\n", count, owed);
        fault = "events are missing or doubled";
    }
    judged_count += scene->owes_file;
    if (fault)
        fprintf(stderr, "seed %u, in %s, at '%s': %s\n", seed, folder, scene->step, fault);
    else
        nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return !fault;
}

int main(int argc, char **argv)
{
    time_t deadline = time(NULL) + (argc > 1 ? strtol(argv[1], NULL, 10) : 0);
    unsigned first = argc > 2 ? (unsigned)strtoul(argv[2], NULL, 10) : 1, seed = first;
    scene = mmap(NULL, sizeof *scene, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    for (; seed < first + LEAST_SEEDS || time(NULL) < deadline; seed++) {
        if (!judge(seed))
            return EXIT_FAILURE;
    }
    printf("%u hosts were not harmed, and %u were owed every event\n", seed - first, judged_count);
    return EXIT_SUCCESS;
}
