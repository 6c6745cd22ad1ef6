#include "os/unwind/unwind.h"

#include <string.h>

#include "os/memory.h"

enum {
    WORD = sizeof(uintptr_t),
    RED_ZONE_BYTES = 256,
    MAX_FRAME_BYTES = 16 << 20,
    PIECE_BYTES = 4096, /* no page is smaller */
    PROLOGUE_BYTES = 96,
    MAX_SEARCHED_BYTES = 16 << 10,
};

#define BIT(number) (UINT64_C(1) << (number))

/* The part of another thread's stack that was read last. */
struct piece {
    uintptr_t start;
    uintptr_t words[PIECE_BYTES / WORD];
};

struct walk {
    const struct jfrc_code_map *map;
    struct jfrc_peeker peeker;
    struct piece *piece; /* NULL for our own stack */
    uintptr_t pc;
    bool is_interrupted; /* so `pc` is no return address */
    bool has_guessed, is_second_try;
    uintptr_t registers[JFRC_REGISTER_COUNT];
    uint64_t known;
};

enum step {
    STEPPED,
    AT_BOTTOM,
    LOST,
};

static bool read_word(void *context, uintptr_t address, uintptr_t *word)
{
    struct walk *walk = context;
    if (address % WORD || address - (walk->registers[JFRC_REGISTER_SP] - RED_ZONE_BYTES) > MAX_FRAME_BYTES)
        return false;
    struct piece *piece = walk->piece;
    if (!piece)
        return jfrc_peek(&walk->peeker, word, (const void *)address, WORD);
    uintptr_t start = address - address % PIECE_BYTES;
    if (start != piece->start)
        piece->start = jfrc_peek(&walk->peeker, piece->words, (const void *)start, PIECE_BYTES) ? start : 0;
    *word = piece->words[(address - start) / WORD];
    return piece->start != 0;
}

/* The library may have been unloaded since the map was made. */
static bool read_code(uintptr_t address, uint8_t *code, size_t size)
{
    return jfrc_peek(&(struct jfrc_peeker){.trust = JFRC_TRUST_NOT}, code, (const void *)address, size);
}

/* `*callee` is 0 unless the call names it. */
static bool follows_call(const struct walk *walk, uintptr_t address, uintptr_t *callee)
{
    uint8_t code[JFRC_CALL_MAX_BYTES];
    return jfrc_code_map_find(walk->map, address) && read_code(address - sizeof code, code, sizeof code) &&
           jfrc_cpu_ends_with_call(code, address, callee);
}

/*
 * For a frame that is described by a register that is not known. What earlier calls have left among its
 * variables looks like return addresses too, so the search starts above them. If it is not right there, the
 * frame has grown since the prologue, and a call that names this function counts for more than any other.
 * On a second try it does so even if one is right there.
 */
static bool search_cfa(struct walk *walk, const struct jfrc_cfi_row *row, uintptr_t *cfa)
{
    const struct jfrc_cfi_rules *rules = &row->rules;
    int32_t saved_bytes = 0;
    for (size_t i = 0; i < JFRC_REGISTER_COUNT; i++) {
        if (rules->how[i] == JFRC_CFI_AT_OFFSET && -(int64_t)rules->operand[i] > saved_bytes)
            saved_bytes = -rules->operand[i];
    }
    uint8_t prologue[PROLOGUE_BYTES];
    if (rules->how[JFRC_REGISTER_RETURN] != JFRC_CFI_AT_OFFSET ||
        !read_code(row->function, prologue, sizeof prologue))
        return false;
    const uintptr_t least = walk->registers[JFRC_REGISTER_SP] + (uintptr_t)saved_bytes +
                            jfrc_cpu_reserved_bytes(prologue, sizeof prologue);
    *cfa = 0;
    for (uintptr_t guess = least, word, callee;
         guess < least + MAX_SEARCHED_BYTES &&
         read_word(walk, guess + (uintptr_t)(intptr_t)rules->operand[JFRC_REGISTER_RETURN], &word);
         guess += WORD) {
        word = jfrc_cpu_plain_address(word);
        if (!follows_call(walk, word, &callee))
            continue;
        if (!*cfa || callee == row->function)
            *cfa = guess;
        walk->has_guessed |= callee != row->function;
        if ((guess == least && !walk->is_second_try) || callee == row->function)
            break;
    }
    return *cfa != 0;
}

