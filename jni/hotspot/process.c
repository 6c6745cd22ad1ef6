#include "jni/hotspot/process.h"

#include "jfr/recorder/symbols.h"
#include "jni/hotspot/vm_structs.h"

static const void *static_pointer(const char *type, const char *name)
{
    const void *field = jfrc_vm_field_find(type, name).address;
    return field ? jfrc_vm_pointer(field, 0) : NULL;
}

static struct jfrc_vm_words words(const char *array_field, const char *count_field)
{
    const char *const *array = static_pointer("Arguments", array_field);
    const void *count = jfrc_vm_field_find("Arguments", count_field).address;
    return (struct jfrc_vm_words){array, array && count ? (size_t)jfrc_vm_int(count, 0) : 0};
}

struct jfrc_vm_launch jfrc_vm_launch(void)
{
    return (struct jfrc_vm_launch){words("_jvm_args_array", "_num_jvm_args"),
                                   words("_jvm_flags_array", "_num_jvm_flags"),
                                   static_pointer("Arguments", "_java_command"),
                                   static_pointer("Abstract_VM_Version", "_s_internal_vm_info_string")};
}

bool jfrc_vm_heap_has_room(int64_t bytes)
{
    jlong(JNICALL * limit)(void) = jfrc_vm_symbol("JVM_MaxMemory");
    jlong(JNICALL * committed)(void) = jfrc_vm_symbol("JVM_TotalMemory");
    jlong(JNICALL * unused)(void) = jfrc_vm_symbol("JVM_FreeMemory");
    return limit && committed && unused && limit() - committed() + unused() >= bytes;
}

jint jfrc_vm_processor_count(void)
{
    jint(JNICALL * count)(void) = jfrc_vm_symbol("JVM_ActiveProcessorCount");
    return count ? count() : 0;
}

/* Only the VM's creator can set it through the API. It is Arguments::_abort_hook, in all our JDKs. */
jfrc_abort_hook **jfrc_vm_find_abort_hook(JavaVM *vm)
{
    /* That function lies in the VM's library, whatever that is called. Its table may be a copy of ours. */
    return jfrc_symbols_find_variable((const void *)(*vm)->DestroyJavaVM, "_ZN9Arguments11_abort_hookE",
                                      sizeof(jfrc_abort_hook *));
}
