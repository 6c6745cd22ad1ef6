/* launcher JVM_OPTION... -- CLASS ARGUMENT...: a Java launcher with libjfrcore.a linked into it. */
#include <jni.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    JavaVMOption options[16] = {0};
    int count = 0;
    for (; 1 + count < argc && count < 16 && strcmp(argv[1 + count], "--") != 0; count++)
        options[count].optionString = argv[1 + count];
    JavaVM *vm;
    JNIEnv *env;
    if (count + 2 >= argc ||
        JNI_CreateJavaVM(&vm, (void **)&env, &(JavaVMInitArgs){JNI_VERSION_10, count, options, JNI_FALSE}))
        return EXIT_FAILURE;

    char **rest = argv + count + 3;
    jobjectArray arguments =
        (*env)->NewObjectArray(env, argc - count - 3, (*env)->FindClass(env, "java/lang/String"), NULL);
    for (int i = 0; rest[i]; i++)
        (*env)->SetObjectArrayElement(env, arguments, i, (*env)->NewStringUTF(env, rest[i]));
    jclass class = (*env)->FindClass(env, rest[-1]);
    (*env)->CallStaticVoidMethod(
        env, class, (*env)->GetStaticMethodID(env, class, "main", "([Ljava/lang/String;)V"), arguments);
    int status = (*env)->ExceptionCheck(env) ? EXIT_FAILURE : EXIT_SUCCESS;
    (*env)->ExceptionDescribe(env);
    (*vm)->DestroyJavaVM(vm);
    return status;
}
