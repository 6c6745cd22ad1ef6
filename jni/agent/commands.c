#include "jni/agent/commands.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "attach/error.h"
#include "jni/java/java.h"
#include "jni/natives/logging.h"
#include "jvm_dtrace.h"
#include "os/file.h"
#include "os/macros.h"
#include "os/private_file.h"

enum {
    MAX_PARAMETERS = 12
};

struct command {
    const struct jfrc_jvm *jvm;
    JNIEnv *env;
    const struct jfrc_options *options;
    const char *failure; /* starts the message */
    FILE *out;
    jobject object;
    jobject result;
    struct jfrc_file no_settings; /* in the application's table */
};

static void tell_failure(const struct command *command, jthrowable exception)
{
    JNIEnv *env = command->env;
    jstring message = jfrc_java_call(env, exception, "getMessage", "()Ljava/lang/String;").l;
    struct jfrc_text text = jfrc_java_text(
        env, message ? message : jfrc_java_call(env, exception, "toString", "()Ljava/lang/String;").l);
    const char *why =
        text.data ? text.data
                  : "a file's name is not in the JVM's encoding, its jdk.jfr lacks this, or memory ran out";
    jfrc_attach_set_error("%s:", command->failure);
    for (size_t length; *why; why += length + (why[length] == '\n')) { /* an error is one line */
        length = strcspn(why, "\n");
        if (length > 0)
            jfrc_attach_set_error("%s %.*s", jvm_get_last_error(), (int)length, why);
    }
    jfrc_text_free(text);
}

static void print_line(const struct command *command, jstring line)
{
    struct jfrc_text text = jfrc_java_text(command->env, line);
    if (text.data)
        fprintf(command->out, "%s%s", text.data,
                text.length > 0 && text.data[text.length - 1] == '\n' ? "" : "\n");
    jfrc_text_free(text);
}

/* One string on JDK 11, and later an array of lines. */
static void print_result(const struct command *command)
{
    JNIEnv *env = command->env;
    jclass string_class = jfrc_java_class(env, "java/lang/String");
    if (!string_class || !command->result)
        return;
    if ((*env)->IsInstanceOf(env, command->result, string_class)) {
        print_line(command, command->result);
        return;
    }
    for (jsize i = 0; i < (*env)->GetArrayLength(env, command->result); i++) {
        jstring line = (*env)->GetObjectArrayElement(env, command->result, i);
        print_line(command, line);
        (*env)->DeleteLocalRef(env, line);
    }
}

static bool has_succeeded(const struct command *command)
{
    JNIEnv *env = command->env;
    jthrowable exception = jfrc_java_set_exception_aside(env);
    bool has_failed = exception || !command->object;
    if (has_failed && !command->out)
        jfrc_log_exception(env, command->failure, exception);
    else if (has_failed)
        tell_failure(command, exception);
    else if (command->out)
        print_result(command);
    return !has_failed;
}

/* The execute() that takes one object for each option. Its descriptor is the caller's to free. */
static jmethodID find_execute(const struct command *command, char **descriptor)
{
    jvmtiEnv *jvmti = command->jvm->jvmti;
    jint count = 0;
    jmethodID *methods = NULL, found = NULL;
    (*jvmti)->GetClassMethods(jvmti, (*command->env)->GetObjectClass(command->env, command->object), &count,
                              &methods);
    for (jint i = 0; i < count && !found; i++) {
        char *name;
        if ((*jvmti)->GetMethodName(jvmti, methods[i], &name, descriptor, NULL) != JVMTI_ERROR_NONE)
            continue;
        if (strcmp(name, "execute") == 0 && strstr(*descriptor, "(Ljdk/") == NULL)
            found = methods[i];
        else
            jfrc_jvmti_free(jvmti, *descriptor);
        jfrc_jvmti_free(jvmti, name);
    }
    jfrc_jvmti_free(jvmti, methods);
    return found;
}

