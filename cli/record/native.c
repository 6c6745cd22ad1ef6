#include "record/native.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <jvm_dtrace.h>
#include <libgen.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

#include "record/paths.h"
#include "support/buffer.h"
#include "support/message.h"

/* A release runs on both C libraries. */
#if defined(__GLIBC__) && !defined(JFRC_OS_PORTABLE_LIBC_H)
#define NEEDS_GLIBC true
#else
#define NEEDS_GLIBC false
#endif

enum {
    DEFAULT_CPU_NS = 10000000,
    MAX_INTERPRETERS = 4,
};

/* What decides whether a library can be loaded into a program. */
struct linkage {
    bool is_elf;
    unsigned class, machine;
    char interpreter[PATH_MAX]; /* a program's dynamic linker, or what follows a script's "#!" */
    bool needs_libraries;
};

static bool names_a_library(int fd, const ElfW(Phdr) * dynamic)
{
    ElfW(Dyn) entry;
    for (off_t at = (off_t)dynamic->p_offset;
         pread(fd, &entry, sizeof entry, at) == sizeof entry && entry.d_tag != DT_NULL;
         at += (off_t)sizeof entry) {
        if (entry.d_tag == DT_NEEDED)
            return true;
    }
    return false;
}

static struct linkage read_linkage(const char *path)
{
    struct linkage linkage = {0};
    union {
        ElfW(Ehdr) elf;
        char text[256];
    } head = {0};
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd >= 0 && read(fd, &head, sizeof head - 1) > 0 && memcmp(head.text, ELFMAG, SELFMAG) == 0)
        linkage = (struct linkage){true, head.elf.e_ident[EI_CLASS], head.elf.e_machine, "", false};
    else
        sscanf(head.text, "#! %255s", linkage.interpreter);
    ElfW(Phdr) segment;
    for (size_t i = 0; linkage.is_elf && i < head.elf.e_phnum; i++) {
        if (pread(fd, &segment, sizeof segment, (off_t)(head.elf.e_phoff + i * sizeof segment)) !=
            sizeof segment)
            break;
        if (segment.p_type == PT_INTERP && segment.p_filesz < PATH_MAX)
            (void)!pread(fd, linkage.interpreter, segment.p_filesz, (off_t)segment.p_offset);
        if (segment.p_type == PT_DYNAMIC)
            linkage.needs_libraries = names_a_library(fd, &segment);
    }
    if (fd >= 0)
        close(fd);
    return linkage;
}

/* As execvp() finds it. */
static bool find_program(const char *name, char *path)
{
    const char *given = getenv("PATH"), *folders = given ? given : "/bin:/usr/bin";
    if (strchr(name, '/'))
        return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX;
    for (const char *at = folders, *end; (end = strchrnul(at, ':')); at = end + 1) {
        struct stat file;
        snprintf(path, PATH_MAX, "%.*s%s%s", (int)(end - at), at, end > at ? "/" : "", name);
        if (access(path, X_OK) == 0 && stat(path, &file) == 0 && S_ISREG(file.st_mode))
            return true;
        if (!*end)
            break;
    }
    return false;
}

static bool gains_privileges(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && ((file.st_mode & S_ISUID && file.st_uid != getuid()) ||
                                      (file.st_mode & S_ISGID && file.st_gid != getgid()) ||
                                      (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0));
}

/* NULL also for a program that is not there, which exec() will say. */
static const char *find_obstacle(const char *name, const char *library)
{
    char path[PATH_MAX];
    if (!find_program(name, path))
        return NULL;
    struct linkage program = read_linkage(path), ours = read_linkage(library);
    for (int i = 0; i < MAX_INTERPRETERS && !program.is_elf && program.interpreter[0]; i++)
        program = read_linkage(memcpy(path, program.interpreter, sizeof path));
    if (!ours.is_elf)
        return "libjfrcore-preload.so is not beside libjfrcore.so";
    if (strpbrk(library, " :"))
        return "the path of libjfrcore-preload.so has a space or a colon";
    if (!program.is_elf)
        return NULL;
    if (program.class != ours.class || program.machine != ours.machine)
        return "it is for another processor";
    if (!program.interpreter[0])
        return "it is linked statically, so it must link jfrcore and call jfrc_start()";
    if (!program.needs_libraries)
        return "it does not use the C library, like one of Go without cgo";
    if (strstr(program.interpreter, "ld-musl") && NEEDS_GLIBC)
        return "it uses musl, and libjfrcore-preload.so is built for glibc";
    return gains_privileges(path) ? "it gains privileges, so the dynamic linker preloads nothing" : NULL;
}

