/* One function for each periodic event about the machine and the process. Several may run at once. */
#ifndef JFRC_EMIT_SYSTEM_H
#define JFRC_EMIT_SYSTEM_H

#include "jfr/emit/vm_event.h"

struct jfrc_periodic_request {
    struct jfrc_vm_type *type;
    uint64_t ticks;
    bool was_written;
};

/* Writes one event of the requested type. */
#define JFRC_EMIT(request, ...)                                        \
    do {                                                               \
        JFRC_VM_EVENT((request)->type, (request)->ticks, __VA_ARGS__); \
        (request)->was_written = true;                                 \
    } while (0)

typedef void jfrc_system_emitter(struct jfrc_periodic_request *request);

/* machine.c */
jfrc_system_emitter jfrc_emit_os, jfrc_emit_cpu, jfrc_emit_cpu_load, jfrc_emit_time_stamp_counter,
    jfrc_emit_swap_space, jfrc_emit_processes;

/* process.c */
jfrc_system_emitter jfrc_emit_environment, jfrc_emit_libraries, jfrc_emit_resident_set;

#endif
