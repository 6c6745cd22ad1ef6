/* One line for each stack: its methods from the outermost on, with semicolons between, and its weight. */
#include "profile/profile.h"
#include "render/numbers.h"
#include "support/output.h"

static void put_method(struct buffer *out, const struct tally_entry *method)
{
    char *name = memcpy(buffer_extend(out, method->key_bytes), method->key, method->key_bytes);
    char *end = name + method->key_bytes;
    while ((name = memchr(name, ';', (size_t)(end - name))))
        *name = ':'; /* the format has no escapes */
}

void write_collapsed(const struct profile *profile)
{
    struct buffer out = {0};
    for (size_t i = 0; i < profile->stacks.count; i++) {
        size_t count;
        const struct frame *frames = stack_frames(profile->stacks.entries[i], &count);
        for (size_t level = 0; level < count; level++) {
            put_method(&out, profile->samples.methods.entries[frames[level].method]);
            put_char(&out, level + 1 < count ? ';' : ' ');
            output_drain(&out);
        }
        put_unsigned(&out, profile->stacks.entries[i]->counts[STACK_WEIGHT], 1);
        put_char(&out, '\n');
    }
    output_flush(&out);
    buffer_free(&out);
}