static void set_text(const char *variable, const char *text)
{
    if ((text ? setenv(variable, text, true) : unsetenv(variable)) != 0)
        die("cannot set %s: %s", variable, strerror(errno));
}

static void set_number(const char *variable, uint64_t number)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRIu64, number);
    set_text(variable, text);
}

/* A child may start in another folder. */
static void set_path(const char *variable, const char *path, unsigned uses)
{
    char *whole = path ? absolute_path(path, uses) : NULL;
    set_text(variable, whole);
    free(whole);
}

/* In front, so that the user's own options win. */
static void add_option(const char *variable, const char *option)
{
    const char *present = getenv(variable);
    struct buffer options = {0};
    put_format(&options, "%s%s%s", option, present ? ":" : "", present ? present : "");
    set_text(variable, buffer_text(&options));
    buffer_free(&options);
}

/* One refuses to run if any library is preloaded. The other ends a child that starts a thread, as ours were
 * there. */
static void calm_sanitizers(void)
{
    add_option("ASAN_OPTIONS", "verify_asan_link_order=0");
    add_option("TSAN_OPTIONS", "die_after_fork=0");
}

void prepare_native(const char *program, const struct native_plan *plan)
{
    bool is_asked_for = plan->cpu_ns || plan->wall_ns;
    char *agent = allocated(jfrc_attach_find_library());
    struct buffer library = {0}, list = {0};
    put_format(&library, "%s/libjfrcore-preload.so", dirname(agent));
    free(agent);
    const char *obstacle = find_obstacle(program, buffer_text(&library)), *present = getenv("LD_PRELOAD");
    if (obstacle && is_asked_for)
        die("cannot profile %s: %s", program, obstacle);
    if (obstacle)
        message("warning: only the JVMs that %s starts are recorded: %s", program, obstacle);

    set_number("JFRC_RECORD", (uint64_t)getpid());
    struct stat space;
    set_number("JFRC_RECORD_NAMESPACE", stat("/proc/self/ns/pid", &space) == 0 ? space.st_ino : 0);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now); /* the clock of files' times */
    set_number("JFRC_RECORD_START", (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec);
    set_path("JFRC_RECORD_FILE", plan->path, PATH_IS_PATTERN);
    struct stat found = {0}; /* here, since something may write it before the command's last exec() */
    stat(plan->path, &found);
    set_number("JFRC_RECORD_DEVICE", found.st_dev);
    set_number("JFRC_RECORD_INODE", found.st_ino);
    set_number("JFRC_RECORD_SIZE", (uint64_t)found.st_size);
    set_number("JFRC_RECORD_MTIME",
               (uint64_t)found.st_mtim.tv_sec * 1000000000 + (uint64_t)found.st_mtim.tv_nsec);
    set_path("JFRC_RECORD_BLACKBOX", plan->blackbox, 0);
    const char *temporary = getenv("TMPDIR"); /* one that a script sets is its own to make and remove */
    set_path("JFRC_RECORD_TMPDIR", temporary && temporary[0] ? temporary : P_tmpdir, 0);
    set_number("JFRC_RECORD_CPU", is_asked_for ? plan->cpu_ns : DEFAULT_CPU_NS);
    set_number("JFRC_RECORD_WALL", plan->wall_ns);
    set_number("JFRC_RECORD_ALL", is_asked_for);
    put_format(&list, "%s%s%s", present ? present : "", present ? ":" : "", library.data);
    if (!obstacle) {
        set_text("LD_PRELOAD", buffer_text(&list));
        calm_sanitizers();
    }
    buffer_free(&library);
    buffer_free(&list);
}