/* JDK 11.0.1 cuts four characters off a file's name, for ".jfc", so the number must have as many. */
static int open_no_settings(void)
{
    int fd = jfrc_move_out_of_reach(memfd_create("none.jfc", MFD_CLOEXEC));
    int longer = fcntl(fd, F_DUPFD_CLOEXEC, 1000);
    if (longer >= 0)
        jfrc_close(fd);
    return longer >= 0 ? longer : fd;
}

static bool write_no_settings(int fd, void *unused JFRC_UNUSED)
{
    static const char empty[] = "<configuration version=\"2.0\"/>";
    return jfrc_write_fully(fd, empty, strlen(empty));
}

_Thread_local bool jfrc_command_has_utf8_names;

static jstring file_name(JNIEnv *env, const char *name)
{
    return jfrc_command_has_utf8_names ? jfrc_java_string(env, name) : jfrc_java_path_string(env, name);
}

/* JDK 11's front end knows no settings of the name "none", so it is given a file that has none. */
static jstring settings_name(struct command *command, const char *name)
{
    if (strcmp(name, "none") != 0)
        return file_name(command->env, name);
    struct jfrc_file *file = &command->no_settings;
    if (!file->is_open && jfrc_file_adopt(file, open_no_settings()))
        jfrc_file_use(file, write_no_settings, NULL);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file->is_open ? file->fd : -1);
    return jfrc_java_string(command->env, path);
}

/* All values of a key that may be repeated, which only `settings` is. */
static jobjectArray all_values(struct command *command, const char *key)
{
    JNIEnv *env = command->env;
    const struct jfrc_option *items = command->options->items, *end = items + command->options->count;
    jsize count = 0;
    for (const struct jfrc_option *option = items; option < end; option++)
        count += strcmp(option->key, key) == 0;
    jstring usual = jfrc_java_string(env, "default");
    jobjectArray array =
        usual ? (*env)->NewObjectArray(env, count ? count : 1, (*env)->GetObjectClass(env, usual), usual)
              : NULL;
    count = 0;
    for (const struct jfrc_option *option = items; array && option < end; option++) {
        if (strcmp(option->key, key) != 0)
            continue;
        jstring name = settings_name(command, option->text);
        (*env)->SetObjectArrayElement(env, array, count++, name);
        array = name ? array : NULL;
    }
    return jfrc_java_failed(env) ? NULL : array;
}

static jstring string_of(JNIEnv *env, const struct jfrc_option *option)
{
    return option->names_a_file ? file_name(env, option->text) : jfrc_java_string(env, option->text);
}

/* `type` points at a parameter in a descriptor. */
static jobject argument_for(struct command *command, const char *key, const char *type)
{
    JNIEnv *env = command->env;
    const struct jfrc_option *option = jfrc_options_find(command->options, key);
    if (*type == '[')
        return all_values(command, key);
    switch (option ? type[strlen("Ljava/lang/")] : 0) {
    case 'S':
        return string_of(env, option);
    case 'L':
        return jfrc_java_new(env, "java/lang/Long", "(J)V", (jlong)option->number);
    case 'I':
        return jfrc_java_new(env, "java/lang/Integer", "(I)V",
                             option->number > INT32_MAX ? INT32_MAX : (jint)option->number);
    case 'B':
        return jfrc_java_new(env, "java/lang/Boolean", "(Z)V", option->number != 0);
    default:
        return NULL;
    }
}

static void execute_with_objects(struct command *command, const char *const *keys)
{
    char *descriptor;
    jmethodID execute = find_execute(command, &descriptor);
    if (!execute) {
        command->object = NULL;
        return;
    }
    jvalue arguments[MAX_PARAMETERS] = {0};
    size_t count = descriptor[1] == 'Z'; /* later updates begin with "verbose" */
    bool is_whole = true;                /* on a full heap, a limit or a name must not just be left out */
    for (const char *type = descriptor + 1 + count; *keys && *type != ')';
         type = strchr(type, ';') + 1, keys++) {
        jobject argument = arguments[count++].l = argument_for(command, *keys, type);
        is_whole &= argument || (*type != '[' && !jfrc_options_find(command->options, *keys));
    }
    jfrc_jvmti_free(command->jvm->jvmti, descriptor);
    if (is_whole)
        command->result =
            (*command->env)->CallObjectMethodA(command->env, command->object, execute, arguments);
    else
        command->object = NULL;
}