static bool find_cfa(struct walk *walk, const struct jfrc_cfi *cfi, const struct jfrc_cfi_row *row,
                     const struct jfrc_cfi_machine *machine, uintptr_t *cfa)
{
    const struct jfrc_cfi_rules *rules = &row->rules;
    if (rules->cfa_register < 0)
        return jfrc_cfi_evaluate(cfi, rules->cfa_operand, machine, cfa);
    if (!(walk->known & BIT(rules->cfa_register)))
        return walk->piece && search_cfa(walk, row, cfa);
    *cfa = walk->registers[rules->cfa_register] + (uintptr_t)(intptr_t)rules->cfa_operand;
    return true;
}

static bool recover(const struct jfrc_cfi *cfi, const struct jfrc_cfi_machine *machine, enum jfrc_cfi_how how,
                    int32_t operand, uintptr_t cfa, uintptr_t *value)
{
    *value = cfa;
    if (how == JFRC_CFI_AT_OFFSET || how == JFRC_CFI_IS_OFFSET) {
        *value += (uintptr_t)(intptr_t)operand;
    } else if (how == JFRC_CFI_IN_REGISTER) {
        if ((uint32_t)operand >= JFRC_REGISTER_COUNT || !(machine->known & BIT(operand)))
            return false;
        *value = machine->registers[operand];
    } else if (how == JFRC_CFI_UNDEFINED || !jfrc_cfi_evaluate(cfi, operand, machine, value)) {
        return false;
    }
    return (how != JFRC_CFI_AT_OFFSET && how != JFRC_CFI_AT_EXPRESSION) ||
           machine->read(machine->context, *value, value);
}

static enum step arrive(struct walk *walk, uintptr_t pc, bool is_interrupted)
{
    walk->pc = jfrc_cpu_plain_address(pc);
    walk->is_interrupted = is_interrupted;
    return walk->pc ? STEPPED : AT_BOTTOM;
}

static enum step step_by_table(struct walk *walk, const struct jfrc_cfi *cfi, const struct jfrc_cfi_row *row)
{
    const struct jfrc_cfi_rules *rules = &row->rules;
    if (rules->how[JFRC_REGISTER_RETURN] == JFRC_CFI_UNDEFINED)
        return AT_BOTTOM;
    const struct jfrc_cfi_machine machine = {walk->registers, walk->known, read_word, walk};
    uintptr_t cfa = 0, caller[JFRC_REGISTER_COUNT];
    if (!find_cfa(walk, cfi, row, &machine, &cfa))
        return LOST;
    memcpy(caller, walk->registers, sizeof caller);
    caller[JFRC_REGISTER_SP] = cfa;
    for (size_t i = 0; i < JFRC_REGISTER_COUNT; i++) {
        if (rules->how[i] == JFRC_CFI_SAME)
            continue;
        bool is_known = recover(cfi, &machine, rules->how[i], rules->operand[i], cfa, &caller[i]);
        walk->known = is_known ? walk->known | BIT(i) : walk->known & ~BIT(i);
    }
    /* A handler may have a stack of its own. Only an interrupted function can be without a frame. */
    bool has_risen = row->is_signal_frame ||
                     caller[JFRC_REGISTER_SP] + walk->is_interrupted > walk->registers[JFRC_REGISTER_SP];
    if (!has_risen || !(walk->known & BIT(JFRC_REGISTER_RETURN)) || !(walk->known & BIT(JFRC_REGISTER_SP)))
        return LOST;
    memcpy(walk->registers, caller, sizeof caller);
    return arrive(walk, caller[JFRC_REGISTER_RETURN], row->is_signal_frame);
}

/* Code that has no description is mostly a linker's stub, or a few lines of assembly that call nothing. */
static bool step_from_leaf(struct walk *walk)
{
    uintptr_t *registers = walk->registers, pc = registers[JFRC_REGISTER_RETURN];
    if (!walk->is_interrupted || (JFRC_CALL_PUSHES && !read_word(walk, registers[JFRC_REGISTER_SP], &pc)) ||
        !follows_call(walk, jfrc_cpu_plain_address(pc), &(uintptr_t){0}))
        return false;
    registers[JFRC_REGISTER_SP] += JFRC_CALL_PUSHES ? WORD : 0;
    return arrive(walk, pc, false) == STEPPED;
}

