#include "jfr/runtime/unrecorded.h"

#include <errno.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "jfr/runtime/process.h"
#include "os/cancellation.h"
#include "os/loaded_files.h"
#include "os/lock.h"
#include "os/log.h"
#include "os/macros.h"
#include "os/thread.h"

__attribute__((section(".note.jfrcore"), used, aligned(4))) static const struct jfrc_mark mark = JFRC_MARK;

static _Atomic bool has_types, has_recorded, has_told_of_copy, has_told_of_runtime;
static bool is_forked;
static _Atomic pid_t recorded_process, recording_parent, parents_session;
static enum jfrc_foreign_runtime (*_Atomic the_witness)(void);

static int tell_of_copy(struct dl_phdr_info *file, size_t size JFRC_UNUSED, void *found)
{
    for (const ElfW(Phdr) *segment = file->dlpi_phdr; segment < file->dlpi_phdr + file->dlpi_phnum;
         segment++) {
        const void *its_mark = segment->p_type == PT_NOTE
                                   ? memmem((const void *)(file->dlpi_addr + segment->p_vaddr),
                                            segment->p_filesz, &mark, sizeof mark)
                                   : NULL;
        if (its_mark && its_mark != &mark) {
            snprintf(found, JFRC_LIBRARY_NAME_BYTES, "%s",
                     file->dlpi_name[0] ? file->dlpi_name : "the program");
            return 1;
        }
    }
    return 0;
}

static void look_for_copy(void)
{
    char other[JFRC_LIBRARY_NAME_BYTES];
    if (!has_told_of_copy && jfrc_visit_loaded_files(tell_of_copy, other) &&
        !atomic_exchange(&has_told_of_copy, true))
        jfrc_log(
            JFRC_LOG_WARNING,
            "there is another copy of jfrcore in %s, and a recording has only the events of its own copy. "
            "Link everything with one libjfrcore.so",
            other);
}

static enum jfrc_foreign_runtime look_for_runtime(void)
{
    enum jfrc_foreign_runtime (*witness)(void) = the_witness;
    enum jfrc_foreign_runtime found = witness ? witness() : JFRC_NO_RUNTIME;
    if (found == JFRC_RUNTIME_RECORDS && !atomic_exchange(&has_told_of_runtime, true))
        jfrc_log(JFRC_LOG_WARNING, "events from C are not in this JVM's recordings, which run on HotSpot's "
                                   "recorder. Start it with -agentpath:libjfrcore.so");
    return found;
}

static bool is_unheard(void)
{
    return !has_recorded && !jfrc_process_controller();
}

void jfrc_unrecorded_note_type(void)
{
    int cancellation = jfrc_cancellation_off();
    if (!atomic_exchange(&has_types, true)) {
        look_for_copy();
        if (is_unheard())
            look_for_runtime();
    }
    jfrc_cancellation_restore(cancellation);
}

void jfrc_unrecorded_note_recording(void)
{
    has_recorded = true;
    recorded_process = getpid();
    recording_parent = 0;
    look_for_copy();
}

void jfrc_unrecorded_note_fork(void)
{
    recording_parent = recorded_process;
    parents_session = getsid(0);
}

void jfrc_unrecorded_forget_fork(void)
{
    recording_parent = 0;
}

const char *jfrc_unrecorded_after_fork(void)
{
    return recording_parent
               ? "the recording has stayed with the process that forked this one. Call jfrc_start() "
                 "after fork(), or use glibc's daemon()"
               : NULL;
}

void jfrc_unrecorded_set_witness(enum jfrc_foreign_runtime (*witness)(void))
{
    the_witness = witness;
}

/* A child that its parent has left behind is the program now, and its user expects the recording of it. */
__attribute__((destructor(103))) static void tell_at_exit(void)
{
    if (!has_types || jfrc_holds_a_lock())
        return;
    if (recording_parent &&
        ((kill(recording_parent, 0) != 0 && errno == ESRCH) || getsid(0) != parents_session))
        jfrc_log_last_words("this process was not recorded: ", jfrc_unrecorded_after_fork());
    else if (is_unheard() && !is_forked && look_for_runtime() == JFRC_NO_RUNTIME &&
             secure_getenv("JFRC_RECORD"))
        jfrc_log_last_words(
            "this process was not recorded: ",
            "'jfrc record' has not reached this copy of jfrcore, so it must call jfrc_start()");
}

/* A thread of the parent's may have the lock of dl_iterate_phdr() for good, so no look is repeated. */
JFRC_AFTER_FORK(2)
{
    has_told_of_copy = has_types || has_recorded;
    is_forked = true;
}
