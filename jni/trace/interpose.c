/*
 * An agent gets the VM's own environment, with its pointer to the function table changed to ours. Its
 * callbacks stay here, and the VM gets ours.
 */
#include "jni/trace/interpose.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stddef.h>
#include <string.h>

#include "jni/trace/interface.h"
#include "jni/trace/points.h"
#include "jni/trace/report.h"
#include "os/log.h"
#include "os/macros.h"

enum {
    MAX_ENVIRONMENTS = 1024,
    EVENT_COUNT = JFRC_JVMTI_LAST_EVENT + 1 - JFRC_JVMTI_FIRST_EVENT,
    EXTENSION_COUNT = JVMTI_MIN_EVENT_TYPE_VAL - JFRC_JVMTI_FIRST_EVENT,
};

typedef void (*any_function)(void);

union table {
    struct jvmtiInterface_1_ named;
    any_function slots[JFRC_JVMTI_LAST_FUNCTION]; /* by a function's number, less one */
};

/* Never freed, since an event may be under way when its environment is disposed of. */
struct environment {
    jvmtiEnv *jvmti;
    struct jfrc_trace_origin origin;
    _Atomic any_function callbacks[EVENT_COUNT];
};

/* Written before the first agent can see them. A wrapper calls `inner`: the VM's function, as a rule. */
static union table outer, inner;
static const struct jvmtiInterface_1_ *vm_functions;
static const struct JNIInvokeInterface_ *vm_invocation;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for adding */
static struct environment environments[MAX_ENVIRONMENTS];
static _Atomic int environment_count; /* its store publishes an entry */

/* The newest, since the VM reuses the addresses of those that are disposed of. NULL if it is not traced. */
static struct environment *find(jvmtiEnv *jvmti)
{
    for (int i = environment_count; i-- > 0;) {
        if (environments[i].jvmti == jvmti)
            return &environments[i];
    }
    return NULL;
}

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names */
#define ODD(...) (__VA_ARGS__)
#define IN(form, name) (jfrc_form_##form, name, form, false, 0, false, NULL)
#define IN_REF(form, name) (const jfrc_form_##form *, name, form, false, 1, false, NULL)
#define IN_LIST(form, name, count) (const jfrc_form_##form *, name, form, false, 1, true, count)
#define OUT(form, name) (jfrc_form_##form *, name, form, true, 1, false, NULL)
#define OUT_LIST(form, name, count) (jfrc_form_##form **, name, form, true, 2, true, count)
#define FILLED(form, name, count) (jfrc_form_##form *, name, form, true, 1, true, count)
#define OPAQUE(type, name) (type, name, address, false, 0, false, NULL)
#define OUT_OPAQUE(type, name) (type, name, address, true, 1, false, NULL)
#define HIDDEN(type, name) (type, name, hidden, false, 0, false, NULL)

/* EACH(use, trait, parameters...) is `use` on each parameter. */
#define EACH_0(use, trait)
#define EACH_1(use, trait, a) use a
#define EACH_2(use, trait, a, ...) use a EACH_1(use, trait, __VA_ARGS__)
#define EACH_3(use, trait, a, ...) use a EACH_2(use, trait, __VA_ARGS__)
#define EACH_4(use, trait, a, ...) use a EACH_3(use, trait, __VA_ARGS__)
#define EACH_5(use, trait, a, ...) use a EACH_4(use, trait, __VA_ARGS__)
#define EACH_6(use, trait, a, ...) use a EACH_5(use, trait, __VA_ARGS__)
#define EACH_7(use, trait, a, ...) use a EACH_6(use, trait, __VA_ARGS__)
#define EACH_8(use, trait, a, ...) use a EACH_7(use, trait, __VA_ARGS__)
#define EACH_9(use, trait, a, ...) use a EACH_8(use, trait, __VA_ARGS__)
#define PICK(trait, _1, _2, _3, _4, _5, _6, _7, _8, _9, picked, ...) picked
#define EACH(use, ...) \
    PICK(__VA_ARGS__, EACH_9, EACH_8, EACH_7, EACH_6, EACH_5, EACH_4, EACH_3, EACH_2, EACH_1, EACH_0, ~)(use, __VA_ARGS__)

