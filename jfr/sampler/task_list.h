/*
 * The process's threads as the kernel lists them, each with its CPU clock. The list is the sampling thread's.
 * Threads are found by looking from time to time, unless they tell of themselves.
 */
#ifndef JFRC_SAMPLER_TASK_LIST_H
#define JFRC_SAMPLER_TASK_LIST_H

#include "jfr/sampler/cpu_clock.h"
#include "jfr/sampler/host.h"
#include "os/hash_table.h"

/* Wall-clock intervals that have passed, and are not yet in an event. */
struct jfrc_wall_debt {
    uint64_t count, start_ticks;
};

struct jfrc_listed_thread {
    pid_t id;
    char name[16];
    bool is_ours;
    bool is_listed;
    uint64_t found_ns;
    struct jfrc_cpu_clock clock;
    bool is_among_first, was_sampled, has_tried_perf;
    uint64_t silent_since_cpu_ns; /* 0 if it has had a sample since the last look */

    /* Of wall.c. The stacks are held. */
    uint64_t last_beat, turn_ns, turn_cpu_ns;
    uint64_t blocked_cpu_ns; /* while its clock stays at this, it is where it was. 0 if it was running */
    jfrc_ref blocked_stack, running_stack;
    const char *blocked_state;
    struct jfrc_wall_debt blocked, running;

    struct jfrc_listed_thread *next_arrival;
    UT_hash_handle hh;
};

/* Returns what stands in the way, or NULL. */
const char *jfrc_task_list_open(uint64_t interval_ns);

/* Starts the clocks of new threads, and drops those that have ended. `on_end` gets each. Returns the count.
 */
size_t jfrc_task_list_update(void (*on_end)(struct jfrc_listed_thread *thread));
void jfrc_task_list_close(void (*on_end)(struct jfrc_listed_thread *thread));

/* Follow `hh.next`. Either may be NULL. */
struct jfrc_listed_thread *jfrc_task_list_first(void);
struct jfrc_listed_thread *jfrc_task_list_find(pid_t id);

/* As jfrc_file_use(), on the folder /proc/self/task. */
bool jfrc_task_list_use(bool (*job)(int folder, void *context), void *context);

/* For such a job: the start of one of the thread's files, or else nothing. */
void jfrc_task_read(int folder, pid_t id, const char *file, char *text, size_t size);

/* How many threads it has ever had. Whether any has had a perf event. */
uint64_t jfrc_task_list_total(void);
bool jfrc_task_list_uses_perf(void);

/* On any thread, as it starts: if the list is open, starts its clock now. Repeatable. */
void jfrc_task_list_arrive(void);

/* Inside an open event. False if the thread is excluded. `name` is the kernel's. */
bool jfrc_task_ref(const struct jfrc_profile_host *host, pid_t id, const char *name, uint64_t ticks,
                   jfrc_ref *ref);

#endif
