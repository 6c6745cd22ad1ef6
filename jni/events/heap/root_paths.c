#include "jni/events/heap/root_paths.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "jfr/emit/vm_event.h"
#include "jni/events/heap/field_numbers.h"
#include "jni/java/java.h"
#include "jni/objects/classes.h"
#include "os/clock.h"
#include "os/log.h"

enum {
    MAX_NODES = 1 << 23,
    PATH_END_LINKS = 32, /* of a longer path, this many are told at each end */
    REFERENCES_A_CLOCK_READ = 1024,
    DISCOVERED_FIELD = 3, /* in Reference, counted from its referent; the collector links them by it */
    NO_REFERENT = -DISCOVERED_FIELD - 1,
};

/* An object that has been seen, and the shortest known way to it. Its number is its JVMTI tag. */
struct node {
    uint32_t referrer; /* 0 for a root */
    uint32_t depth;    /* 0 until it is reached; always above its referrer's */
    uint32_t class;
    int32_t array_length;
    int32_t place; /* a field's number, or an element's index */
    uint8_t kind;  /* of the reference */
    bool is_sought;
};

/* The classes are the first nodes. */
struct class_info {
    jweak class;
    jint referent_field;
    bool is_leaf; /* its objects lead nowhere, so they get no node */
};

struct jfrc_root_paths {
    struct node *nodes; /* from 1 */
    uint32_t node_count;
    struct class_info *classes; /* from 1 */
    uint32_t class_count;
    size_t missing_count;
    bool follows_stacks; /* in the second walk, which is for what only a running method holds */
    uint64_t deadline_ticks, reference_count;
    uint32_t sought[];
};

static const struct class_info *class_at(const struct jfrc_root_paths *paths, jlong tag)
{
    return &paths->classes[tag <= paths->class_count ? tag : 0];
}

static jint JNICALL
on_reference(jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo *info, jlong class_tag,
             jlong referrer_class_tag, jlong bytes JFRC_UNUSED, jlong *tag,
             jlong *referrer_tag, /* NOLINT(readability-non-const-parameter): JVMTI's type */
             jint length, void *context)
{
    struct jfrc_root_paths *paths = context;
    if (paths->node_count == MAX_NODES || (++paths->reference_count % REFERENCES_A_CLOCK_READ == 0 &&
                                           jfrc_clock_ticks() > paths->deadline_ticks))
        return JVMTI_VISIT_ABORT;
    if (!paths->follows_stacks &&
        (kind == JVMTI_HEAP_REFERENCE_STACK_LOCAL || kind == JVMTI_HEAP_REFERENCE_JNI_LOCAL))
        return 0;
    bool is_field = kind == JVMTI_HEAP_REFERENCE_FIELD;
    jint from_referent =
        is_field ? info->field.index - class_at(paths, referrer_class_tag)->referent_field : -1;
    if (from_referent == 0 || from_referent == DISCOVERED_FIELD ||
        (!*tag && class_at(paths, class_tag)->is_leaf))
        return 0;
    if (!*tag)
        *tag = ++paths->node_count;

    struct node *node = &paths->nodes[*tag];
    uint32_t referrer = referrer_tag ? (uint32_t)*referrer_tag : 0,
             depth = paths->nodes[referrer].depth + (referrer || !paths->follows_stacks ? 1 : MAX_NODES);
    if (node->depth == 0 && node->is_sought)
        paths->missing_count--;
    if (node->depth == 0 || depth < node->depth) {
        jint place = is_field || kind == JVMTI_HEAP_REFERENCE_STATIC_FIELD ? info->field.index
                     : kind == JVMTI_HEAP_REFERENCE_ARRAY_ELEMENT          ? info->array.index
                                                                           : 0;
        *node = (struct node){referrer, depth,         (uint32_t)class_tag, length,
                              place,    (uint8_t)kind, node->is_sought};
    }
    return paths->missing_count ? JVMTI_VISIT_OBJECTS : JVMTI_VISIT_ABORT;
}

static bool tag_classes(jvmtiEnv *jvmti, JNIEnv *env, struct jfrc_root_paths *paths)
{
    jclass reference = jfrc_java_class(env, "java/lang/ref/Reference"), *loaded = NULL;
    jint count = 0;
    (*jvmti)->GetLoadedClasses(jvmti, &count, &loaded);
    jfrc_java_count_references(env, count);
    if (reference && loaded && count < MAX_NODES / 2) {
        paths->classes = calloc((size_t)count + 1, sizeof *paths->classes);
        for (jint i = 0; paths->classes && i < count; i++) {
            char *name = jfrc_class_name(jfrc_jvm_if_ready(), loaded[i]);
            bool is_reference = (*env)->IsAssignableFrom(env, loaded[i], reference);
            paths->classes[++paths->class_count] = (struct class_info){
                (*env)->NewWeakGlobalRef(env, loaded[i]),
                is_reference ? jfrc_first_field_number(jvmti, env, loaded[i]) : NO_REFERENT,
                name && name[0] == '[' && name[2] == '\0'};
            (*jvmti)->SetTag(jvmti, loaded[i], ++paths->node_count);
            jfrc_jvmti_free(jvmti, name);
        }
    }
    jfrc_jvmti_free(jvmti, loaded);
    if (paths->classes)
        paths->classes[0].referent_field = NO_REFERENT; /* for a class that was loaded since */
    return paths->classes;
}

