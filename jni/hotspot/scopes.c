#include "jni/hotspot/scopes.h"

#include "jni/hotspot/walk.h"

struct span {
    const char *start;
    size_t bytes;
};

static struct span part_of(struct span whole, ptrdiff_t from, ptrdiff_t to)
{
    bool fits = from >= 0 && from <= to && (size_t)to <= whole.bytes;
    return fits ? (struct span){whole.start + from, (size_t)(to - from)} : (struct span){0};
}

static struct span rest_of(struct span whole, ptrdiff_t from)
{
    return part_of(whole, from, (ptrdiff_t)whole.bytes);
}

static struct span detached(const char *nmethod, ptrdiff_t start_field, ptrdiff_t bytes_field)
{
    return (struct span){jfrc_vm_pointer(nmethod, start_field), (uint32_t)jfrc_vm_int(nmethod, bytes_field)};
}

static int32_t int_at(struct jfrc_scopes *scopes, const char *place, ptrdiff_t field)
{
    int32_t value;
    jfrc_peek(&scopes->data_peeker, &value, place + field, sizeof value);
    return value;
}

enum jfrc_scope_match jfrc_scopes_find(struct jfrc_scopes *scopes, const char *nmethod, const char *pc,
                                       enum jfrc_trust trust)
{
    const struct jfrc_hotspot_layout *vm = &jfrc_hotspot;
    struct span data = {nmethod, (uint32_t)jfrc_vm_int(nmethod, vm->blob_bytes)}, stream, methods;
    /* One that has been freed since it was found may have anything for its size. */
    if (trust != JFRC_TRUST_FULLY && jfrc_find_blob(data.start + data.bytes - 1, true) != nmethod)
        data.bytes = 0;
    if (vm->has_detached_data) {
        data = detached(nmethod, vm->nmethod_immutable_data, vm->nmethod_immutable_bytes);
        stream = rest_of(data, jfrc_vm_int(nmethod, vm->nmethod_scopes));
        methods = rest_of(detached(nmethod, vm->blob_mutable_data, vm->blob_mutable_bytes),
                          jfrc_vm_int(nmethod, vm->blob_relocation_bytes));
    } else {
        stream = rest_of(data, jfrc_blob_address(nmethod, vm->nmethod_scopes) - nmethod);
        methods = rest_of(data, jfrc_vm_int(nmethod, vm->nmethod_metadata_offset));
    }
    struct jfrc_peeker peeker = {.trust = vm->has_detached_data ? trust : JFRC_TRUST_FULLY};
    *scopes = (struct jfrc_scopes){(const uint8_t *)stream.start,
                                   stream.bytes,
                                   methods.start,
                                   methods.bytes / sizeof(void *),
                                   0,
                                   peeker,
                                   peeker};
    struct span places = part_of(data, jfrc_vm_int(nmethod, vm->nmethod_pcs_offset),
                                 jfrc_vm_int(nmethod, vm->nmethod_pcs_end));
    size_t count = places.bytes / vm->pc_desc_bytes, low = 0;
    ptrdiff_t wanted = pc - jfrc_blob_address(nmethod, vm->blob_code);
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (int_at(scopes, places.start + middle * vm->pc_desc_bytes, vm->pc_desc_pc) < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == count)
        return count ? JFRC_SCOPE_NEAREST : JFRC_SCOPE_NONE;
    const char *place = places.start + low * vm->pc_desc_bytes;
    scopes->next = (uint32_t)int_at(scopes, place, vm->pc_desc_scope);
    return int_at(scopes, place, vm->pc_desc_pc) == wanted ? JFRC_SCOPE_EXACT : JFRC_SCOPE_NEAREST;
}

enum {
    MAX_NUMBER_BYTES = 5,
    SCOPE_NUMBERS = 3,
};

/* The debug information's integers: bytes of 192 and up carry six bits each and say that more follow. */
static uint32_t read_compressed(const uint8_t **at, const uint8_t *end)
{
    uint32_t value = 0;
    for (int i = 0; i < MAX_NUMBER_BYTES && *at < end; i++) {
        uint8_t byte = *(*at)++;
        value += (uint32_t)(byte - jfrc_hotspot.debug_info_bias) << 6 * i;
        if (byte < 192)
            break;
    }
    return value;
}

/* A scope is its caller's scope, a method and a bytecode index; the last two count from one. */
const char *jfrc_scopes_read(struct jfrc_scopes *scopes, ptrdiff_t *bytecode_index)
{
    uint8_t scope[SCOPE_NUMBERS * MAX_NUMBER_BYTES];
    size_t size = scopes->next < scopes->stream_bytes ? scopes->stream_bytes - scopes->next : 0;
    size = size < sizeof scope ? size : sizeof scope;
    if (!jfrc_peek(&scopes->data_peeker, scope, scopes->stream + scopes->next, size))
        size = 0;
    const uint8_t *at = scope, *end = scope + size;
    scopes->next = read_compressed(&at, end);
    size_t index = (size_t)read_compressed(&at, end) - 1;
    *bytecode_index = (ptrdiff_t)read_compressed(&at, end) - 1;
    const char *method = NULL;
    if (index < scopes->method_count)
        jfrc_peek(&scopes->methods_peeker, (void *)&method, scopes->methods + index * sizeof method,
                  sizeof method);
    return method;
}
