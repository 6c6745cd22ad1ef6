/* How the JDKs' front ends differ. Nothing outside this folder tests a version number. */
#ifndef JFRC_JNI_JDK_JDK_H
#define JFRC_JNI_JDK_JDK_H

#include <stdbool.h>
#include <stdint.h>

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): there are few, and they are grouped by topic */
struct jfrc_jdk {
    int feature; /* 17 for JDK 17 */

    const char *writer_class;
    /* Its constructor's arguments: Start, Max, Position word, Thread key, Valid, pIn, eXcluded. */
    const char *writer_arguments;
    const char *writer_descriptor;
    bool has_position_field; /* the writer stores to our position word; else it calls commit() */

    const char *handler_field; /* the static field that an event class gets at load */
    const char *handler_descriptor;
    bool reflects_on_handler; /* so it waits for an event class that is being initialised */

    const char *on_retransform_descriptor;
    bool vm_instruments_events; /* HotSpot makes that upcall for event classes, whoever retransforms */

    bool runs_out_of_chunk_names; /* after 99 in a second, 11.0.1 fails and 11 may use one twice */
    bool reads_options_late; /* HotSpot 11.0.1 has no size for its leak samples until agents have started */
    bool lacks_modules; /* so its Unsafe is sun.misc's, and it takes other builds of our helper classes */
    bool lacks_allocation_sampler;
    bool sampler_fears_debuggers; /* which use thread-local storage: see thread_notes.h */
    bool lacks_get_reference;     /* in Unsafe */
    bool has_static_string_cache;
    bool has_virtual_threads;
    bool has_slash_in_hidden_names; /* in HotSpot's recordings, where the earlier ones have the VM's plus */
    /* Its allocation sampler picks the next object too, if its next byte would lie in the one just picked. */
    bool sampler_favours_next_object;

    /* The option for each parameter of the commands' execute(). NULL for a start that parses text. */
    const char *const *start_parameters;
    const char *const *configure_parameters;

    /* What HotSpot's tables of its own structures leave out. */
    uint8_t debug_info_bias;        /* its compressed streams avoid the bytes below this */
    uint32_t const_method_hidden;   /* the flag, if it is in ConstMethod */
    uint8_t hidden_after_intrinsic; /* or if it is in the byte after a Method's intrinsic id */
    int8_t bytecode_slot;           /* of an interpreted frame, if it is not where the later ones have it */
    uint8_t x87_words; /* the most that its inlined Math.pow() and the like put on top of an x86 frame */
};

/* NULL for a JDK that is not supported. */
const struct jfrc_jdk *jfrc_jdk_find(int feature);

/* For any other: the last one before it, of which only the parameters of the commands may be believed. */
const struct jfrc_jdk *jfrc_jdk_like(int feature);

/* 17 for JDK 17, from what JVMTI's GetVersionNumber() gives. */
int jfrc_jdk_feature(int32_t jvmti_version);

/* For messages. */
extern const char jfrc_supported_jdks[];

/* Names that changed within a release line, newest first and ending in NULL. */
extern const char *const jfrc_rotation_monitor_fields[];

/* The classes of monitors whose waits HotSpot does not record, ending in NULL. */
extern const char *const jfrc_hidden_monitor_classes[];

#endif
