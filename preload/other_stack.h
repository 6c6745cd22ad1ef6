#ifndef JFRC_PRELOAD_OTHER_STACK_H
#define JFRC_PRELOAD_OTHER_STACK_H

/*
 * Calls `run` on a large stack, or on this one if none can be had. Every signal must be blocked, since the
 * kernel takes the alternate stack for unused meanwhile. Signal-safe.
 */
__attribute__((visibility("hidden"))) void jfrc_call_on_other_stack(void (*run)(int), int argument);

#endif
