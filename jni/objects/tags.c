#include "jni/objects/tags.h"

#include "jni/objects/tag_change.h"

union tag {
    jlong bits;
    struct {
        uint64_t marks : 3;
        uint64_t ordinal : 25;
        uint64_t serial : 36;
    };
};

static union tag last; /* only changes of tags use it */

static union tag get(const struct jfrc_jvm *jvm, jobject object)
{
    union tag tag = {0};
    if (object)
        (*jvm->jvmti)->GetTag(jvm->jvmti, object, &tag.bits);
    return tag;
}

/* What a tag is to have, and what came of it. */
struct wish {
    bool needs_serial, needs_ordinal;
    unsigned added_marks, removed_marks;
    union tag before, after;
};

static jlong grant(jlong bits, void *context)
{
    struct wish *wish = context;
    union tag tag = wish->before = (union tag){bits};
    if (!tag.serial && wish->needs_serial)
        tag.serial = ++last.serial;
    if (!tag.ordinal && wish->needs_ordinal)
        tag.ordinal = ++last.ordinal;
    tag.marks = (tag.marks | wish->added_marks) & ~wish->removed_marks & 7U;
    wish->after = tag;
    return tag.bits;
}

static bool change(const struct jfrc_jvm *jvm, jobject object, struct wish *wish)
{
    JNIEnv *env;
    return object && (*jvm->vm)->GetEnv(jvm->vm, (void **)&env, JNI_VERSION_1_8) == JNI_OK &&
           jfrc_tag_change(jvm->jvmti, env, object, grant, wish);
}

static union tag numbered(const struct jfrc_jvm *jvm, jobject object, bool with_ordinal)
{
    union tag tag = get(jvm, object);
    if (tag.serial && (tag.ordinal || !with_ordinal))
        return tag;
    struct wish wish = {.needs_serial = true, .needs_ordinal = with_ordinal};
    return change(jvm, object, &wish) ? wish.after : (union tag){0};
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
    struct wish wish = {.added_marks = on ? mark : 0, .removed_marks = on ? 0 : mark};
    return change(jvm, object, &wish) && wish.after.bits != wish.before.bits;
}
