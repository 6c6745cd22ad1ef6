/* Starts a JVM for each test and calls the jfr_* functions from C, as a front end would. */
#include <criterion/criterion.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "jfr_jni.h"

static JNIEnv *env;
static jclass natives;
static char path[] = "/tmp/jfrcore-harness-XXXXXX";

static void start_vm(void)
{
    JavaVMOption options[] = {{"-Djava.class.path=" CLASSES, NULL}, {"-Xcheck:jni", NULL}};
    JavaVMInitArgs arguments = {JNI_VERSION_10, 2, options, JNI_FALSE};
    JavaVM *vm;
    cr_assert_eq(JNI_CreateJavaVM(&vm, (void **)&env, &arguments), JNI_OK);
    cr_assert_eq((*env)->EnsureLocalCapacity(env, 256), JNI_OK);
    natives = (*env)->FindClass(env, "Natives");
    cr_assert(natives && close(mkstemp(path)) == 0);
    jfr_register_natives(env, natives);
}

static void remove_file(void)
{
    remove(path);
}

TestSuite(harness, .init = start_vm, .fini = remove_file);

static bool threw(const char *class_name)
{
    jthrowable exception = (*env)->ExceptionOccurred(env);
    (*env)->ExceptionClear(env);
    return exception && (*env)->IsInstanceOf(env, exception, (*env)->FindClass(env, class_name));
}

static void expect_no_exception(void)
{
    if ((*env)->ExceptionCheck(env)) {
        (*env)->ExceptionDescribe(env);
        cr_assert_fail("an exception is pending");
    }
}

static jvalue call_static(const char *class_name, const char *name, const char *descriptor, jobject argument)
{
    jclass class = (*env)->FindClass(env, class_name);
    jmethodID method = (*env)->GetStaticMethodID(env, class, name, descriptor);
    jvalue result;
    if (descriptor[strlen(descriptor) - 1] == 'J')
        result.j = (*env)->CallStaticLongMethod(env, class, method, argument);
    else
        result.l = (*env)->CallStaticObjectMethod(env, class, method, argument);
    expect_no_exception();
    return result;
}

static jobject call(jobject object, const char *name, const char *descriptor)
{
    jobject result = (*env)->CallObjectMethod(
        env, object, (*env)->GetMethodID(env, (*env)->GetObjectClass(env, object), name, descriptor));
    expect_no_exception();
    return result;
}

static jfieldID field_of(jobject object, const char *name, const char *descriptor)
{
    return (*env)->GetFieldID(env, (*env)->GetObjectClass(env, object), name, descriptor);
}

static jlong long_field(jobject object, const char *name)
{
    return (*env)->GetLongField(env, object, field_of(object, name, "J"));
}

static jobject current_thread(void)
{
    return call_static("java/lang/Thread", "currentThread", "()Ljava/lang/Thread;", NULL).l;
}

Test(harness, binds_a_class_of_its_own_and_leaves_other_natives_alone)
{
    jlong before = jfr_elapsed_counter(env, NULL);
    jlong ticks = call_static("Natives", "counterTime", "()J", NULL).j;
    cr_assert(before > 0 && before <= ticks && ticks <= jfr_elapsed_counter(env, NULL));
    cr_assert_float_eq(jfr_time_conv_factor(env, NULL) * 1e9, (double)jfr_elapsed_frequency(env, NULL), 1);

    jobject instance = (*env)->AllocObject(env, natives);
    jstring pid = call(instance, "getPid", "()Ljava/lang/String;");
    cr_assert_eq(atoi((*env)->GetStringUTFChars(env, pid, NULL)), getpid());
    (*env)->CallVoidMethod(env, instance, (*env)->GetMethodID(env, natives, "notOurs", "()V"));
    cr_assert(threw("java/lang/UnsatisfiedLinkError"));
}

Test(harness, follows_the_life_cycle)
{
    cr_assert(jfr_is_available(env, NULL) && !jfr_is_enabled() && !jfr_is_disabled() && !jfr_is_started());
    cr_assert(!jfr_create_jfr(env, NULL, JNI_TRUE) && threw("java/lang/IllegalStateException"));
    for (int round = 0; round < 2; round++) {
        cr_assert(jfr_create_jfr(env, NULL, JNI_FALSE) && jfr_is_enabled() && !jfr_is_started());
        jfr_begin_recording(env, NULL);
        cr_assert(jfr_is_started() && jfr_is_recording(env, NULL));
        jfr_abort(env, NULL,
                  (*env)->NewStringUTF(env, "this message is expected, and the process carries on"));
        cr_assert(jfr_destroy_jfr(env, NULL) && !jfr_is_started());
    }
}

Test(harness, keys_and_type_ids_are_stable_and_distinct)
{
    jclass other = (*env)->FindClass(env, "[I");
    cr_assert(jfr_type_id(env, NULL, natives) >= 500 && jfr_class_id(env, NULL, natives) > 0);
    cr_assert_eq(jfr_type_id(env, NULL, natives), jfr_type_id(env, NULL, natives));
    cr_assert_neq(jfr_type_id(env, NULL, natives), jfr_type_id(env, NULL, other));
    cr_assert_eq(jfr_class_id(env, NULL, natives), jfr_class_id(env, NULL, natives));
    cr_assert_neq(jfr_class_id(env, NULL, natives), jfr_class_id(env, NULL, other));
    cr_assert_eq(jfr_stacktrace_id(env, NULL, 0), 0, "there is no Java frame");

    jlong thread = jfr_id_for_thread(env, NULL, current_thread());
    cr_assert_gt(thread, 0);
    cr_assert_eq(jfr_id_for_thread(env, NULL, current_thread()), thread);
}

