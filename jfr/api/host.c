/* The functions of jfr_vm.h about a host's start-up, state and end. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "jfr/blackbox/box.h"
#include "jfr/format/sized.h"
#include "jfr/recorder/recorder.h"
#include "jfr/recorder/symbols.h"
#include "jfr/runtime/ending.h"
#include "jfr/runtime/process.h"
#include "jfr/runtime/start_up.h"
#include "jfr/runtime/threads.h"
#include "jfr/sampler/native.h"
#include "jfr_vm.h"

enum jfrc_status jfr_vm_on_flight_recorder_option(const char *text)
{
    return jfrc_start_up_add_options(
        text, 0, 1U << JFRC_FOR_CONFIGURE | 1U << JFRC_FOR_LIBRARY | 1U << JFRC_FOR_NOTHING, NULL);
}

enum jfrc_status jfr_vm_on_start_flight_recording_option(const char *text)
{
    char *with_start;
    if (asprintf(&with_start, "start,%s", text ? text : "") < 0)
        return JFRC_ERROR_MEMORY;
    enum jfrc_status status = jfrc_start_up_add_options(with_start, 0, 1U << JFRC_FOR_START, NULL);
    free(with_start);
    return status;
}

enum jfrc_status jfr_vm_on_create_vm_1(bool disabled)
{
    jfrc_start_up_begin(disabled);
    return JFRC_OK;
}

enum jfrc_status jfr_vm_on_create_vm_2(void)
{
    return jfrc_start_up_create_recorder();
}

enum jfrc_status jfr_vm_on_create_vm_3(void)
{
    return jfrc_start_up_finish(&jfrc_native_profile);
}

bool jfr_vm_is_enabled(void)
{
    return jfrc_process_is_enabled && !jfrc_process_is_disabled;
}

bool jfr_vm_is_disabled(void)
{
    return jfrc_process_is_disabled;
}

bool jfr_vm_is_recording(void)
{
    return jfrc_process_is_recording();
}

void jfr_vm_on_unloading_classes(void)
{
    if (!jfrc_thread_is_refused("cannot list the loaded files: "))
        jfrc_symbols_refresh();
}

static bool is(const char *text, const char *expected)
{
    return text && strcmp(text, expected) == 0;
}

bool jfr_vm_on_resolution(const struct jfr_vm_method *given_caller, const struct jfr_vm_method *given_target)
{
    struct jfr_vm_method caller = {0}, target = {0};
    if (!jfrc_read_sized(&caller, sizeof caller, given_caller) ||
        !jfrc_read_sized(&target, sizeof target, given_target))
        return false;
    bool is_factory = is(target.class_name, "jdk/jfr/internal/event/EventWriterFactory");
    if (!is(target.name, "getEventWriter") ||
        !(is_factory || is(target.class_name, "jdk/jfr/internal/event/EventWriter")))
        return true;
    return caller.is_generated && is(caller.name, "commit");
}

void jfr_vm_on_vm_shutdown(bool from_crash_handler, bool halting)
{
    if (!from_crash_handler && jfrc_thread_is_refused("cannot change the recording: "))
        return;
    const struct jfrc_process *process = jfrc_process_if_any();
    if (from_crash_handler)
        jfrc_box_note_crash(0);
    if (from_crash_handler && jfrc_process_controller()) {
        jfrc_process_dump_crash(NULL);
    } else if (from_crash_handler) {
        jfrc_ending_after_crash();
    } else if (process && jfrc_process_controller()) { /* whose own shutdown hook has run, unless halting */
        jfrc_recorder_mark_final(process->recorder);
        if (jfrc_box_directory()) /* which then stays, with the events that are in memory */
            jfrc_recorder_set_output(process->recorder, NULL);
        else
            jfrc_recorder_end(process->recorder);
    } else {
        jfrc_ending_run(halting ? JFRC_ENDING_HALT : JFRC_ENDING_EXIT);
    }
}

void jfr_vm_on_vm_error_report(int fd)
{
    jfrc_ending_report(fd);
}