static void tag_sought(jvmtiEnv *jvmti, JNIEnv *env, struct jfrc_root_paths *paths, const jweak *objects,
                       size_t count)
{
    for (size_t i = 0; i < count; i++) {
        jobject object = (*env)->NewLocalRef(env, objects[i]);
        jlong tag = 0;
        if (object && (*jvmti)->GetTag(jvmti, object, &tag) == JVMTI_ERROR_NONE && tag == 0)
            (*jvmti)->SetTag(jvmti, object, tag = ++paths->node_count);
        paths->missing_count += tag && !paths->nodes[tag].is_sought;
        paths->nodes[tag].is_sought = true;
        paths->sought[i] = (uint32_t)tag;
        (*env)->DeleteLocalRef(env, object);
    }
}

/* An environment of its own, whose tags all go with it. */
static bool walk(JNIEnv *env, struct jfrc_root_paths *paths, const jweak *objects, size_t count)
{
    JavaVM *vm = jfrc_jvm_if_ready()->vm;
    jvmtiEnv *jvmti;
    if ((*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_2) != JNI_OK)
        return false;
    bool done =
        (*jvmti)->AddCapabilities(jvmti, &(jvmtiCapabilities){.can_tag_objects = 1}) == JVMTI_ERROR_NONE &&
        jfrc_java_push_frame(env, 16);
    if (done) {
        tag_sought(jvmti, env, paths, objects, tag_classes(jvmti, env, paths) ? count : 0);
        (*env)->PopLocalFrame(env, NULL); /* or our own references would be roots */
        const jvmtiHeapCallbacks callbacks = {.heap_reference_callback = on_reference};
        done = paths->missing_count > 0 &&
               (*jvmti)->FollowReferences(jvmti, 0, NULL, NULL, &callbacks, paths) == JVMTI_ERROR_NONE;
        paths->follows_stacks = true;
        if (done && paths->missing_count > 0)
            (*jvmti)->FollowReferences(jvmti, 0, NULL, NULL, &callbacks, paths);
    }
    (*jvmti)->DisposeEnvironment(jvmti);
    return done;
}

struct jfrc_root_paths *jfrc_root_paths_find(JNIEnv *env, const jweak *objects, size_t count,
                                             uint64_t deadline_ticks)
{
    struct jfrc_root_paths *paths = calloc(1, sizeof *paths + count * sizeof *paths->sought);
    if (!paths)
        return NULL;
    paths->deadline_ticks = deadline_ticks;
    paths->nodes = calloc(MAX_NODES + 1, sizeof *paths->nodes); /* memory is taken as it is touched */
    if (!paths->nodes || !walk(env, paths, objects, count)) {
        jfrc_root_paths_destroy(env, paths);
        return NULL;
    }
    if (paths->node_count == MAX_NODES)
        jfrc_log(JFRC_LOG_WARNING, "%zu old objects have no path to a root: the search ends after %d objects",
                 paths->missing_count, MAX_NODES);
    return paths;
}

void jfrc_root_paths_destroy(JNIEnv *env, struct jfrc_root_paths *paths)
{
    if (!paths)
        return;
    for (uint32_t i = 1; i <= paths->class_count; i++)
        (*env)->DeleteWeakGlobalRef(env, paths->classes[i].class);
    free(paths->classes);
    free(paths->nodes);
    free(paths);
}

/* `identity` takes the place of the address, which JVMTI does not tell. Tools join paths by it. */
static jfrc_ref object_ref(JNIEnv *env, size_t identity, jclass class, jclass represented, jfrc_ref referrer)
{
    const struct jfrc_jvm *jvm = jfrc_jvm_if_ready();
    char *name = represented ? jfrc_class_name(jvm, represented) : NULL, description[256];
    for (char *slash = name; slash && (slash = strchr(slash, '/'));)
        *slash = '.';
    snprintf(description, sizeof description, "Class Name: %s",
             name ? jfrc_java_text_in_place(name).data : "");
    jfrc_jvmti_free(jvm->jvmti, name);
    return JFRC_VM_CONSTANT(
        JFRC_OLD_OBJECTS, JFRC_NUMBER("address", identity), JFRC_REF("type", jfrc_class_ref(jvm, env, class)),
        JFRC_TEXT("description", name ? description : NULL), JFRC_REF("referrer", referrer));
}

