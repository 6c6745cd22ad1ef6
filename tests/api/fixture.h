/* Each test is a process of its own, with a directory of its own to work in. */
#ifndef JFRC_TESTS_API_FIXTURE_H
#define JFRC_TESTS_API_FIXTURE_H

#include <criterion/criterion.h>
#include <criterion/redirect.h>

#include "jfrcore.h"
#include "jfrcore_reader.h"

JFRC_EVENT(numbered, "test.Numbered", NULL, NULL, NULL, (int32, number, NULL))

void enter_directory(void);
void leave_directory(void);
void remove_tree(const char *path);

/* The events of one type, or for NULL all, in a file that must verify. Valid until forget_events(). */
struct events {
    struct jfrc_value *at;
    size_t count;
};

struct events read_events(const char *path, const char *type_name);
void forget_events(void);

/* `path` is field names joined by dots. */
struct jfrc_value get(struct jfrc_value value, const char *path);
int64_t get_integer(struct jfrc_value value, const char *path);

/* "(null)" for null. Valid until the next call. */
const char *get_text(struct jfrc_value value, const char *path);

/* The file has the numbered events from some first one up to `end`, in order. Returns the first. */
int64_t expect_run_up_to(const char *path, int64_t end);

void commit_range(int32_t from, int32_t to);
void sleep_ms(uint64_t ms);

/* How many files match. */
size_t count_files(const char *pattern);

/* After cr_redirect_stderr(): all that was logged. Call it once, last. */
const char *logged(void);

#endif
