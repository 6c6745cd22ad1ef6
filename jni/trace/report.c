#include "jni/trace/report.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "jfrcore.h"
#include "jni/trace/points.h"
#include "jni/trace/record.h"
#include "os/log.h"
#include "os/macros.h"
#include "os/time.h"

static _Thread_local struct {
    bool is_reporting; /* what that causes, such as an event for a class that it loads, is not traced */
    bool is_bare;      /* inside a bare point, and so are all that it calls */
    char name[64];     /* quoted; the last that the VM gave, for where it cannot be asked */
} self;

static bool is_event(const struct jfrc_trace_report *report)
{
    return report->point > JFRC_JVMTI_LAST_FUNCTION;
}

/* Uses `scratch`. */
static void note_thread_name(struct jfrc_trace_text *scratch, struct jfrc_trace_visit visit)
{
    jfrc_trace_text_clear(scratch);
    if (!jfrc_trace_put_thread(scratch, visit, NULL)) {
        char os_name[16] = "";
        if (self.name[0])
            return;
        pthread_getname_np(pthread_self(), os_name, sizeof os_name);
        jfrc_trace_put_quoted(scratch, os_name);
    }
    jfrc_trace_text_abridge(scratch, self.name, sizeof self.name);
}

/* jfrc_log() would want a level, and allocates. */
static void print(const struct jfrc_trace_report *report, const char *verb, const char *arguments,
                  const char *ending)
{
    if (jfrc_log_threshold() == JFRC_LOG_OFF)
        return;
    char head[320];
    snprintf(head, sizeof head, "[jfrcore][jvmti] %s#%d %s %s %s%s", report->origin->library,
             report->origin->number, self.name, verb, jfrc_trace_points[report->point].name,
             arguments ? "(" : "");
    jfrc_log_print(
        (const char *const[]){head, arguments ? arguments : "", arguments ? ")" : "", ending, "", "\n"});
}

static void print_beginning(struct jfrc_trace_report *report)
{
    struct jfrc_trace_visit visit = jfrc_trace_visit_begin(!self.is_bare);
    note_thread_name(&report->inputs, visit);
    jfrc_trace_text_clear(&report->inputs);
    if (report->kinds & JFRC_TRACE_TRIGGERED)
        print(report, "triggered", NULL, "");
    if (report->kinds & (JFRC_TRACE_INPUTS | JFRC_TRACE_SENT)) {
        jfrc_trace_put_arguments(&report->inputs, visit, report->arguments, false,
                                 report->kinds & JFRC_TRACE_INPUT_DETAIL);
        print(report, is_event(report) ? "sent" : "call", report->inputs.data, "");
    }
    jfrc_trace_visit_end(visit);
}

void jfrc_trace_report_begin(struct jfrc_trace_report *report, bool delivered)
{
    enum jfrc_trace_trait trait = jfrc_trace_points[report->point].trait;
    report->kinds = self.is_reporting ? 0 : jfrc_trace_kinds[report->point];
    if (!delivered)
        report->kinds &= JFRC_TRACE_TRIGGERED;
    report->was_bare = self.is_bare;
    self.is_bare |= trait == JFRC_POINT_BARE || trait == JFRC_POINT_NOISY;
    if (!report->kinds)
        return;

    jfrc_trace_text_clear(&report->inputs);
    if (report->kinds & (JFRC_TRACE_INPUTS | JFRC_TRACE_TRIGGERED | JFRC_TRACE_SENT)) {
        int saved_errno = errno;
        self.is_reporting = true;
        print_beginning(report);
        self.is_reporting = false;
        errno = saved_errno;
    }
    report->start_ticks = jfrc_ticks();
    report->start_ns = jfrc_monotonic_ns();
}

static void print_end(struct jfrc_trace_report *report, const char *error, uint64_t elapsed_ns)
{
    struct jfrc_trace_visit visit = jfrc_trace_visit_begin(!self.is_bare);
    struct jfrc_trace_text *text = &report->inputs;
    note_thread_name(text, visit);
    char ending[128];
    snprintf(ending, sizeof ending, "%s%s in %llu ns", error ? " with " : "", error ? error : "",
             (unsigned long long)elapsed_ns);
    if (error || report->kinds & JFRC_TRACE_CHANGES) {
        jfrc_trace_text_clear(text);
        jfrc_trace_put_arguments(text, visit, report->arguments, false,
                                 !error || report->kinds & JFRC_TRACE_INPUT_DETAIL);
        print(report, error ? "failed" : "control", text->data, ending);
    }
    if (!error && report->kinds & JFRC_TRACE_OUTPUTS) {
        jfrc_trace_text_clear(text);
        jfrc_trace_put_arguments(text, visit, report->arguments, true,
                                 report->kinds & JFRC_TRACE_OUTPUT_DETAIL);
        print(report, "returned", text->data, ending);
    }
    jfrc_trace_visit_end(visit);
}

void jfrc_trace_report_end(struct jfrc_trace_report *report, jvmtiError error)
{
    unsigned printed = error ? JFRC_TRACE_ERRORS : JFRC_TRACE_OUTPUTS | JFRC_TRACE_CHANGES;
    if (report->kinds & (printed | JFRC_TRACE_INPUTS | JFRC_TRACE_SENT)) {
        uint64_t elapsed_ns = jfrc_monotonic_ns() - report->start_ns;
        int saved_errno = errno;
        self.is_reporting = true;
        const char *error_name = error ? jfrc_trace_constant_name(jfrc_error_names, (jint)error) : NULL;
        if (error && !error_name)
            error_name = "an error that JVMTI does not define";
        jfrc_trace_record(report, is_event(report), error_name, !self.is_bare);
        if (report->kinds & printed)
            print_end(report, error_name, elapsed_ns);
        self.is_reporting = false;
        errno = saved_errno;
    }
    self.is_bare = report->was_bare;
}
