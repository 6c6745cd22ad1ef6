#include "os/clock.h"
#include "os/time.h"
#include "tests/recorder/fixture.h"

TestSuite(chunks, .init = set_up, .fini = tear_down);

Test(chunks, tile_time_and_each_has_its_own_constants)
{
    commit(writer, NUMBERED_ID, 1000, 1010);
    rotate_to(0);
    uint8_t parity = *jfrc_recorder_boundary_parity(recorder);
    cr_assert_eq(jfrc_recorder_begin(recorder), JFRC_OK);
    uint64_t start_ns = jfrc_recorder_boundary_ns(recorder);
    for (int i = 0; i < 3; i++) {
        cr_assert_eq(*jfrc_recorder_boundary_parity(recorder), parity ^= 1);
        commit(writer, NUMBERED_ID, 3 * i, 3 * i + 3);
        if (i == 2)
            jfrc_recorder_mark_final(recorder);
        jfrc_recorder_set_output(recorder, i < 2 ? chunk_path(i + 1) : NULL);

        struct content content = read_chunk(i);
        cr_assert(content.count == 3 && content.header.state == JFRC_CHUNK_COMPLETE);
        cr_assert_eq(content.header.flags, JFRC_CHUNK_FLAG_VARINTS | (i == 2 ? JFRC_CHUNK_FLAG_FINAL : 0));
        cr_assert(content.header.start_ns == start_ns && content.header.duration_ns > 0);
        start_ns += content.header.duration_ns;
        cr_assert_eq(jfrc_recorder_boundary_ns(recorder), start_ns);
    }
}

Test(chunks, a_flush_publishes_and_the_state_never_reads_as_complete_or_torn)
{
    rotate_to(0);
    jfrc_recorder_begin(recorder);
    commit(writer, NUMBERED_ID, 0, 5);
    cr_assert_eq(read_header(0).size_bytes, JFRC_HEADER_BYTES);
    jfrc_recorder_flush(recorder);
    struct jfrc_header before = read_header(0);
    for (int i = 0; i < 600; i++) {
        jfrc_recorder_flush(recorder);
        struct jfrc_header now = read_header(0);
        cr_assert(now.state != before.state && now.state != JFRC_CHUNK_COMPLETE &&
                  now.state != JFRC_CHUNK_UPDATING);
        cr_assert(now.size_bytes > before.size_bytes && now.metadata_offset == before.metadata_offset);
        before = now;
    }
    cr_assert_eq(read_chunk(0).count, 5);
}

Test(chunks, a_dump_of_memory_has_the_newest_events_and_the_old_start)
{
    jfrc_recorder_set_size(recorder, JFRC_SIZE_GLOBAL_BUFFER_BYTES, 32 << 10);
    jfrc_recorder_set_size(recorder, JFRC_SIZE_GLOBAL_BUFFER_COUNT, 4);
    jfrc_recorder_begin(recorder);
    uint64_t start_ns = jfrc_recorder_boundary_ns(recorder);
    commit(writer, NUMBERED_ID, 0, 30000);
    rotate_to(0);
    jfrc_recorder_end(recorder);
    struct content content = read_chunk(0);
    cr_assert(content.lowest + content.count == 30000 && content.lost_bytes == 0);
    cr_assert(content.bytes > 96 << 10 && content.bytes < 144 << 10);
    cr_assert_eq(content.header.start_ns, start_ns);
}

Test(chunks, rotation_is_asked_for_once_past_the_size)
{
    jfrc_recorder_set_size(recorder, JFRC_SIZE_CHUNK_BYTES, 20000);
    rotate_to(0);
    jfrc_recorder_begin(recorder);
    cr_assert_not(jfrc_recorder_should_rotate(recorder));
    commit(writer, NUMBERED_ID, 0, 2000);
    while (chunk_full_count == 0)
        jfrc_sleep_until(jfrc_monotonic_ns() + JFRC_NS_PER_MS);
    cr_assert(jfrc_recorder_should_rotate(recorder));
    rotate_to(1);
    cr_assert(!jfrc_recorder_should_rotate(recorder) && chunk_full_count == 1);
}

Test(chunks, rotation_is_asked_for_again_while_it_does_not_come)
{
    jfrc_recorder_set_size(recorder, JFRC_SIZE_CHUNK_BYTES, 20000);
    rotate_to(0);
    jfrc_recorder_begin(recorder);
    for (int asked = 0; asked < 2; asked++) {
        commit(writer, NUMBERED_ID, 0, 100000);
        while (chunk_full_count == asked)
            jfrc_sleep_until(jfrc_monotonic_ns() + JFRC_NS_PER_MS);
    }
    cr_assert(jfrc_recorder_should_rotate(recorder) && chunk_full_count >= 2);
}

Test(chunks, constants_too_many_for_one_checkpoint_span_several)
{
    rotate_to(0);
    jfrc_recorder_set_size(recorder, JFRC_SIZE_MEMORY_BYTES, 64 << 20);
    jfrc_recorder_begin(recorder);
    commit(writer, NUMBERED_ID, 0, 200000);
    jfrc_recorder_end(recorder);
    struct content content = read_chunk(0);
    cr_assert(content.count == 200000 && content.header.size_bytes > content.bytes + (1 << 20));
}
