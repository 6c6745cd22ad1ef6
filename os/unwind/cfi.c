#include "os/unwind/cfi.h"

#include <string.h>

enum {
    MAX_REMEMBERED = 3,
    MAX_STACK = 8,
};

/* After a failure it is at its end, and gives zeros. */
struct reader {
    const uint8_t *at, *end;
    bool has_failed;
};

static const uint8_t *take(struct reader *reader, uint64_t bytes)
{
    const uint8_t *start = reader->at;
    bool fits = bytes <= (uint64_t)(reader->end - start);
    reader->has_failed |= !fits;
    reader->at = fits ? start + bytes : reader->end;
    return fits ? start : NULL;
}

/* Both processors are little-endian. */
static uint64_t fixed(struct reader *reader, size_t bytes)
{
    const uint8_t *start = take(reader, bytes);
    uint64_t value = 0;
    for (size_t i = 0; start && i < bytes; i++)
        value |= (uint64_t)start[i] << 8 * i;
    return value;
}

static uint64_t extend_sign(uint64_t value, size_t bits)
{
    return bits > 0 && bits < 64 && value >> (bits - 1) ? value | UINT64_MAX << bits : value;
}

static uint64_t leb(struct reader *reader, bool is_signed)
{
    uint64_t value = 0, byte;
    size_t bits = 0;
    do {
        byte = fixed(reader, 1);
        value |= bits < 64 ? (byte & 0x7f) << bits : 0;
        bits += 7;
    } while (byte & 0x80);
    return is_signed ? extend_sign(value, bits) : value;
}

/* Only lengths are used, so nothing is added to it. */
static uint64_t encoded(struct reader *reader, uint64_t encoding)
{
    static const uint8_t widths[8] = {sizeof(void *), 0, 2, 4, 8};
    return widths[encoding & 7] ? fixed(reader, widths[encoding & 7]) : leb(reader, false);
}

/* The contents of the record at that place. */
static struct reader record_at(const struct jfrc_cfi *cfi, int64_t offset)
{
    struct reader reader = {cfi->frames, cfi->frames + cfi->frames_bytes, false};
    take(&reader, (uint64_t)offset);
    uint64_t length = fixed(&reader, 4);
    const uint8_t *start = take(&reader, length);
    return (struct reader){start ? start : reader.at, reader.at, reader.has_failed};
}

/* What the functions of one compiler share. */
struct common {
    uint64_t code_factor, data_factor, address_encoding;
    bool has_augmentation, is_signal_frame;
    struct reader program;
};

static struct common read_common(struct reader reader)
{
    struct common common = {0};
    reader.has_failed |= fixed(&reader, 4) != 0;
    uint64_t version = fixed(&reader, 1);
    struct reader letters = reader;
    while (fixed(&reader, 1))
        continue;
    common.code_factor = leb(&reader, false);
    common.data_factor = leb(&reader, true);
    reader.has_failed |= (version == 1 ? fixed(&reader, 1) : leb(&reader, false)) != JFRC_REGISTER_RETURN;
    common.has_augmentation = fixed(&letters, 1) == 'z';
    uint64_t data_bytes = common.has_augmentation ? leb(&reader, false) : 0;
    struct reader data = reader;
    take(&reader, data_bytes);
    for (uint64_t letter; common.has_augmentation && (letter = fixed(&letters, 1));) {
        if (letter == 'R')
            common.address_encoding = fixed(&data, 1);
        else if (letter == 'P')
            encoded(&data, fixed(&data, 1));
        else if (letter == 'L')
            fixed(&data, 1);
        common.is_signal_frame |= letter == 'S';
    }
    common.program = reader;
    return common;
}

struct run {
    const struct jfrc_cfi *cfi;
    const struct common *common;
    uint64_t place, wanted; /* from the start of the function */
    struct jfrc_cfi_rules *rules;
    struct jfrc_cfi_rules initial, remembered[MAX_REMEMBERED];
    size_t remembered_count;
};

static void set_rule(struct run *run, uint64_t number, enum jfrc_cfi_how how, uint64_t operand)
{
    if (number < JFRC_REGISTER_COUNT) { /* the vector registers never lead to a caller */
        run->rules->how[number] = (uint8_t)how;
        run->rules->operand[number] = (int32_t)operand;
    }
}

static void restore_rule(struct run *run, uint64_t number)
{
    if (number < JFRC_REGISTER_COUNT)
        set_rule(run, number, run->initial.how[number], (uint64_t)run->initial.operand[number]);
}

static uint64_t skip_expression(const struct run *run, struct reader *program)
{
    uint64_t place = (uint64_t)(program->at - run->cfi->frames);
    take(program, leb(program, false));
    return place;
}

