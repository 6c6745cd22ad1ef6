#include "jni/objects/tags.h"

#include <pthread.h>

union tag {
    jlong bits;
    struct {
        uint64_t marks : 3;
        uint64_t ordinal : 25;
        uint64_t serial : 36;
    };
};

/* Makes read-and-write of a tag atomic. Taken once or twice in an object's life. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static union tag last;

static union tag get(const struct jfrc_jvm *jvm, jobject object)
{
    union tag tag = {0};
    if (object)
        (*jvm->jvmti)->GetTag(jvm->jvmti, object, &tag.bits);
    return tag;
}

static bool set(const struct jfrc_jvm *jvm, jobject object, union tag tag)
{
    return object && (*jvm->jvmti)->SetTag(jvm->jvmti, object, tag.bits) == JVMTI_ERROR_NONE;
}

static union tag numbered(const struct jfrc_jvm *jvm, jobject object, bool with_ordinal)
{
    union tag tag = get(jvm, object);
    if (tag.serial && (tag.ordinal || !with_ordinal))
        return tag;
    pthread_mutex_lock(&lock);
    tag = get(jvm, object);
    if (!tag.serial)
        tag.serial = ++last.serial;
    if (!tag.ordinal && with_ordinal)
        tag.ordinal = ++last.ordinal;
    bool stored = set(jvm, object, tag);
    pthread_mutex_unlock(&lock);
    return stored ? tag : (union tag){0};
}

uint64_t jfrc_object_serial(const struct jfrc_jvm *jvm, jobject object)
{
    return numbered(jvm, object, false).serial;
}

uint32_t jfrc_class_ordinal(const struct jfrc_jvm *jvm, jclass class)
{
    return numbered(jvm, class, true).ordinal;
}

bool jfrc_object_has_mark(const struct jfrc_jvm *jvm, jobject object, enum jfrc_mark mark)
{
    return get(jvm, object).marks & mark;
}

bool jfrc_object_set_mark(const struct jfrc_jvm *jvm, jobject object, enum jfrc_mark mark, bool on)
{
    pthread_mutex_lock(&lock);
    union tag tag = get(jvm, object);
    bool differs = (bool)(tag.marks & mark) != on;
    tag.marks ^= mark & 7U;
    bool changed = differs && set(jvm, object, tag);
    pthread_mutex_unlock(&lock);
    return changed;
}