Test(harness, null_and_nonsense_do_no_harm)
{
    cr_assert(jfr_class_id(env, NULL, NULL) == 0 && jfr_id_for_thread(env, NULL, NULL) == 0);
    cr_assert(jfr_type_id_by_name(env, NULL, NULL) == -1 && !jfr_get_handler(env, NULL, natives));
    cr_assert(!jfr_define_string_constant(env, NULL, 1, NULL) &&
              !jfr_event_writer_flush(env, NULL, NULL, 0, 0));
    cr_assert(!jfr_set_threshold(env, NULL, -1, 0) && !jfr_set_cutoff(env, NULL, 1L << 40, 0));
    cr_assert(jfr_stacktrace_id(env, NULL, -5) == 0 && jfr_commit(env, NULL, 8) == 8);
    jfr_store_metadata_descriptor(env, NULL, NULL);
    jfr_retransform_classes(env, NULL, NULL);
    jfr_subscribe_log_level(env, NULL, natives, 0);
    jfr_log(env, NULL, 99, 99, NULL);
    jfr_end_recording(env, NULL);
    jfr_flush(env, NULL);
    expect_no_exception();
}

Test(harness, a_chunk_without_any_metadata_is_still_readable)
{
    jstring file = (*env)->NewStringUTF(env, path);
    jfr_set_output(env, NULL, file);
    jfr_begin_recording(env, NULL);
    jfr_end_recording(env, NULL);
    jstring text = call_static("Natives", "describe", "(Ljava/lang/String;)Ljava/lang/String;", file).l;
    cr_assert_eq((*env)->GetStringLength(env, text), 0);
}

Test(harness, a_writer_that_cannot_get_room_is_made_invalid)
{
    cr_assert_null(jfr_get_event_writer(env, NULL));
    jobject writer = jfr_new_event_writer(env, NULL);
    cr_assert((*env)->IsSameObject(env, writer, jfr_get_event_writer(env, NULL)));
    jfr_event_writer_flush(env, NULL, writer, 0, INT32_MAX);
    cr_assert_not((*env)->GetBooleanField(env, writer, field_of(writer, "valid", "Z")));
    cr_assert_eq(long_field(writer, "currentPosition"), long_field(writer, "startPosition"));
}

static uint8_t *put_number(uint8_t *at, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *at++ = (uint8_t)(number | 0x80);
    *at++ = (uint8_t)number;
    return at;
}

/* The front end, running on HotSpot's natives here, is only asked to describe the types. */
static jlong store_metadata(void)
{
    jobject type = call_static("jdk/jfr/EventType", "getEventType", "(Ljava/lang/Class;)Ljdk/jfr/EventType;",
                               (*env)->FindClass(env, "Natives$Written"))
                       .l;
    jobject repository = call_static("jdk/jfr/internal/MetadataRepository", "getInstance",
                                     "()Ljdk/jfr/internal/MetadataRepository;", NULL)
                             .l;
    jfr_store_metadata_descriptor(env, NULL, call(repository, "getBinaryRepresentation", "()[B"));
    jlong id = (*env)->CallLongMethod(
        env, type, (*env)->GetMethodID(env, (*env)->GetObjectClass(env, type), "getId", "()J"));
    expect_no_exception();
    return id;
}

Test(harness, the_jdk_reads_an_event_written_through_the_natives)
{
    jlong type_id = store_metadata();
    jstring file = (*env)->NewStringUTF(env, path);
    jfr_set_thread_buffer_size(env, NULL, 4096);
    jfr_set_output(env, NULL, file);
    jfr_begin_recording(env, NULL);
    jboolean epoch = *(jboolean *)jfr_get_epoch_address(env, NULL);
    cr_assert_eq(jfr_add_string_constant(env, NULL, epoch, 9, (*env)->NewStringUTF(env, "pooled")), epoch);

    jobject writer = jfr_new_event_writer(env, NULL);
    uint8_t *start = (uint8_t *)long_field(writer, "startPosition");
    cr_assert_eq(long_field(writer, "maxPosition") - (jlong)start, 4096);
    const jlong fields[] = {type_id,
                            jfr_elapsed_counter(env, NULL),
                            0,
                            long_field(writer, "threadID"),
                            call_static("Natives", "stackOfCaller", "()J", NULL).j,
                            jfr_class_id(env, NULL, natives),
                            2 /* a pooled string */,
                            9};
    uint8_t *at = start + 1;
    for (size_t i = 0; i < sizeof fields / sizeof fields[0]; i++)
        at = put_number(at, (uint64_t)fields[i]);
    *start = (uint8_t)(at - start);

    cr_assert(jfr_event_writer_flush(env, NULL, writer, *start, 1 << 20),
              "the event moves to a large buffer");
    cr_assert_geq(long_field(writer, "maxPosition") - long_field(writer, "currentPosition"), 1 << 20);
    cr_assert_eq(jfr_commit(env, NULL, long_field(writer, "currentPosition")), 0, "which is given back");
    jfr_set_output(env, NULL, NULL);
    cr_assert_neq(*(jboolean *)jfr_get_epoch_address(env, NULL), epoch);
    jfr_end_recording(env, NULL);

    jstring text = call_static("Natives", "describe", "(Ljava/lang/String;)Ljava/lang/String;", file).l;
    cr_assert_str_eq((*env)->GetStringUTFChars(env, text, NULL), "main stackOfCaller:21 Natives pooled");
}
