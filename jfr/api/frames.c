/* The functions of jfr_vm.h about a host's own frames. */
#include "jfr/emit/hosted_stack.h"
#include "jfr/format/sized.h"
#include "jfr/sampler/hosted.h"

enum jfrc_status jfr_vm_set_frame_source(const struct jfr_vm_frame_source *given)
{
    struct jfr_vm_frame_source source = {0};
    return jfrc_read_sized(&source, sizeof source, given) ? jfrc_hosted_set_source(&source)
                                                          : JFRC_ERROR_ARGUMENT;
}

bool jfr_vm_stack_add(struct jfr_vm_stack *stack, const char *module, const char *function, int32_t line)
{
    return stack && jfrc_hosted_stack_add(stack, module, function, line);
}

void jfr_vm_on_safepoint(void)
{
    jfrc_hosted_answer();
}