static enum step step_without_table(struct walk *walk, bool is_in_file)
{
    if (JFRC_CALL_PUSHES && step_from_leaf(walk))
        return STEPPED;
    uintptr_t *registers = walk->registers, fp = registers[JFRC_REGISTER_FP], callers_fp, pc;
    if (!(walk->known & BIT(JFRC_REGISTER_FP)))
        return LOST;
    if (!JFRC_CALL_PUSHES && is_in_file && step_from_leaf(walk))
        return STEPPED;
    if (fp == 0 && is_in_file && !walk->is_interrupted) /* as the ABI marks the outermost frame */
        return AT_BOTTOM;
    if (fp - registers[JFRC_REGISTER_SP] > PIECE_BYTES) /* it may be no frame pointer, and off the stack */
        walk->peeker.trust = JFRC_TRUST_NOT;
    if (fp < registers[JFRC_REGISTER_SP] || !read_word(walk, fp, &callers_fp) ||
        !read_word(walk, fp + WORD, &pc))
        return LOST;
    pc = jfrc_cpu_plain_address(pc);
    if (!pc || (jfrc_code_map_find(walk->map, pc) && !follows_call(walk, pc, &(uintptr_t){0})))
        return LOST;
    registers[JFRC_REGISTER_FP] = callers_fp;
    registers[JFRC_REGISTER_SP] = fp + 2 * (uintptr_t)WORD;
    walk->known = BIT(JFRC_REGISTER_FP) | BIT(JFRC_REGISTER_SP);
    return arrive(walk, pc, false);
}

static enum jfrc_unwound_end walk_on(struct walk *walk, bool stops_at_foreign, struct jfrc_unwound *out)
{
    for (;;) {
        uintptr_t address = walk->pc - !walk->is_interrupted;
        const struct jfrc_code_file *file = jfrc_code_map_find(walk->map, address);
        if (!file && stops_at_foreign)
            return JFRC_UNWOUND_FOREIGN;
        if (out->count == JFRC_MAX_UNWOUND_FRAMES)
            return JFRC_UNWOUND_TRUNCATED;
        out->addresses[out->count++] = address;
        struct jfrc_cfi_row row;
        enum step step = file && jfrc_cfi_find(&file->cfi, address, &row)
                             ? step_by_table(walk, &file->cfi, &row)
                             : step_without_table(walk, file != NULL);
        if (step != STEPPED)
            return step == AT_BOTTOM ? JFRC_UNWOUND_WHOLE : JFRC_UNWOUND_FAILED;
    }
}

static void unwind(struct walk *walk, bool stops_at_foreign, struct jfrc_unwound *out)
{
    walk->map = jfrc_code_map_acquire();
    walk->is_interrupted = true;
    out->count = 0;
    out->stamp = jfrc_code_map_stamp(walk->map);
    out->end = walk_on(walk, stops_at_foreign, out);
    out->pc = walk->pc;
    out->sp = walk->registers[JFRC_REGISTER_SP];
    out->fp = walk->known & BIT(JFRC_REGISTER_FP) ? walk->registers[JFRC_REGISTER_FP] : 0;
    jfrc_code_map_release();
}

void jfrc_unwind_interrupted(const ucontext_t *context, bool stops_at_foreign, struct jfrc_unwound *out)
{
    struct walk walk = {.peeker.trust = JFRC_TRUST_IF_MAPPED, .known = BIT(JFRC_REGISTER_COUNT) - 1};
    walk.pc = jfrc_cpu_read_context(context, walk.registers);
    unwind(&walk, stops_at_foreign, out);
}

void jfrc_unwind_blocked(uintptr_t pc, uintptr_t sp, bool stops_at_foreign, struct jfrc_unwound *out)
{
    struct piece piece = {0};
    struct walk first = {
        .peeker.trust = JFRC_TRUST_NOT, .piece = &piece, .pc = pc, .known = BIT(JFRC_REGISTER_SP)};
    first.registers[JFRC_REGISTER_SP] = sp;
    struct walk second = first;
    second.is_second_try = true;
    unwind(&first, stops_at_foreign, out);
    if (out->end == JFRC_UNWOUND_FAILED && first.has_guessed)
        unwind(&second, stops_at_foreign, out);
}
