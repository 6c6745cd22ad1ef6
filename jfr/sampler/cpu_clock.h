/*
 * Signals a thread each time that it has used an interval of CPU time, and never while it is in a system
 * call: that would cut short its sleeps and polls.
 *
 * A thread timer does that by itself, but only at the kernel's ticks. A perf event is exact, but can keep
 * clear of system calls only by leaving out the kernel. So beside a perf event the timer stays, and its
 * signal counts if it comes at the end of a system call.
 */
#ifndef JFRC_SAMPLER_CPU_CLOCK_H
#define JFRC_SAMPLER_CPU_CLOCK_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <ucontext.h>

/* Zeroed, it is stopped. It holds no descriptor, and neither fork() nor exec() hands it on. */
struct jfrc_cpu_clock {
    bool has_timer;
    int timer;
    void *perf_page; /* keeps the event alive */
};

/* With a timer. False, with errno, if the thread has ended or the kernel has no timer left. */
bool jfrc_cpu_clock_start(struct jfrc_cpu_clock *clock, pid_t thread, uint64_t interval_ns);

/* Adds a perf event, if that is allowed. For a job of os/private_file.h. */
bool jfrc_cpu_clock_refine(struct jfrc_cpu_clock *clock, pid_t thread, uint64_t interval_ns);

void jfrc_cpu_clock_stop(struct jfrc_cpu_clock *clock);

/* False if the signal is no clock's. Else it stands for `*count` intervals, which may be 0. Signal-safe. */
bool jfrc_cpu_clock_has_struck(const siginfo_t *info, const ucontext_t *context, uint32_t *count);

/* All that a thread of this process has used, or 0 if it has ended. */
uint64_t jfrc_thread_cpu_ns(pid_t thread);

#endif
