#include "jni/events/heap/field_numbers.h"

#include "jni/java/java.h"

enum {
    MAX_CLASSES = 256, /* supertypes of one class, of either kind */
};

struct classes {
    size_t count;
    jclass items[MAX_CLASSES];
};

/* The class first, and Object last. */
static void list_superclasses(JNIEnv *env, jclass class, struct classes *out)
{
    for (out->count = 0; class && out->count < MAX_CLASSES; class = (*env)->GetSuperclass(env, class))
        out->items[out->count++] = class;
}

static void add_interfaces(jvmtiEnv *jvmti, JNIEnv *env, jclass class, struct classes *out)
{
    jint count = 0;
    jclass *direct = NULL;
    (*jvmti)->GetImplementedInterfaces(jvmti, class, &count, &direct);
    for (jint i = 0; i < count; i++) {
        size_t known = 0;
        while (known < out->count && !(*env)->IsSameObject(env, out->items[known], direct[i]))
            known++;
        if (known == out->count && known < MAX_CLASSES)
            out->items[out->count++] = direct[i];
        else
            (*env)->DeleteLocalRef(env, direct[i]);
    }
    jfrc_jvmti_free(jvmti, direct);
}

jint jfrc_first_field_number(jvmtiEnv *jvmti, JNIEnv *env, jclass class)
{
    if (!jfrc_java_push_frame(env, 3 * MAX_CLASSES))
        return 0;
    struct classes line, interfaces = {0};
    list_superclasses(env, class, &line);
    for (size_t i = 0; i < line.count; i++)
        add_interfaces(jvmti, env, line.items[i], &interfaces);
    jint total = 0;
    for (size_t i = 0; i < interfaces.count; i++) {
        add_interfaces(jvmti, env, interfaces.items[i], &interfaces);
        jint count = 0;
        jfieldID *fields = NULL;
        (*jvmti)->GetClassFields(jvmti, interfaces.items[i], &count, &fields);
        jfrc_jvmti_free(jvmti, fields);
        total += count;
    }
    (*env)->PopLocalFrame(env, NULL);
    return total;
}

char *jfrc_field_name_by_number(jvmtiEnv *jvmti, JNIEnv *env, jclass class, jint number, jint *modifiers)
{
    number -= jfrc_first_field_number(jvmti, env, class);
    if (!jfrc_java_push_frame(env, MAX_CLASSES + 1))
        return NULL;
    struct classes line;
    list_superclasses(env, class, &line);
    char *name = NULL;
    while (line.count-- > 0 && number >= 0) {
        jint count = 0;
        jfieldID *fields = NULL;
        (*jvmti)->GetClassFields(jvmti, line.items[line.count], &count, &fields);
        if (number < count) {
            (*jvmti)->GetFieldName(jvmti, line.items[line.count], fields[number], &name, NULL, NULL);
            (*jvmti)->GetFieldModifiers(jvmti, line.items[line.count], fields[number], modifiers);
        }
        jfrc_jvmti_free(jvmti, fields);
        number -= count;
    }
    (*env)->PopLocalFrame(env, NULL);
    return name;
}
