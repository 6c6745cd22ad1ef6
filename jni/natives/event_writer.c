/*
 * The natives behind Java's EventWriter, which writes straight into a thread's buffer.
 *
 * HotSpot makes Java write an event again if a chunk ended meanwhile. We never do: its keys stay good.
 */
#include "jni/natives/event_writer.h"

#include <pthread.h>

#include "buffers/writer.h"
#include "jfr_jni.h"
#include "jni/events/merge/merge.h"
#include "jni/helpers/helpers.h"
#include "jni/java/java.h"
#include "jni/jdk/threads.h"
#include "jni/natives/set_up.h"
#include "jni/objects/threads.h"
#include "jni/stacks/stacks.h"
#include "os/macros.h"

struct writer_class {
    jclass class;
    jmethodID constructor;
    jfieldID start, current, max, valid, thread_key;
    jfieldID position_address, excluded; /* one or the other */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct writer_class the_class;
static const struct writer_class *_Atomic known; /* its release store publishes the_class */

static const struct writer_class *writer_class(const struct jfrc_jvm *jvm, JNIEnv *env)
{
    if (atomic_load_explicit(&known, memory_order_acquire))
        return &the_class;
    const struct jfrc_jdk *jdk = jvm->jdk;
    jclass class = jfrc_java_class(env, jdk->writer_class);
    struct writer_class found = {
        .start = jfrc_java_field(env, class, "startPosition", "J"),
        .current = jfrc_java_field(env, class, "currentPosition", "J"),
        .max = jfrc_java_field(env, class, "maxPosition", "J"),
        .valid = jfrc_java_field(env, class, "valid", "Z"),
        .thread_key = jfrc_java_field(env, class, "threadID", "J"),
        .position_address =
            jdk->has_position_field ? jfrc_java_field(env, class, "startPositionAddress", "J") : NULL,
        .excluded = jdk->has_position_field ? NULL : jfrc_java_field(env, class, "excluded", "Z"),
    };
    if (!found.start || !found.current || !found.max || !found.valid || !found.thread_key ||
        !(found.position_address || found.excluded))
        return NULL;
    found.constructor = (*env)->GetMethodID(env, class, "<init>", jdk->writer_descriptor);
    if (jfrc_java_failed(env) || !(found.class = (*env)->NewGlobalRef(env, class)))
        return NULL;

    pthread_mutex_lock(&lock);
    if (!known)
        the_class = found; /* a thread that comes second leaks one reference */
    atomic_store_explicit(&known, &the_class, memory_order_release);
    pthread_mutex_unlock(&lock);
    return &the_class;
}

void jfrc_event_writer_prepare(const struct jfrc_jvm *jvm, JNIEnv *env)
{
    if (!jfrc_java_push_frame(env, 16))
        return;
    writer_class(jvm, env);
    jfrc_threads_prepare(jvm, env);
    jfrc_stacks_prepare(jvm, env);
    (*env)->PopLocalFrame(env, NULL);
}

static jlong address_of(const void *pointer)
{
    return (jlong)(uintptr_t)pointer;
}

enum role {
    OWN,
    GUEST,
    SILENT, /* for events that are not to be recorded */
};

/* Without a buffer, the writer has no room and drops every event. Leaves an exception pending. */
static jobject construct(const struct jfrc_jvm *jvm, JNIEnv *env, const struct jfrc_writer *writer,
                         jfrc_ref thread, enum role role)
{
    const struct jfrc_buffer *buffer = writer ? jfrc_writer_buffer(writer) : NULL;
    jvalue arguments[8] = {0};
    jvalue *argument = arguments;
    for (const char *kind = jvm->jdk->writer_arguments; *kind; kind++, argument++) {
        if (*kind == 'S' && buffer)
            argument->j = address_of(buffer->data + jfrc_buffer_end(buffer));
        else if (*kind == 'M' && buffer)
            argument->j = address_of(buffer->data + buffer->capacity);
        else if (*kind == 'P' && buffer)
            argument->j = address_of(&buffer->committed);
        else if (*kind == 'T')
            argument->j = (jlong)jfrc_ref_key(thread);
        else if (*kind == 'V')
            argument->z = role != SILENT;
        else if (*kind == 'I' || *kind == 'X')
            argument->z = role == (*kind == 'I' ? GUEST : SILENT);
    }
    return (*env)->NewObjectA(env, the_class.class, the_class.constructor, arguments);
}

static void show_position_to_helper(JNIEnv *env, const struct jfrc_java_writer *writer)
{
    jfrc_helper_entry_set_position(
        env, writer->helper_entry,
        jfrc_writer_is_oversized(writer->writer) ? NULL : &jfrc_writer_buffer(writer->writer)->committed);
}

static void create_helper_entry(JNIEnv *env, struct jfrc_java_writer *writer, jthread thread, bool is_guest)
{
    jthread owner = is_guest ? jfrc_java_get(env, thread, "carrierThread", "Ljava/lang/Thread;") : thread;
    uint64_t id = jfrc_thread_java_id(env, owner);
    writer->helper_id = is_guest ? ~id : id;
    writer->helper_entry = owner ? jfrc_helper_entry_create(env, owner, writer->object) : NULL;
    show_position_to_helper(env, writer);
}

/* A carrier has one writer for all virtual threads, and it is told whose event comes next. */
static jobject lend_to(const struct jfrc_jvm *jvm, JNIEnv *env, const struct jfrc_java_writer *guest,
                       jthread thread)
{
    bool excluded = jfrc_thread_is_excluded(jvm, thread);
    (*env)->SetBooleanField(env, guest->object, the_class.excluded, excluded);
    jfrc_helper_entry_install(env, guest->helper_entry, guest->helper_id);
    if (excluded) {
        jfrc_writer_cancel_event(guest->writer); /* which the helper may have opened */
    } else {
        jfrc_writer_open_event(guest->writer);
        (*env)->SetLongField(env, guest->object, the_class.thread_key,
                             (jlong)jfrc_ref_key(jfrc_thread_ref(jvm, env, thread)));
    }
    return (*env)->NewLocalRef(env, guest->object);
}

jobject JNICALL jfr_get_event_writer(JNIEnv *env, jclass unused JFRC_UNUSED)
{
    const struct jfrc_jvm *jvm = jfrc_jvm(env);
    struct jfrc_java_thread *self = jfrc_java_thread_if_any();
    if (!jvm || !self || self->pause_count > 0)
        return NULL;
    jthread thread = jvm->jdk->has_virtual_threads ? jfrc_thread_current(jvm) : NULL;
    if (jfrc_thread_is_virtual(jvm, env, thread))
        return self->guest.object ? lend_to(jvm, env, &self->guest, thread) : NULL;
    jfrc_helper_entry_install(env, self->own.helper_entry, self->own.helper_id);
    if (self->own.object && jfrc_java_thread_take_new_name(jvm, env, self))
        (*env)->SetLongField(env, self->own.object, the_class.thread_key, (jlong)jfrc_ref_key(self->ref));
    return (*env)->NewLocalRef(env, self->own.object);
}

jobject JNICALL jfr_new_event_writer(JNIEnv *env, jclass unused)
{
    const struct jfrc_jvm *jvm = jfrc_jvm(env);
    if (!jvm || !writer_class(jvm, env)) {
        jfrc_java_throw(env, "java/lang/InternalError", "jfrcore cannot make an EventWriter");
        return NULL;
    }
    struct jfrc_java_thread *self = jfrc_java_thread();
    jthread thread = jfrc_thread_current(jvm);
    bool is_guest = jfrc_thread_is_virtual(jvm, env, thread);
    enum role role = is_guest ? GUEST : OWN;
    if (self && self->pause_count > 0)
        return construct(jvm, env, NULL, 0, SILENT);
    if (!self || !(is_guest ? jfrc_java_thread_open_guest(jvm, env, self)
                            : jfrc_java_thread_open(jvm, env, self, thread)))
        return construct(jvm, env, NULL, 0, role);

    struct jfrc_java_writer *writer = is_guest ? &self->guest : &self->own;
    if (!writer->object) {
        jobject object = construct(jvm, env, writer->writer, self->ref, role);
        if ((*env)->ExceptionCheck(env))
            return NULL;
        writer->object = (*env)->NewGlobalRef(env, object);
        if (!writer->object)
            return construct(jvm, env, NULL, 0, role);
        create_helper_entry(env, writer, thread, is_guest);
    }
    return jfr_get_event_writer(env, unused);
}

/* Changes buffers and points Java at the new one. */
static bool refill(JNIEnv *env, const struct jfrc_java_writer *writer, size_t used, size_t requested)
{
    if (!jfrc_writer_refill(writer->writer, used, requested))
        return false;
    const struct jfrc_buffer *buffer = jfrc_writer_buffer(writer->writer);
    (*env)->SetLongField(env, writer->object, the_class.start, address_of(buffer->data));
    (*env)->SetLongField(env, writer->object, the_class.current, address_of(buffer->data + used));
    (*env)->SetLongField(env, writer->object, the_class.max, address_of(buffer->data + buffer->capacity));
    if (the_class.position_address)
        (*env)->SetLongField(env, writer->object, the_class.position_address, address_of(&buffer->committed));
    else
        show_position_to_helper(env, writer);
    return true;
}

jboolean JNICALL jfr_event_writer_flush(JNIEnv *env, jclass unused JFRC_UNUSED, jobject object, jint used,
                                        jint requested)
{
    const struct jfrc_jvm *jvm = jfrc_jvm(env);
    if (!jvm || !object || !writer_class(jvm, env))
        return JNI_FALSE;
    struct jfrc_java_thread *self = jfrc_java_thread_if_any();
    const struct jfrc_java_writer *writer = NULL;
    if (self && used >= 0 && requested >= 0) {
        if ((*env)->IsSameObject(env, object, self->own.object))
            writer = &self->own;
        else if ((*env)->IsSameObject(env, object, self->guest.object))
            writer = &self->guest;
    }
    if (writer && refill(env, writer, (size_t)used, (size_t)requested))
        return jfrc_writer_is_oversized(writer->writer);

    /* Unless it only wanted to give a large buffer back, Java must drop the event or overrun the buffer. */
    if (used != 0 || requested != 0) {
        if (!writer) /* else the refill has counted it */
            jfrc_pool_add_loss(jvm->pool, (uint64_t)(uint32_t)used + (uint32_t)requested);
        (*env)->SetBooleanField(env, object, the_class.valid, JNI_FALSE);
        (*env)->SetLongField(env, object, the_class.current,
                             (*env)->GetLongField(env, object, the_class.start));
    }
    return JNI_FALSE;
}

static bool contains(const struct jfrc_java_writer *writer, jlong position)
{
    const struct jfrc_buffer *buffer = writer->object ? jfrc_writer_buffer(writer->writer) : NULL;
    return buffer && (uint64_t)(position - address_of(buffer->data)) <= buffer->capacity;
}

jlong JNICALL jfr_commit(JNIEnv *env, jclass unused JFRC_UNUSED, jlong position)
{
    struct jfrc_java_thread *self = jfrc_java_thread_if_any();
    if (!self)
        return position;
    const struct jfrc_java_writer *writer = contains(&self->own, position) ? &self->own : &self->guest;
    if (!contains(writer, position))
        return position;
    jfrc_buffer_commit(jfrc_writer_buffer(writer->writer), (const uint8_t *)(uintptr_t)position);
    /* 0 tells Java that its positions were moved. */
    return jfrc_writer_is_oversized(writer->writer) && refill(env, writer, 0, 0) ? 0 : position;
}

void JNICALL jfr_exclude_thread(JNIEnv *env, jobject unused JFRC_UNUSED, jobject thread)
{
    if (jfrc_jvm(env) && thread)
        jfrc_thread_set_excluded(jfrc_jvm(env), env, thread, true);
    if (thread)
        jfrc_merge_set_excluded(env, thread, true);
}

void JNICALL jfr_include_thread(JNIEnv *env, jobject unused JFRC_UNUSED, jobject thread)
{
    if (jfrc_jvm(env) && thread)
        jfrc_thread_set_excluded(jfrc_jvm(env), env, thread, false);
    if (thread)
        jfrc_merge_set_excluded(env, thread, false);
}

jboolean JNICALL jfr_is_thread_excluded(JNIEnv *env, jobject unused JFRC_UNUSED, jobject thread)
{
    return jfrc_jvm(env) && jfrc_thread_is_excluded(jfrc_jvm(env), thread);
}