/* DW_CFA_*. The first three have an operand in their low six bits. */
enum {
    ADVANCE = 0x40,
    OFFSET = 0x80,
    RESTORE = 0xc0,
    NOP = 0x00,
    ADVANCE_1 = 0x02,
    ADVANCE_2,
    ADVANCE_4,
    OFFSET_EXTENDED,
    RESTORE_EXTENDED,
    UNDEFINED,
    SAME_VALUE,
    REGISTER,
    REMEMBER_STATE,
    RESTORE_STATE,
    DEF_CFA,
    DEF_CFA_REGISTER,
    DEF_CFA_OFFSET,
    DEF_CFA_EXPRESSION,
    EXPRESSION,
    OFFSET_EXTENDED_SF,
    DEF_CFA_SF,
    DEF_CFA_OFFSET_SF,
    VAL_OFFSET,
    VAL_OFFSET_SF,
    VAL_EXPRESSION,
    NEGATE_RA_STATE = 0x2d,
    ARGS_SIZE,
};

/* Those whose first operand is a register. */
static bool run_for_register(struct run *run, struct reader *program, uint64_t code, uint64_t number)
{
    uint64_t factor = run->common->data_factor;
    switch (code) {
    case OFFSET_EXTENDED:
    case OFFSET_EXTENDED_SF:
        set_rule(run, number, JFRC_CFI_AT_OFFSET, leb(program, code == OFFSET_EXTENDED_SF) * factor);
        return true;
    case VAL_OFFSET:
    case VAL_OFFSET_SF:
        set_rule(run, number, JFRC_CFI_IS_OFFSET, leb(program, code == VAL_OFFSET_SF) * factor);
        return true;
    case RESTORE_EXTENDED:
        restore_rule(run, number);
        return true;
    case UNDEFINED:
    case SAME_VALUE:
        set_rule(run, number, code == UNDEFINED ? JFRC_CFI_UNDEFINED : JFRC_CFI_SAME, 0);
        return true;
    case REGISTER:
        set_rule(run, number, JFRC_CFI_IN_REGISTER, leb(program, false));
        return true;
    case EXPRESSION:
    case VAL_EXPRESSION:
        set_rule(run, number, code == EXPRESSION ? JFRC_CFI_AT_EXPRESSION : JFRC_CFI_IS_EXPRESSION,
                 skip_expression(run, program));
        return true;
    case DEF_CFA:
    case DEF_CFA_SF:
        run->rules->cfa_operand =
            (int32_t)(code == DEF_CFA ? leb(program, false) : leb(program, true) * factor);
        __attribute__((fallthrough));
    case DEF_CFA_REGISTER:
        run->rules->cfa_register = (int32_t)number;
        return number < JFRC_REGISTER_COUNT;
    default:
        return false;
    }
}

static bool run_one(struct run *run, struct reader *program)
{
    uint64_t code = fixed(program, 1), low = code & 0x3f;
    switch (code & 0xc0 ? code & 0xc0 : code) {
    case ADVANCE:
        run->place += low * run->common->code_factor;
        return true;
    case ADVANCE_1:
    case ADVANCE_2:
    case ADVANCE_4:
        run->place += fixed(program, (size_t)1 << (code - ADVANCE_1)) * run->common->code_factor;
        return true;
    case OFFSET:
        return run_for_register(run, program, OFFSET_EXTENDED, low);
    case RESTORE:
        return run_for_register(run, program, RESTORE_EXTENDED, low);
    case REMEMBER_STATE:
        if (run->remembered_count == MAX_REMEMBERED)
            return false;
        run->remembered[run->remembered_count++] = *run->rules;
        return true;
    case RESTORE_STATE:
        if (run->remembered_count == 0)
            return false;
        *run->rules = run->remembered[--run->remembered_count];
        return true;
    case DEF_CFA_OFFSET:
        run->rules->cfa_operand = (int32_t)leb(program, false);
        return true;
    case DEF_CFA_OFFSET_SF:
        run->rules->cfa_operand = (int32_t)(leb(program, true) * run->common->data_factor);
        return true;
    case DEF_CFA_EXPRESSION:
        run->rules->cfa_register = -1;
        run->rules->cfa_operand = (int32_t)skip_expression(run, program);
        return true;
    case ARGS_SIZE:
        leb(program, false);
        return true;
    case NOP:
    case NEGATE_RA_STATE: /* every return address is stripped of its signature */
        return true;
    default:
        return run_for_register(run, program, code, leb(program, false));
    }
}