static jfrc_ref field_ref(JNIEnv *env, jclass class, jint number)
{
    jvmtiEnv *jvmti = jfrc_jvm_if_ready()->jvmti;
    jint modifiers = 0;
    char *name = class ? jfrc_field_name_by_number(jvmti, env, class, number, &modifiers) : NULL;
    jfrc_ref ref =
        name ? JFRC_VM_CONSTANT(JFRC_REFERRING_FIELDS, JFRC_TEXT("name", jfrc_java_text_in_place(name).data),
                                JFRC_NUMBER("modifiers", modifiers))
             : 0;
    jfrc_jvmti_free(jvmti, name);
    return ref;
}

/* How the referrer of `node` refers to it. `beyond` is how that in turn is referred to. */
static jfrc_ref reference_ref(JNIEnv *env, const struct jfrc_root_paths *paths, const struct node *node,
                              jfrc_ref beyond, size_t skipped)
{
    const struct node *referrer = &paths->nodes[node->referrer];
    jclass class = (*env)->NewLocalRef(env, class_at(paths, referrer->class)->class);
    jclass represented = (*env)->NewLocalRef(env, class_at(paths, node->referrer)->class);
    jfrc_ref field = node->kind == JVMTI_HEAP_REFERENCE_FIELD ? field_ref(env, class, node->place)
                     : node->kind == JVMTI_HEAP_REFERENCE_STATIC_FIELD
                         ? field_ref(env, represented, node->place)
                         : 0;
    jfrc_ref element =
        node->kind == JVMTI_HEAP_REFERENCE_ARRAY_ELEMENT
            ? JFRC_VM_CONSTANT(JFRC_REFERRING_ELEMENTS, JFRC_NUMBER("size", referrer->array_length),
                               JFRC_NUMBER("index", node->place))
            : 0;
    jfrc_ref object = object_ref(env, node->referrer, class, represented, beyond);
    (*env)->DeleteLocalRef(env, class);
    (*env)->DeleteLocalRef(env, represented);
    return JFRC_VM_CONSTANT(JFRC_REFERENCES, JFRC_REF("array", element), JFRC_REF("field", field),
                            JFRC_REF("object", object), JFRC_NUMBER("skip", skipped));
}

static jfrc_ref root_ref(uint8_t kind)
{
    static const char *const names[][2] = {
        [JVMTI_HEAP_REFERENCE_JNI_GLOBAL] = {"Global JNI Handles", "Global JNI Handle"},
        [JVMTI_HEAP_REFERENCE_SYSTEM_CLASS] = {"Class Loader Data", "Global Object Handle"},
        [JVMTI_HEAP_REFERENCE_STACK_LOCAL] = {"Threads", "Stack Variable"},
        [JVMTI_HEAP_REFERENCE_JNI_LOCAL] = {"Threads", "Local JNI Handle"},
        [JVMTI_HEAP_REFERENCE_THREAD] = {"Threads", "Global Object Handle"},
    };
    bool is_named = kind < JFRC_COUNT(names) && names[kind][0];
    return JFRC_VM_CONSTANT(JFRC_GC_ROOTS, JFRC_TEXT("system", is_named ? names[kind][0] : "<unknown>"),
                            JFRC_TEXT("type", is_named ? names[kind][1] : "<unknown>"));
}

/* Returns the reference to `sought`, or 0 if it is a root itself. */
static jfrc_ref describe_path(JNIEnv *env, const struct jfrc_root_paths *paths, const struct node *sought,
                              jfrc_ref *root)
{
    const struct node *near[PATH_END_LINKS], *far[PATH_END_LINKS], *node = sought; /* the second is a ring */
    size_t links = 0;
    for (; node->referrer; node = &paths->nodes[node->referrer], links++)
        (links < PATH_END_LINKS ? near : far)[links % PATH_END_LINKS] = node;
    *root = root_ref(node->kind);

    size_t skipped = links > 2 * PATH_END_LINKS ? links - 2 * PATH_END_LINKS : 0;
    jfrc_ref reference = 0;
    for (size_t link = links; link-- > 0;) {
        bool is_after_gap = link == PATH_END_LINKS + skipped;
        reference = reference_ref(env, paths, (link < PATH_END_LINKS ? near : far)[link % PATH_END_LINKS],
                                  reference, is_after_gap ? skipped : 0);
        link -= is_after_gap ? skipped : 0;
    }
    return reference;
}

struct jfrc_old_object jfrc_root_paths_describe(JNIEnv *env, const struct jfrc_root_paths *paths,
                                                size_t index, jobject object)
{
    jvmtiEnv *jvmti = jfrc_jvm_if_ready()->jvmti;
    jclass class = (*env)->GetObjectClass(env, object);
    jboolean is_array = JNI_FALSE;
    (*jvmti)->IsArrayClass(jvmti, class, &is_array);
    struct jfrc_old_object found = {.array_length =
                                        is_array ? (*env)->GetArrayLength(env, object) : JFRC_UNKNOWN};
    const struct node *node = paths ? &paths->nodes[paths->sought[index]] : NULL;
    jfrc_ref referrer = node && node->depth ? describe_path(env, paths, node, &found.root) : 0;
    found.object = object_ref(env, paths ? paths->sought[index] : index + 1, class, NULL, referrer);
    return found;
}