#define DECLARED(type, name, ...) , type name
#define PASSED(type, name, ...) , name
#define DESCRIBED(type, name, form, is_output, depth, is_list, count) \
    {#name, &name, count, JFRC_FORM_##form, depth, is_output, is_list},
#define PARAMETERS(...) jvmtiEnv *jvmti EACH(DECLARED, __VA_ARGS__)

#define BEGIN_REPORT(index, delivered, ...) \
    const struct jfrc_trace_argument arguments[] = {EACH(DESCRIBED, __VA_ARGS__) {0}}; \
    struct jfrc_trace_report report; \
    report.origin = &environment->origin; \
    report.point = index; \
    report.arguments = arguments; \
    jfrc_trace_report_begin(&report, delivered)

#define WRAP_FUNCTION(number, name, parameters, ...) \
    static jvmtiError JNICALL wrap_##name parameters \
    { \
        __typeof__(wrap_##name) *function = (__typeof__(wrap_##name) *)inner.slots[number - 1]; \
        const struct environment *environment = jfrc_trace_kinds[number] ? find(jvmti) : NULL; \
        if (!environment) \
            return function(jvmti EACH(PASSED, __VA_ARGS__)); \
        BEGIN_REPORT(number, true, __VA_ARGS__); \
        jvmtiError outcome = function(jvmti EACH(PASSED, __VA_ARGS__)); \
        jfrc_trace_report_end(&report, outcome); \
        return outcome; \
    }

/* Even an event that is not traced is reported, since it may be bare and the calls in it traced. */
#define LATER_EVENT(number, name, ...) \
    static void JNICALL wrap_##name(PARAMETERS(__VA_ARGS__)) \
    { \
        const struct environment *environment = find(jvmti); \
        __typeof__(wrap_##name) *callback = \
            (__typeof__(wrap_##name) *)environment->callbacks[number - JFRC_JVMTI_FIRST_EVENT]; \
        BEGIN_REPORT(JFRC_EVENT_POINT(number), callback != NULL, __VA_ARGS__); \
        if (callback) \
            callback(jvmti EACH(PASSED, __VA_ARGS__)); \
        jfrc_trace_report_end(&report, JVMTI_ERROR_NONE); \
    }

#define CHECK(table, index, name) \
    _Static_assert(offsetof(table, name) == (index) * sizeof(void *) && \
                   __builtin_types_compatible_p(__typeof__(((table *)0)->name), __typeof__(&wrap_##name)), \
                   #name " is not as in jvmti.h");

#define LATER_FUNCTION(number, name, ...) WRAP_FUNCTION(number, name, (PARAMETERS(__VA_ARGS__)), __VA_ARGS__)
#define FUNCTION(number, name, ...) \
    LATER_FUNCTION(number, name, __VA_ARGS__) CHECK(struct jvmtiInterface_1_, number - 1, name)
#define VARIADIC_FUNCTION(number, name, ...) /* JVMTI keeps the further arguments for the future */ \
    WRAP_FUNCTION(number, name, (PARAMETERS(__VA_ARGS__), ...), __VA_ARGS__) \
    CHECK(struct jvmtiInterface_1_, number - 1, name)
#define EVENT(number, name, ...) \
    LATER_EVENT(number, name, __VA_ARGS__) CHECK(jvmtiEventCallbacks, number - JVMTI_MIN_EVENT_TYPE_VAL, name)

JFRC_JVMTI_FUNCTIONS(FUNCTION, VARIADIC_FUNCTION, LATER_FUNCTION)
JFRC_JVMTI_EVENTS(EVENT, LATER_EVENT)

#define FUNCTION_SLOT(number, name, ...) [number - 1] = (any_function)wrap_##name,
#define EVENT_SLOT(number, name, ...) [number - JFRC_JVMTI_FIRST_EVENT] = (any_function)wrap_##name,
static const any_function function_wrappers[JFRC_JVMTI_LAST_FUNCTION] = {
    JFRC_JVMTI_FUNCTIONS(FUNCTION_SLOT, FUNCTION_SLOT, FUNCTION_SLOT)};
static const any_function event_wrappers[EVENT_COUNT] = {JFRC_JVMTI_EVENTS(EVENT_SLOT, EVENT_SLOT)};
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

static jvmtiError JNICALL set_callbacks(jvmtiEnv *jvmti, const jvmtiEventCallbacks *callbacks, jint size)
{
    struct environment *environment = find(jvmti);
    if (!environment || size < 0)
        return vm_functions->SetEventCallbacks(jvmti, callbacks, size);
    any_function theirs[EVENT_COUNT - EXTENSION_COUNT] = {0}, ours[JFRC_COUNT(theirs)];
    if (callbacks)
        memcpy(theirs, callbacks, (size_t)size < sizeof theirs ? (size_t)size : sizeof theirs);
    for (size_t i = 0; i < JFRC_COUNT(theirs); i++) {
        bool shows_trigger =
            jfrc_trace_kinds[JFRC_EVENT_POINT(JVMTI_MIN_EVENT_TYPE_VAL) + i] & JFRC_TRACE_TRIGGERED;
        ours[i] = theirs[i] || shows_trigger ? event_wrappers[EXTENSION_COUNT + i] : NULL;
    }
    /* The VM takes as much as it knows of. Until this returns, events may as well go to the old callbacks. */
    jvmtiError error = vm_functions->SetEventCallbacks(jvmti, (const jvmtiEventCallbacks *)ours, sizeof ours);
    for (size_t i = 0; !error && i < JFRC_COUNT(theirs); i++)
        environment->callbacks[EXTENSION_COUNT + i] = theirs[i];
    return error;
}

static jvmtiError JNICALL set_extension_callback(jvmtiEnv *jvmti, jint event, jvmtiExtensionEvent callback)
{
    struct environment *environment = find(jvmti);
    if (!environment || event < JFRC_JVMTI_FIRST_EVENT || event >= JVMTI_MIN_EVENT_TYPE_VAL)
        return vm_functions->SetExtensionEventCallback(jvmti, event, callback);
    any_function ours = callback ? event_wrappers[event - JFRC_JVMTI_FIRST_EVENT] : NULL;
    jvmtiError error = vm_functions->SetExtensionEventCallback(jvmti, event, (jvmtiExtensionEvent)ours);
    if (!error)
        environment->callbacks[event - JFRC_JVMTI_FIRST_EVENT] = (any_function)callback;
    return error;
}

static void adopt(jvmtiEnv *jvmti, const char *library_path)
{
    struct jfrc_trace_text library;
    jfrc_trace_text_clear(&library);
    jfrc_trace_put_escaped(&library, basename(library_path));

    pthread_mutex_lock(&lock);
    int count = environment_count;
    if (count < MAX_ENVIRONMENTS) {
        struct environment *environment = &environments[count];
        environment->jvmti = jvmti;
        environment->origin.number = count + 1;
        jfrc_trace_text_abridge(&library, environment->origin.library, sizeof environment->origin.library);
        environment_count = count + 1;
        *jvmti = &outer.named;
    }
    pthread_mutex_unlock(&lock);
    if (count == MAX_ENVIRONMENTS - 1)
        jfrc_log(JFRC_LOG_WARNING, "jvmtitrace: agents have made %d environments, and no more will be traced",
                 MAX_ENVIRONMENTS);
}

static jint JNICALL get_env(JavaVM *vm, void **env, jint version)
{
    jint result = vm_invocation->GetEnv(vm, env, version);
    if (result != JNI_OK || (version & JVMTI_VERSION_MASK_INTERFACE_TYPE) != JVMTI_VERSION_INTERFACE_JVMTI)
        return result;
    Dl_info caller = {0}, own = {0};
    dladdr(__builtin_return_address(0), &caller);
    dladdr(&lock, &own);
    if (caller.dli_fbase != own.dli_fbase)
        adopt(*env, caller.dli_fname ? caller.dli_fname : "unknown");
    return result;
}

void jfrc_trace_interpose(const struct jfrc_jvm *jvm)
{
    vm_functions = *jvm->jvmti;
    memcpy(inner.slots, vm_functions, sizeof inner.slots);
    /* A slot that this JDK does not use stays empty. */
    for (size_t i = 0; i < JFRC_JVMTI_LAST_FUNCTION; i++)
        outer.slots[i] = inner.slots[i] && function_wrappers[i] ? function_wrappers[i] : inner.slots[i];
    inner.named.SetEventCallbacks = set_callbacks;
    inner.named.SetExtensionEventCallback = set_extension_callback;

    static struct JNIInvokeInterface_ invocation;
    vm_invocation = *jvm->vm;
    invocation = *vm_invocation;
    invocation.GetEnv = get_env;
    /* Release: on attach, other threads are calling through this pointer. */
    __atomic_store_n(jvm->vm, &invocation, __ATOMIC_RELEASE);
}
