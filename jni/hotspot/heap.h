/* The size of HotSpot's heap, read from the collector's own fields. Any thread, in a pause too. */
#ifndef JFRC_JNI_HOTSPOT_HEAP_H
#define JFRC_JNI_HOTSPOT_HEAP_H

#include <stdint.h>

/* What the collector does not show is JFRC_UNKNOWN, or 0 for the address. */
struct jfrc_heap_size {
    int64_t start, used_bytes, committed_bytes, reserved_bytes;
};

struct jfrc_heap_size jfrc_heap_size(void);

/* How a compressed reference becomes an address. NULL if that is not known. */
const char *jfrc_heap_compression_mode(int64_t alignment_bytes);

#endif
