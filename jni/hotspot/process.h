/* What HotSpot knows of its own start, size and end. */
#ifndef JFRC_JNI_HOTSPOT_PROCESS_H
#define JFRC_JNI_HOTSPOT_PROCESS_H

#include <jni.h>
#include <stdbool.h>
#include <stdint.h>

struct jfrc_vm_words {
    const char *const *items;
    size_t count;
};

/* The VM's own, for good. What it does not tell is empty or NULL. */
struct jfrc_vm_launch {
    struct jfrc_vm_words arguments, flags;
    const char *command, *version;
};

struct jfrc_vm_launch jfrc_vm_launch(void);

bool jfrc_vm_heap_has_room(int64_t bytes);

/* As Runtime.availableProcessors(), or 0. */
jint jfrc_vm_processor_count(void);

typedef void JNICALL jfrc_abort_hook(void);

/* Where the VM keeps the "abort" hook of the invocation API. NULL if it has no symbols. */
jfrc_abort_hook **jfrc_vm_find_abort_hook(JavaVM *vm);

#endif