static bool run_program(struct run *run, struct reader program)
{
    while (program.at < program.end && run->place <= run->wanted) {
        if (!run_one(run, &program))
            return false;
    }
    return !program.has_failed;
}

/* The last that starts at or before the address. */
static const struct jfrc_cfi_entry *find_entry(const struct jfrc_cfi *cfi, uintptr_t address)
{
    int64_t offset = (int64_t)(address - cfi->base);
    size_t low = 0, high = cfi->entry_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (cfi->entries[middle].function <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 ? &cfi->entries[low - 1] : NULL;
}

bool jfrc_cfi_find(const struct jfrc_cfi *cfi, uintptr_t address, struct jfrc_cfi_row *row)
{
    const struct jfrc_cfi_entry *entry = find_entry(cfi, address);
    if (!entry)
        return false;
    int64_t offset = entry->description - cfi->frames_offset;
    struct reader own = record_at(cfi, offset);
    struct common common = read_common(record_at(cfi, offset + 4 - (int64_t)fixed(&own, 4)));
    encoded(&own, common.address_encoding);
    uint64_t function_bytes = encoded(&own, common.address_encoding);
    if (common.has_augmentation)
        take(&own, leb(&own, false));

    *row = (struct jfrc_cfi_row){.function = cfi->base + (uintptr_t)(intptr_t)entry->function,
                                 .is_signal_frame = common.is_signal_frame};
    struct run run; /* the remembered rules are not worth clearing for each frame */
    run.cfi = cfi;
    run.common = &common;
    run.place = run.remembered_count = 0;
    run.wanted = address - row->function;
    run.rules = &row->rules;
    run.initial = row->rules;
    if (run.wanted >= function_bytes || !run_program(&run, common.program))
        return false;
    run.initial = row->rules;
    return run_program(&run, own);
}

/* DW_OP_*: those that compilers, linkers and the C libraries put into frame descriptions. */
enum {
    DEREF = 0x06,
    CONST_1U = 0x08, /* unsigned and signed alternate, up to 8 bytes */
    CONST_U = 0x10,
    CONST_S,
    DROP = 0x13,
    AND = 0x1a,
    MINUS = 0x1c,
    MUL = 0x1e,
    PLUS = 0x22,
    PLUS_UCONST,
    SHL,
    GE = 0x2a,
    LITERAL = 0x30,
    REGISTER_PLUS = 0x70,
};

static bool combine(uint64_t code, uintptr_t *left, uintptr_t right)
{
    if (code == AND)
        *left &= right;
    else if (code == MINUS)
        *left -= right;
    else if (code == MUL)
        *left *= right;
    else if (code == PLUS)
        *left += right;
    else if (code == SHL)
        *left <<= right % (8 * sizeof *left);
    else if (code == GE)
        *left = (intptr_t)*left >= (intptr_t)right;
    else
        return code == DROP;
    return true;
}

bool jfrc_cfi_evaluate(const struct jfrc_cfi *cfi, int32_t expression, const struct jfrc_cfi_machine *machine,
                       uintptr_t *value)
{
    struct reader reader = {cfi->frames, cfi->frames + cfi->frames_bytes, false};
    take(&reader, (uint64_t)expression);
    uint64_t length = leb(&reader, false);
    if (!take(&reader, length))
        return false;
    reader = (struct reader){reader.at - length, reader.at, reader.has_failed};

    uintptr_t stack[MAX_STACK] = {*value}, *top = stack;
    bool is_sound = true;
    while (is_sound && reader.at < reader.end && top < stack + MAX_STACK - 1) {
        uint64_t code = fixed(&reader, 1);
        if (code - LITERAL < 32) {
            *++top = code - LITERAL;
        } else if (code - REGISTER_PLUS < JFRC_REGISTER_COUNT) {
            is_sound = machine->known >> (code - REGISTER_PLUS) & 1;
            *++top = machine->registers[code - REGISTER_PLUS] + leb(&reader, true);
        } else if (code - CONST_1U < 8) {
            size_t bytes = (size_t)1 << (code - CONST_1U) / 2;
            *++top = extend_sign(fixed(&reader, bytes), code % 2 ? 8 * bytes : 64);
        } else if (code == CONST_U || code == CONST_S) {
            *++top = leb(&reader, code == CONST_S);
        } else if (code == PLUS_UCONST) {
            *top += leb(&reader, false);
        } else if (code == DEREF) {
            is_sound = machine->read(machine->context, *top, top);
        } else {
            is_sound = top > stack && combine(code, top - 1, *top);
            top -= is_sound;
        }
    }
    *value = *top;
    return is_sound && reader.at == reader.end && !reader.has_failed;
}
