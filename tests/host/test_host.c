/* A host that is no JVM. Its threads are fibres, which move between carrier threads. */
#include <dlfcn.h>
#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "jfr/recorder/recorder.h"
#include "jfr/runtime/process.h"
#include "jfr/runtime/recording.h"
#include "jfr/runtime/threads.h"
#include "jfr_vm.h"
#include "tests/api/fixture.h"

enum {
    CARRIERS = 3,
    FIBRES = 40,
    STEPS = 50,
    EXCLUDED_FIBRE = 7,
    STACK_BYTES = 256 << 10,
};

TestSuite(host, .init = enter_directory, .fini = leave_directory);

static void boot(const char *recorder_options, const char *start_options)
{
    if (jfr_vm_on_flight_recorder_option(recorder_options) ||
        jfr_vm_on_start_flight_recording_option(start_options) || jfr_vm_on_create_vm_1(false) ||
        jfr_vm_on_create_vm_2() || jfr_vm_on_create_vm_3())
        abort();
}

static struct fibre {
    ucontext_t context, *carrier;
    struct jfr_vm_thread *thread;
    bool is_done;
} fibres[FIBRES];

/* In each round every carrier runs a different third of the fibres. */
static pthread_barrier_t round_barrier;

__attribute__((noinline)) static void take_step(int index)
{
    numbered_commit(index); /* out of line, so that no thread-local address is kept across a move */
}

static void run_fibre(int index)
{
    for (int step = 0; step < STEPS; step++) {
        take_step(index);
        fibres[index].is_done = step == STEPS - 1;
        swapcontext(&fibres[index].context, fibres[index].carrier);
    }
}

static void *run_carrier(void *argument)
{
    int carrier = (int)(intptr_t)argument;
    struct jfr_vm_thread_info info = {sizeof info, "carrier", 1000 + (uint64_t)carrier, "carriers"};
    struct jfr_vm_thread *self = jfr_vm_on_thread_start(&info);
    ucontext_t context;
    for (int round = 0; round < STEPS; round++, pthread_barrier_wait(&round_barrier)) {
        for (int index = (carrier + round) % CARRIERS; index < FIBRES; index += CARRIERS) {
            fibres[index].carrier = &context;
            jfr_vm_on_set_current_thread(fibres[index].thread);
            swapcontext(&context, &fibres[index].context);
            jfr_vm_on_set_current_thread(NULL);
            if (fibres[index].is_done)
                jfr_vm_on_thread_exit(fibres[index].thread);
        }
        numbered_commit(1000 + carrier - 1);
    }
    jfr_vm_on_thread_exit(self);
    return NULL;
}

static void create_fibre(int index, const struct jfr_vm_thread *starter)
{
    static char stacks[FIBRES][STACK_BYTES];
    char name[32];
    sprintf(name, "fibre %d", index);
    struct jfr_vm_thread_info info = {sizeof info, name, (uint64_t)index + 1, NULL};
    fibres[index].thread = jfr_vm_on_java_thread_start(starter, &info);
    getcontext(&fibres[index].context);
    fibres[index].context.uc_stack = (stack_t){.ss_sp = stacks[index], .ss_size = STACK_BYTES};
    makecontext(&fibres[index].context, (void (*)(void))run_fibre, 1, index);
}

