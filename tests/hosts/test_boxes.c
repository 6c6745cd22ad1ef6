/* A black box and its folder, among a program's own files and rules. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "jfr/blackbox/box.h"
#include "jfr/blackbox/keeper.h"
#include "jfr/blackbox/lives.h"
#include "jfr/blackbox/names.h"
#include "jfr/blackbox/tidying.h"
#include "jfr/format/header.h"
#include "os/private_file.h"
#include "tests/hosts/fixture.h"

TestSuite(boxes, .init = enter_directory, .fini = leave_directory);

static void start_in(const char *repository)
{
    struct jfrc_recording_opts opts = {
        .struct_size = sizeof opts, .blackbox = "box", .repository = repository};
    REQUIRE(jfrc_start(&opts) == JFRC_OK);
}

static const char *the_repository;

static void die(void)
{
    start_in(the_repository);
    commit_range(0, 10);
    _exit(EXIT_SUCCESS);
}

static struct jfrc_tidying tidy(void)
{
    struct jfrc_tidying tidying = {.directory = "box"};
    jfrc_tidy_all(&tidying, true);
    jfrc_tidy_finish(&tidying);
    return tidying;
}

Test(boxes, a_child_that_is_forked_while_one_is_read_does_not_keep_it_from_being_packed)
{
    run_host(die);
    glob_t boxes;
    struct jfrc_box_head head;
    cr_assert(glob("box/*" JFRC_BOX_SUFFIX, 0, NULL, &boxes) == 0);
    int fd = jfrc_lives_open(boxes.gl_pathv[0], &head), childs = dup(fd);
    cr_assert_lt(jfrc_box_claim(boxes.gl_pathv[0]), 0);
    jfrc_box_let_go(fd);
    cr_assert(close(fd) == 0 && close(jfrc_box_claim(boxes.gl_pathv[0])) == 0 && close(childs) == 0);
    globfree(&boxes);
}

static int database;
static volatile sig_atomic_t last_taken;

static void take_high_numbers(int unused)
{
    (void)unused;
    for (int fd = 960; fd < 1024 && fcntl(fd, F_GETFD) >= 0; fd++)
        last_taken = dup2(database, fd);
}

/* The kernel tells of each write in the folder. */
static void pack_while_descriptors_are_taken(void)
{
    database = open("database", O_RDWR | O_CREAT, 0600);
    int folder = open("box", O_RDONLY | O_DIRECTORY);
    signal(SIGIO, take_high_numbers);
    REQUIRE(fcntl(folder, F_NOTIFY, DN_MODIFY | DN_MULTISHOT) == 0);
    tidy();
    REQUIRE(last_taken > 960 && lseek(database, 0, SEEK_END) == 0);
    for (int fd = 960; fd <= last_taken; fd++)
        REQUIRE(fcntl(fd, F_GETFD) >= 0);
}

Test(boxes, without_private_tables_packing_checks_its_descriptors)
{
    run_host(die);
    jfrc_files_force_sharing();
    run_host(pack_while_descriptors_are_taken);
    cr_assert(count_files("box/*.box") == 1 && count_files("box/*.zst") == 0);
}

static void ask_for_a_bound_and_fork(void)
{
    struct jfrc_recording_opts opts = {
        .struct_size = sizeof opts, .blackbox = "box", .blackbox_size_bytes = 40 << 20};
    REQUIRE(jfrc_start(&opts) == JFRC_OK);
    if (fork() == 0) {
        REQUIRE(jfrc_keeper_bound() == 0);
        _exit(EXIT_SUCCESS);
    }
    int status;
    REQUIRE(wait(&status) > 0 && status == 0 && daemon(1, 1) == 0 && jfrc_keeper_bound() == 40 << 20);
}

Test(boxes, only_a_daemon_inherits_the_bound)
{
    run_host(ask_for_a_bound_and_fork);
}

/* The one match, with `more` after it. Valid until the next call. */
static const char *find(const char *pattern, const char *more)
{
    static char path[PATH_MAX];
    glob_t files;
    cr_assert(glob(pattern, 0, NULL, &files) == 0 && files.gl_pathc == 1, "%s", pattern);
    snprintf(path, sizeof path, "%s%s", files.gl_pathv[0], more);
    globfree(&files);
    return path;
}

static void write_file(const char *path, const void *data, size_t size)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
    cr_assert(write(fd, data, size) == (ssize_t)size && close(fd) == 0);
}

/* As `jfrc record` does around an exec() that fails. */
static void leave_and_go_on(void)
{
    start_in(NULL);
    REQUIRE(jfrc_stop() == JFRC_OK);
    jfrc_box_leave(0);
    die();
}

Test(boxes, a_recording_after_a_failed_exec_has_a_box)
{
    run_host(leave_and_go_on);
    tidy();
    cr_assert(expect_run_up_to(find("box/*.zst", ""), 10) == 0 && count_files("box/*.[bc]*") == 0);
}

static void pack_under_a_filter(void)
{
    struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
                                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_setpriority, 0, 1),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules});
    start_in(NULL);
    while (count_files("box/*.zst") == 0)
        sleep_ms(5);
}

