#include "jfr/emit/hosted_stack.h"

#include <string.h>

#include "jfr/constants/intern.h"
#include "jfr/format/utf8.h"
#include "os/loaded_files.h"
#include "os/macros.h"

enum {
    MAX_FRAMES = 128,
    MAX_NAME_BYTES = 1024,
};

struct jfr_vm_stack {
    struct jfrc_constants *constants;
    size_t count;
    bool is_truncated;
    struct jfrc_frame frames[MAX_FRAMES];
};

static _Thread_local struct {
    struct jfr_vm_frame_source source;
    struct jfrc_code_range code;
    bool is_walking;
} self;

/* The range starts out as the address that is looked for. */
static int widen_to_segment(struct dl_phdr_info *file, size_t size JFRC_UNUSED, void *context)
{
    struct jfrc_code_range *range = context;
    for (const ElfW(Phdr) *each = file->dlpi_phdr; each < file->dlpi_phdr + file->dlpi_phnum; each++) {
        struct jfrc_code_range segment = {file->dlpi_addr + each->p_vaddr, each->p_memsz};
        if (each->p_type == PT_LOAD && jfrc_code_range_has(segment, range->start)) {
            *range = segment;
            return 1;
        }
    }
    return 0;
}

void jfrc_hosted_stack_set_source(const struct jfr_vm_frame_source *source)
{
    if (!source->code || source->code != self.source.code) { /* a switch of coroutines is cheap */
        self.code = (struct jfrc_code_range){(uintptr_t)source->code, 0};
        if (!source->code || !jfrc_visit_loaded_files(widen_to_segment, &self.code))
            self.code = (struct jfrc_code_range){0, UINTPTR_MAX};
    }
    self.source = *source;
}

/* A symbol must be UTF-8, and a script's names need not be. */
static jfrc_ref symbol(struct jfrc_constants *constants, const char *text)
{
    char plain[MAX_NAME_BYTES];
    size_t length = text ? strnlen(text, sizeof plain) : 0;
    if (length > 0 && jfrc_utf8_is_valid(text, length))
        return jfrc_intern_symbol(constants, (struct jfrc_text){text, length});
    for (size_t i = 0; i < length; i++)
        plain[i] = (char)(text[i] & 0x80 ? '?' : text[i]);
    return jfrc_intern_symbol(constants, (struct jfrc_text){length ? plain : "?", length ? length : 1});
}

bool jfrc_hosted_stack_add(struct jfr_vm_stack *stack, const char *module, const char *function, int32_t line)
{
    stack->is_truncated = stack->count == MAX_FRAMES;
    if (stack->is_truncated)
        return false;
    struct jfrc_constants *constants = stack->constants;
    const uint64_t class[JFRC_MAX_PARTS] = {0, symbol(constants, module)};
    const uint64_t method[JFRC_MAX_PARTS] = {jfrc_intern_parts(constants, JFRC_CLASSES, class),
                                             symbol(constants, function), symbol(constants, "()V")};
    stack->frames[stack->count++] = (struct jfrc_frame){jfrc_intern_parts(constants, JFRC_METHODS, method),
                                                        line > 0 ? line : -1, 0, JFRC_FRAME_INTERPRETED};
    return true;
}

jfrc_ref jfrc_hosted_stack_ref(struct jfrc_constants *constants, struct jfrc_code_range *code)
{
    if (!self.source.walk || self.is_walking)
        return 0;
    struct jfr_vm_stack stack = {.constants = constants};
    self.is_walking = true;
    self.source.walk(self.source.context, &stack);
    self.is_walking = false;
    *code = self.code;
    return stack.count ? jfrc_intern_stack(constants, stack.frames, stack.count, stack.is_truncated) : 0;
}
