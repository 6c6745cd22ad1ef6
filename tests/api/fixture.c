#include <ftw.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "jfr/format/bytes.h"
#include "jfr/reader/chunk.h"
#include "os/time.h"
#include "tests/api/fixture.h"

static char directory[] = "/tmp/jfrcore-test-XXXXXX";
static struct jfrc_bytes kept_chunks, kept_lists; /* pointers to what the events borrow from */

void enter_directory(void)
{
    cr_assert(mkdtemp(directory) && chdir(directory) == 0 && setenv("TMPDIR", directory, 1) == 0);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

void remove_tree(const char *path)
{
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void leave_directory(void)
{
    if (jfrc_is_recording())
        jfrc_stop();
    remove_tree(directory);
}

static void keep(struct jfrc_bytes *kept, const void *pointer)
{
    jfrc_bytes_put(kept, &pointer, sizeof pointer);
}

void forget_events(void)
{
    for (size_t i = 0; i < kept_chunks.size / sizeof(void *); i++)
        jfrc_chunk_destroy(((void **)kept_chunks.data)[i]);
    for (size_t i = 0; i < kept_lists.size / sizeof(void *); i++)
        free(((void **)kept_lists.data)[i]);
    kept_chunks.size = kept_lists.size = 0;
}

static void fail_on_finding(void *path, enum jfrc_finding finding, const struct jfrc_problem *problem)
{
    cr_assert_fail("%s: finding %d: %s", (const char *)path, finding, problem->text);
}

struct events read_events(const char *path, const char *type_name)
{
    struct jfrc_reader *reader;
    struct jfrc_bytes found = {0};
    cr_assert_eq(jfrc_reader_open(path, NULL, &reader), JFRC_OK, "%s", path);
    for (struct jfrc_chunk *chunk; (chunk = jfrc_reader_next(reader)); keep(&kept_chunks, chunk)) {
        struct jfrc_events *events;
        jfrc_chunk_verify(chunk, fail_on_finding, (void *)path);
        cr_assert_eq(jfrc_events_create(chunk, NULL, &events), JFRC_OK);
        for (struct jfrc_value event; jfrc_events_next(events, &event);) {
            if (!type_name || strcmp(jfrc_type_name(event.type), type_name) == 0)
                jfrc_bytes_put(&found, &event, sizeof event);
        }
        jfrc_events_destroy(events);
    }
    cr_assert_null(jfrc_reader_problem(reader));
    jfrc_reader_destroy(reader);
    keep(&kept_lists, found.data);
    return (struct events){(struct jfrc_value *)found.data, found.size / sizeof(struct jfrc_value)};
}

struct jfrc_value get(struct jfrc_value value, const char *path)
{
    char copy[128];
    snprintf(copy, sizeof copy, "%s", path);
    for (char *rest = copy; rest;)
        value = jfrc_value_field(value, strsep(&rest, "."));
    return value;
}

int64_t get_integer(struct jfrc_value value, const char *path)
{
    return jfrc_value_integer(get(value, path));
}

const char *get_text(struct jfrc_value value, const char *path)
{
    static char copy[256];
    size_t length = 0;
    const char *text = jfrc_value_string(get(value, path), &length);
    snprintf(copy, sizeof copy, "%.*s", text ? (int)length : 6, text ? text : "(null)");
    return copy;
}

int64_t expect_run_up_to(const char *path, int64_t end)
{
    struct events events = read_events(path, "test.Numbered");
    int64_t first = end - (int64_t)events.count;
    for (size_t i = 0; i < events.count; i++) {
        if (get_integer(events.at[i], "number") != first + (int64_t)i)
            cr_assert_fail("event %zu of %zu is out of place", i, events.count);
    }
    return first;
}

void commit_range(int32_t from, int32_t to)
{
    while (from < to)
        numbered_commit(from++);
}

void sleep_ms(uint64_t ms)
{
    jfrc_sleep_until(jfrc_monotonic_ns() + ms * JFRC_NS_PER_MS);
}

size_t count_files(const char *pattern)
{
    glob_t files = {0};
    glob(pattern, 0, NULL, &files);
    size_t count = files.gl_pathc;
    globfree(&files);
    return count;
}

const char *logged(void)
{
    static char text[8192];
    fclose(stderr);
    text[fread(text, 1, sizeof text - 1, cr_get_redirected_stderr())] = '\0';
    return text;
}