/* The front end refuses a repeated key, unless it takes a list. */
static bool is_overridden(const struct jfrc_options *options, const struct jfrc_option *option)
{
    return strcmp(option->key, "settings") != 0 && strcmp(option->key, "report-on-exit") != 0 &&
           option != jfrc_options_find(options, option->key);
}

static void execute_with_text(struct command *command)
{
    JNIEnv *env = command->env;
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    bool is_whole = true;
    for (size_t i = 0; stream && i < command->options->count; i++) {
        const struct jfrc_option *option = &command->options->items[i];
        if (option->use != JFRC_FOR_START || strcmp(option->key, "start") == 0 ||
            is_overridden(command->options, option))
            continue;
        jstring string = string_of(env, option);
        struct jfrc_text value = jfrc_java_text(env, string);
        char quote = strchr(option->text, '"') ? '\'' : '"';
        if (value.data)
            fprintf(stream, "%s=%c%s%c,", option->key, quote, value.data, quote);
        is_whole &= value.data != NULL;
        jfrc_text_free(value);
        (*env)->DeleteLocalRef(env, string);
    }
    jstring arguments = stream && fclose(stream) == 0 && is_whole ? jfrc_java_string(env, text) : NULL;
    free(text);
    /* "internal" is as for -XX:StartFlightRecording, with warnings going to the log. */
    jstring source = jfrc_java_string(env, command->out ? "attach" : "internal");
    jmethodID execute = (*env)->GetMethodID(env, (*env)->GetObjectClass(env, command->object), "execute",
                                            "(Ljava/lang/String;Ljava/lang/String;C)[Ljava/lang/String;");
    if (execute && arguments && source)
        command->result =
            (*env)->CallObjectMethod(env, command->object, execute, source, arguments, (jchar)',');
    else
        command->object = NULL;
}

static bool run(struct command command, const char *class_name, const char *const *keys)
{
    if (!jfrc_java_push_frame(command.env, 64 + (jint)command.options->count))
        return false;
    command.object = jfrc_java_new(command.env, class_name, "()V");
    if (command.object && keys)
        execute_with_objects(&command, keys);
    else if (command.object)
        execute_with_text(&command);
    jfrc_file_close(&command.no_settings);
    bool succeeded = has_succeeded(&command);
    (*command.env)->PopLocalFrame(command.env, NULL);
    return succeeded;
}

bool jfrc_command_configure(const struct jfrc_jvm *jvm, JNIEnv *env, const struct jfrc_options *options,
                            FILE *out)
{
    return run((struct command){jvm, env, options, "cannot configure the recorder", out, NULL, NULL, {0}},
               "jdk/jfr/internal/dcmd/DCmdConfigure", jvm->jdk->configure_parameters);
}

bool jfrc_command_run(const struct jfrc_jvm *jvm, JNIEnv *env, const struct jfrc_recording_command *command,
                      const struct jfrc_options *options, FILE *out)
{
    char failure[64];
    snprintf(failure, sizeof failure, "cannot %s the recording", command->name);
    /* A front end whose start parses text has that in the other commands too. */
    const char *const *start_keys = jvm->jdk->start_parameters;
    return run((struct command){jvm, env, options, failure, out, NULL, NULL, {0}}, command->class_name,
               start_keys && command->keys ? command->keys : start_keys);
}

bool jfrc_command_run_options(const struct jfrc_jvm *jvm, JNIEnv *env, const struct jfrc_options *options)
{
    bool configured =
        !jfrc_options_any(options, JFRC_FOR_CONFIGURE) || jfrc_command_configure(jvm, env, options, NULL);
    return (!jfrc_options_number(options, "start") ||
            jfrc_command_run(jvm, env, jfrc_request_find_command("start"), options, NULL)) &&
           configured;
}