Test(host, events_belong_to_fibres_wherever_they_run)
{
    cr_assert(!jfr_vm_is_enabled() && !jfr_vm_is_recording());
    boot("threadbuffersize=1k,maxchunksize=1m", "filename=a.jfr,maxage=1h");
    cr_assert(jfr_vm_is_enabled() && !jfr_vm_is_disabled() && jfr_vm_is_recording());
    struct jfr_vm_thread *main = jfr_vm_on_thread_start(
        &(struct jfr_vm_thread_info){sizeof(struct jfr_vm_thread_info), "main", 999, NULL});
    for (int index = 0; index < FIBRES; index++)
        create_fibre(index, main);
    jfr_vm_exclude_thread(fibres[EXCLUDED_FIBRE].thread);
    jfr_vm_exclude_thread(fibres[0].thread);
    jfr_vm_include_thread(fibres[0].thread);
    cr_assert(jfr_vm_is_excluded(fibres[EXCLUDED_FIBRE].thread) && !jfr_vm_is_excluded(NULL));

    pthread_t carriers[CARRIERS];
    pthread_barrier_init(&round_barrier, NULL, CARRIERS);
    for (intptr_t i = 0; i < CARRIERS; i++)
        pthread_create(&carriers[i], NULL, run_carrier, (void *)i);
    for (int i = 0; i < CARRIERS; i++) {
        jfrc_rotate();
        pthread_join(carriers[i], NULL);
    }
    jfr_vm_on_vm_shutdown(false, false);

    struct events events = read_events("a.jfr", "test.Numbered");
    cr_assert_eq(events.count, (FIBRES - 1 + CARRIERS) * STEPS);
    for (size_t i = 0; i < events.count; i++) {
        int64_t number = get_integer(events.at[i], "number");
        cr_assert(number != EXCLUDED_FIBRE &&
                  get_integer(events.at[i], "eventThread.javaThreadId") == number + 1);
        cr_assert_eq(get_integer(events.at[i], "eventThread.virtual"), number < FIBRES);
        cr_assert_str_eq(get_text(events.at[i], "eventThread.group.name"),
                         number < FIBRES ? "(null)" : "carriers");
    }
    struct events starts = read_events("a.jfr", "jdk.ThreadStart");
    cr_assert_eq(starts.count, 1 + FIBRES + CARRIERS);
    cr_assert_eq(read_events("a.jfr", "jdk.ThreadEnd").count, FIBRES - 1 + CARRIERS);
    size_t at = 0; /* a carrier's buffer may reach the file first */
    while (at < starts.count && strcmp(get_text(starts.at[at], "thread.javaName"), "fibre 0") != 0)
        at++;
    cr_assert_lt(at, starts.count);
    cr_assert_str_eq(get_text(starts.at[at], "parentThread.javaName"), "main");
}

Test(host, a_bad_option_is_named_and_a_disabled_recorder_stays_off)
{
    cr_redirect_stderr();
    cr_assert_eq(jfr_vm_on_flight_recorder_option("filename=a.jfr"), JFRC_ERROR_ARGUMENT);
    cr_assert_eq(jfr_vm_on_start_flight_recording_option("settings=profile"), JFRC_ERROR_ARGUMENT);
    cr_assert_eq(jfr_vm_on_start_flight_recording_option(NULL), JFRC_OK);
    cr_assert(jfr_vm_on_create_vm_1(true) == JFRC_OK && jfr_vm_on_create_vm_3() == JFRC_ERROR_STATE);
    cr_assert(jfr_vm_is_disabled() && !jfr_vm_is_enabled() && !jfr_vm_is_recording());
    cr_assert_str_eq(logged(), "[jfrcore][error] unknown option 'filename'\n"
                               "[jfrcore][error] the option 'settings' needs a Java front end\n"
                               "[jfrcore][error] cannot start a recording: the recorder is switched off\n");
}

Test(host, a_delayed_recording_starts_and_stops_by_itself)
{
    boot(NULL, "filename=a.jfr,delay=300ms,duration=500ms,disk=false");
    cr_assert_not(jfr_vm_is_recording());
    while (count_files("a.jfr") == 0) {
        numbered_commit(0);
        sleep_ms(5);
    }
    cr_assert_gt(read_events("a.jfr", "test.Numbered").count, 0);
}

Test(host, only_a_generated_commit_links_to_the_writer)
{
    struct jfr_vm_method writer = {sizeof writer, "jdk/jfr/internal/event/EventWriter", "getEventWriter",
                                   "()V", 0};
    struct jfr_vm_method other = {sizeof other, "my/Event", "other", "()V", 1};
    struct jfr_vm_method commit = {sizeof commit, "my/Event", "commit", "()V", 1};
    cr_assert(jfr_vm_on_resolution(&commit, &writer) && jfr_vm_on_resolution(&other, &commit));
    commit.is_generated = 0;
    cr_assert(!jfr_vm_on_resolution(&commit, &writer) && !jfr_vm_on_resolution(&other, &writer));
}

