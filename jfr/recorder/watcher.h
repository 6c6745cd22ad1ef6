#ifndef JFRC_RECORDER_WATCHER_H
#define JFRC_RECORDER_WATCHER_H

#include <stddef.h>
#include <stdint.h>

struct jfrc_metadata;

/* The consumer shows it whole events, perhaps under the pool's lock. It may see some twice. */
typedef void jfrc_event_watcher(const struct jfrc_metadata *metadata, const uint8_t *events, size_t size);

#endif
