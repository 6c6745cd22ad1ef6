/* What a recording says is right, or it is not said. */
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>

#include "buffers/writer.h"
#include "jfr/runtime/controller.h"
#include "jfr/runtime/threads.h"
#include "jfr/runtime/types.h"
#include "jni/hotspot/layout.h"
#include "jni/hotspot/scopes.h"
#include "tests/hosts/fixture.h"

TestSuite(values, .init = enter_directory, .fini = leave_directory);

Test(values, a_span_that_began_unrecorded_is_left_out)
{
    uint64_t before = numbered_begin();
    start((struct jfrc_recording_opts){.path = "a.jfr"});
    numbered_end(before, 0);
    numbered_end(numbered_begin(), 1);
    jfrc_stop();
    cr_assert_eq(expect_run_up_to("a.jfr", 2), 1);
}

Test(values, a_renamed_thread_has_its_new_name_in_the_next_chunk)
{
    pthread_setname_np(pthread_self(), "idle");
    start((struct jfrc_recording_opts){.path = "a.jfr"});
    numbered_commit(0);
    pthread_setname_np(pthread_self(), "billing");
    jfrc_rotate();
    numbered_commit(1);
    jfrc_stop();
    struct events events = read_events("a.jfr", "test.Numbered");
    cr_assert_str_eq(get_text(events.at[0], "eventThread.osName"), "idle");
    cr_assert_str_eq(get_text(events.at[1], "eventThread.osName"), "billing");
}

Test(values, paths_have_the_process_id_filled_in)
{
    start((struct jfrc_recording_opts){.path = "a-%p.jfr"});
    cr_assert(jfrc_dump("b-%p.jfr") == JFRC_OK && jfrc_stop() == JFRC_OK);
    char pattern[32];
    snprintf(pattern, sizeof pattern, "[ab]-%d.jfr", (int)getpid());
    cr_assert_eq(count_files(pattern), 2);
}

static int question_count;

static struct jfrc_controller_thread answer(bool wants_mount)
{
    (void)wants_mount;
    question_count++;
    return (struct jfrc_controller_thread){.id = 7};
}

static jfrc_ref answer_with_no_stack(void)
{
    question_count++;
    return 0;
}

static void learn_no_types(void)
{
    question_count++;
}

Test(values, whatever_changes_a_prepared_thread_never_asks_the_runtime)
{
    cr_redirect_stderr();
    static const struct jfrc_controller runtime = {
        .bind_types = learn_no_types, .thread = answer, .stack = answer_with_no_stack};
    struct jfrc_recorder *recorder = jfrc_process()->recorder;
    cr_assert(jfrc_controller_install(&runtime) && jfrc_thread_prepare() == JFRC_OK &&
              jfrc_recorder_begin(recorder) == JFRC_OK);
    question_count = 0;
    struct jfrc_arg number = jfrc_arg_integer(0);
    const struct jfrc_buffer *buffer = jfrc_writer_buffer(jfrc_this_thread.writer);
    jfrc_event_set_enabled(numbered_type(), true);
    cr_assert_eq(jfrc_event_commit(numbered_type(), 0, &number, 1), JFRC_ERROR_STATE);
    jfrc_type_bind(numbered_type(), 100, true);
    numbered_type()->has_stack_trace = true;
    jfrc_threads_exclude(7, true);
    numbered_commit(0);
    cr_assert_eq(jfrc_buffer_end(buffer), 0);
    jfrc_threads_exclude(7, false);
    jfrc_threads_ask_again();
    numbered_commit(1);
    cr_assert(jfrc_buffer_end(buffer) > 0 && question_count == 0);
    jfrc_recorder_end(recorder);
}

/* From JDK 23 an nmethod points into the C heap, and one that is being made or freed points anywhere. */
Test(values, a_sample_reads_no_debug_data_that_is_gone)
{
    struct nmethod {
        const void *immutable, *mutable;
        int32_t bytes, zero, scopes;
    };
    jfrc_hotspot = (struct jfrc_hotspot_layout){
        .has_detached_data = true,
        .has_offsets = true,
        .nmethod_immutable_data = offsetof(struct nmethod, immutable),
        .blob_mutable_data = offsetof(struct nmethod, mutable),
        .nmethod_immutable_bytes = offsetof(struct nmethod, bytes),
        .blob_mutable_bytes = offsetof(struct nmethod, bytes),
        .nmethod_scopes = offsetof(struct nmethod, scopes),
        .nmethod_pcs_end = offsetof(struct nmethod, scopes),
        .nmethod_pcs_offset = offsetof(struct nmethod, zero),
        .blob_relocation_bytes = offsetof(struct nmethod, zero),
        .blob_code = offsetof(struct nmethod, zero),
        .pc_desc_bytes = 8,
        .pc_desc_scope = 4,
    };
    static const int32_t data[8] = {0, 4, 0, 0x010100}; /* one place, whose scope has the first method */
    static const char *const methods[4] = {"method"};
    const void *gone = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (enum jfrc_trust trust = JFRC_TRUST_IF_MAPPED; trust <= JFRC_TRUST_NOT; trust++) {
        for (int lost = 0; lost < 3; lost++) {
            struct nmethod nmethod = {lost == 1 ? gone : data, lost == 2 ? gone : (const void *)methods,
                                      sizeof data, 0, 8};
            struct jfrc_scopes scopes;
            jfrc_scopes_find(&scopes, (const char *)&nmethod, (const char *)&nmethod, trust);
            cr_assert_eq(jfrc_scopes_read(&scopes, &(ptrdiff_t){0}), lost ? NULL : methods[0]);
        }
    }
}