Test(boxes, a_filter_may_kill_for_a_change_of_priority)
{
    run_host(die);
    run_host(pack_under_a_filter);
}

/* As the filters do that are older than that call. */
static void start_without_faccessat2(void)
{
    enum {
        FACCESSAT2_CALL = 439
    };
    struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
                                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, FACCESSAT2_CALL, 0, 1),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules});
    start((struct jfrc_recording_opts){.path = "a.jfr", .blackbox = "box"});
    commit_range(0, 10);
}

Test(boxes, a_filter_may_refuse_a_test_of_the_effective_users_rights)
{
    cr_assert_str_empty(run_host(start_without_faccessat2));
    cr_assert_eq(expect_run_up_to("a.jfr", 10), 0);
}

static void start_without_locks(void)
{
    struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
                                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_fcntl, 0, 3),
                                  BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1])),
                                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, F_OFD_SETLK, 0, 1),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOLCK),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){6, rules}) != 0)
        fputs("no filters", stderr);
    start_in(NULL);
}

Test(boxes, a_folder_without_locks_is_told_of)
{
    const char *errors = run_host(start_without_locks);
    if (strstr(errors, "no filters"))
        cr_skip_test("seccomp filters cannot be set here");
    cr_assert(strstr(errors, "cannot lock the black box"));
}

static _Atomic bool is_told;

static void listen_for_deletion(void *context, enum jfrc_log_level level, const char *message)
{
    (void)context;
    is_told |= level == JFRC_LOG_WARNING && strstr(message, "has been deleted");
}

static void delete_the_box(void)
{
    jfrc_set_log(JFRC_LOG_WARNING, listen_for_deletion, NULL);
    alarm(60);
    start_in(NULL);
    REQUIRE(unlink(jfrc_box_path()) == 0);
    while (!is_told)
        sleep_ms(5);
}

Test(boxes, a_deleted_box_is_told_of)
{
    run_host(delete_the_box);
}

static void tidy_without_the_right(void)
{
    REQUIRE(geteuid() != 0 || (chmod(".", 0755) == 0 && chown("box", 1, 1) == 0 && seteuid(1) == 0));
    struct jfrc_life_record life = {.flags = JFRC_LIFE_WAS_REMOVED};
    REQUIRE(jfrc_life_write_note("box/jfrcore-1-aaaaaa.jfr.zst", &life) &&
            jfrc_life_write_note("box/jfrcore-1-aaaaaa.life", &life) && chmod("box", 0500) == 0);
    REQUIRE(!tidy().has_warning && chmod("box", 0700) == 0 && tidy().has_warning);
}

/* A round with a warning is followed by another at once. */
Test(boxes, a_file_that_cannot_be_removed_is_not_said_to_be)
{
    cr_assert_eq(mkdir("box", 0700), 0);
    run_host(tidy_without_the_right);
}

static void tidy_with_another_real_user(void)
{
    REQUIRE(setreuid(1, 0) == 0);
    tidy();
}

Test(boxes, a_setuid_program_keeps_its_folder_within_bounds)
{
    if (geteuid() != 0)
        cr_skip_test("only root can change its real user");
    cr_assert_eq(mkdir("box", 0700), 0);
    for (int i = 0; i <= JFRC_MAX_RECORDINGS; i++) {
        char path[64];
        snprintf(path, sizeof path, "box/jfrcore-%d-aaaaaa.jfr.zst", i);
        cr_assert(jfrc_life_write_note(path, &(struct jfrc_life_record){0}));
    }
    run_host(tidy_with_another_real_user);
    cr_assert_eq(count_files("box/*.zst"), JFRC_MAX_RECORDINGS);
}

Test(boxes, the_programs_files_in_the_folder_are_not_opened)
{
    cr_assert_eq(mkdir("box", 0700), 0);
    int events = inotify_init1(IN_NONBLOCK);
    const char *const names[] = {"box/download.part", "box/mail.box", "box/game.life"};
    for (size_t i = 0; i < 3; i++) {
        write_file(names[i], "mine", 4);
        cr_assert_geq(inotify_add_watch(events, names[i], IN_OPEN), 0);
    }
    tidy();
    cr_assert_eq(read(events, &(struct inotify_event){0}, sizeof(struct inotify_event)), -1);
}

Test(boxes, a_users_file_among_the_chunks_stays)
{
    run_host(die);
    write_file(find("box/*.chunks/*", "/2026-outage.jfr"), "mine", 4);
    tidy();
    find("box/*.chunks/*/*", "");
}

Test(boxes, another_processs_chunk_in_the_same_repository_stays)
{
    the_repository = "box";
    run_host(die);
    uint8_t header[JFRC_HEADER_BYTES];
    jfrc_header_encode(&(struct jfrc_header){.major = JFRC_FORMAT_MAJOR, .ticks_per_second = 12345}, header);
    write_file(find("box/*/", "2026_01_31_09_15_00.jfr"), header, sizeof header);
    tidy();
    cr_assert(strstr(find("box/*/*", ""), "2026_01_31_09_15_00.jfr"));
}
