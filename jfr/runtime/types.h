/* The event types that C code has declared. Their list only grows at its end. */
#ifndef JFRC_RUNTIME_TYPES_H
#define JFRC_RUNTIME_TYPES_H

#include "jfr/runtime/event_type.h"

struct jfrc_event_type *jfrc_types_first(void);

/* The own id that the next type will get. */
uint64_t jfrc_types_end(void);

/* As jfrc_event_declare(). A type that `is_own` is the library's, and may have a JFRC_VALUE_THREAD. */
enum jfrc_status jfrc_types_declare(const struct jfrc_event_def *given, bool is_own,
                                    struct jfrc_event_type **out);

/* Around a change of a type's settings. The first takes the lock if it returns JFRC_OK, and else logs why
 * not. */
enum jfrc_status jfrc_types_begin_change(const struct jfrc_event_type *type);
void jfrc_types_end_change(struct jfrc_event_type *type);

/* Without a controller: the first gives the recorder the metadata, the second switches the enabled types. */
void jfrc_types_offer_metadata(void);
void jfrc_types_set_recording(bool recording);

/* A controller has taken over, and ids are now its to give. */
void jfrc_types_unbind(void);

/* The controller has the type under `id`, or for 0 has refused it. */
void jfrc_type_bind(struct jfrc_event_type *type, uint64_t id, bool is_on);

/* NULL if no type of ours has that id. */
struct jfrc_event_type *jfrc_types_find(uint64_t id);

#endif
