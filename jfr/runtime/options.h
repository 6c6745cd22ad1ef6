/* A host's options: KEY or KEY=VALUE, separated by commas. A value in double quotes may contain them. */
#ifndef JFRC_RUNTIME_OPTIONS_H
#define JFRC_RUNTIME_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "jfr/trigger/watch.h"

/* The values of the option `stacks`. */
enum jfrc_stack_walker {
    JFRC_WALKER_FAST, /* HotSpot's own frames where they can be read, else JVMTI */
    JFRC_WALKER_JVMTI,
    JFRC_WALKER_VERIFY, /* both, for every event, logging an error if they differ */
};

enum jfrc_option_use {
    JFRC_FOR_LIBRARY,   /* our own */
    JFRC_FOR_START,     /* a key of jcmd JFR.start */
    JFRC_FOR_CONFIGURE, /* a key of -XX:FlightRecorderOptions */
    JFRC_FOR_NOTHING,   /* one of those that means nothing to jfrcore */
};

struct jfrc_option {
    const char *key; /* in its usual spelling */
    const char *text;
    int64_t number; /* bytes, nanoseconds, a count, 0 or 1, or the position of a choice */
    enum jfrc_option_use use;
    bool names_a_file;
};

struct jfrc_options {
    struct jfrc_option *items;
    size_t count;
    char *storage;
    char *file_name; /* with %p and %t filled in */
};

enum {
    JFRC_ANY_JDK = -1 /* for one whose keys we do not know, and leave to its front end */
};

/*
 * `jdk_feature` is 0 without a Java front end, and `uses` has a bit for each use that is allowed. Logs what
 * is wrong and returns false, if anything is. Call jfrc_options_free() whatever the result.
 */
bool jfrc_options_parse(const char *text, int jdk_feature, unsigned uses, struct jfrc_options *options);
void jfrc_options_free(struct jfrc_options *options);

/* One value, as an option of that kind takes it. */
bool jfrc_options_read_time(const char *value, int64_t *ns);
bool jfrc_options_read_flag(const char *value, int64_t *is_set);

/* Takes a value of the option `trigger`. Logs what is wrong and returns false, if anything is. */
bool jfrc_options_add_trigger(struct jfrc_triggers *triggers, const char *value);

/* Lists the keys that this JDK has, and what each takes. */
void jfrc_options_print(FILE *out, int jdk_feature);

/* The last with that key, or NULL. */
const struct jfrc_option *jfrc_options_find(const struct jfrc_options *options, const char *key);

/* 0 if there is none. */
int64_t jfrc_options_number(const struct jfrc_options *options, const char *key);

bool jfrc_options_any(const struct jfrc_options *options, enum jfrc_option_use use);

#endif