static void commit_one(void)
{
    numbered_commit(0);
}

Test(host, frames_in_an_unloaded_library_keep_their_names)
{
    boot(NULL, "filename=a.jfr,disk=false");
    jfrc_event_set_stack_trace(numbered_type(), true);
    void *plugin = dlopen(PLUGIN, RTLD_NOW);
    ((int (*)(void (*)(void)))dlsym(plugin, "plugin_call"))(commit_one);
    jfr_vm_on_unloading_classes();
    cr_assert(dlclose(plugin) == 0 && !dlopen(PLUGIN, RTLD_NOW | RTLD_NOLOAD));
    jfr_vm_on_vm_shutdown(false, false);

    struct jfrc_members frames =
        jfrc_value_members(get(read_events("a.jfr", "test.Numbered").at[0], "stackTrace.frames"));
    struct jfrc_value frame;
    cr_assert(jfrc_members_next(&frames, &frame) && jfrc_members_next(&frames, &frame));
    cr_assert_str_eq(get_text(frame, "method.name"), "plugin_call");
    cr_assert_str_eq(get_text(frame, "method.type.name"), "libhost_plugin.so");
}

static void on_crash(int signal)
{
    /* NOLINTBEGIN(bugprone-signal-handler): that these are safe is the point */
    jfr_vm_on_vm_error_report(open("report.txt", O_WRONLY | O_CREAT, 0600));
    jfr_vm_on_vm_shutdown(true, false);
    /* NOLINTEND(bugprone-signal-handler) */
    _exit(signal);
}

/* Runs a host that commits 1,000 events, flushes, commits 1,000 more, and then ends in `last_act`. */
static pid_t run_host(const char *start_options, void (*last_act)(void))
{
    pid_t child = fork();
    if (child == 0) {
        signal(SIGABRT, on_crash);
        boot("log=off", start_options);
        commit_range(0, 1000);
        jfrc_recorder_flush(jfrc_process()->recorder);
        commit_range(1000, 2000);
        last_act();
        _exit(SIGABRT);
    }
    int status;
    cr_assert(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == SIGABRT);
    return child;
}

static const char *only_chunk(void)
{
    static glob_t files;
    cr_assert(glob("*/*.jfr", 0, NULL, &files) == 0 && files.gl_pathc == 1);
    return files.gl_pathv[0];
}

Test(host, a_crash_writes_the_file_and_the_report_says_where)
{
    run_host("filename=a.jfr", abort);
    cr_assert_eq(expect_run_up_to("a.jfr", 2000), 0);
    char line[256];
    cr_assert(fgets(line, sizeof line, fopen("report.txt", "r")) && strstr(line, "is written to /") &&
              strstr(line, "/a.jfr\n"));

    char name[64];
    sprintf(name, "jfrcore-%d.jfr", run_host("disk=false", abort));
    cr_assert_eq(expect_run_up_to(name, 2000), 0);
}

static void halt(void)
{
    jfr_vm_on_vm_shutdown(false, true);
}

Test(host, halting_only_finishes_the_chunk)
{
    run_host("filename=a.jfr", halt);
    cr_assert(count_files("a.jfr") == 0 && expect_run_up_to(only_chunk(), 2000) == 0);
}

/* Nobody else can do the work without that lock. */
static void crash_inside_the_library(void)
{
    jfrc_recording_enter();
    abort();
}

Test(host, if_no_thread_can_help_the_handler_writes_the_file_and_ends_the_chunk)
{
    run_host("filename=a.jfr", crash_inside_the_library);
    struct events events = read_events(only_chunk(), "test.Numbered");
    cr_assert(events.count == 1000 || events.count == 2000);
    cr_assert_eq(expect_run_up_to("a.jfr", 2000), 0);
}
