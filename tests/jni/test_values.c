#include <criterion/criterion.h>

#include "jfr/emit/vm_settings.h"
#include "jfr_jni.h"
#include "jni/java/java.h"

Test(values, modified_utf8_becomes_standard)
{
    char text[] = "a\xc0\x80\xed\xa0\xbd\xed\xba\x80\xc3\xa9\xed\xa0\xbd";
    const char expected[] = "a\0\xf0\x9f\x9a\x80\xc3\xa9\xed\xa0\xbd";
    struct jfrc_text converted = jfrc_java_text_in_place(text);
    cr_assert_eq(converted.length, sizeof expected - 1);
    cr_assert_arr_eq(converted.data, expected, sizeof expected);
}

Test(values, settings_of_vm_events_are_stored_by_type)
{
    jfr_set_enabled(NULL, NULL, 7, JNI_TRUE);
    jfr_set_stacktrace_enabled(NULL, NULL, 7, JNI_TRUE);
    jfr_set_method_sampling_interval(NULL, NULL, 7, 20);
    jfr_set_sample_threads(NULL, NULL, JNI_FALSE);
    cr_assert(jfr_set_threshold(NULL, NULL, 7, 1) && jfr_set_cutoff(NULL, NULL, 7, 2) &&
              jfr_set_throttle(NULL, NULL, 7, 3, 4));

    const struct jfrc_event_settings *stored = jfrc_event_settings(7);
    cr_assert(stored->enabled && stored->has_stack_trace && stored->sampling_interval_ms == 20);
    cr_assert(stored->threshold_ticks == 1 && stored->cutoff_ticks == 2);
    cr_assert(stored->throttle_samples == 3 && stored->throttle_period_ms == 4);
    cr_assert(!jfrc_event_settings(8)->enabled && !jfrc_event_settings(500) && !jfrc_may_sample_threads);
}
