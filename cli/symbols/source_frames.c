#include "symbols/source_frames.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "support/java_names.h"
#include "support/tally.h"
#include "symbols/debug_files.h"

enum {
    MAX_NESTING = 200,
};

/* In the first counter of an entry. */
union kept {
    uint64_t bits;
    const void *pointer;
};

static bool is_off;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* libdw needs one too */
static struct tally libraries;                           /* by build id and path: a struct debug_info */
static struct tally places; /* by library and address: the frames, and their count */
static struct tally files;

static const void *pointer_in(const struct tally_entry *entry)
{
    return entry ? (union kept){.bits = entry->counts[0]}.pointer : NULL;
}

static void keep(struct tally_entry *entry, const void *pointer)
{
    union kept kept = {0};
    kept.pointer = pointer;
    entry->counts[0] = kept.bits;
}

bool source_frames_option(const char *value)
{
    struct stat status;
    if (strcmp(value, "off") == 0)
        return is_off = true;
    debug_files_add_folder(value);
    return stat(value, &status) == 0 && S_ISDIR(status.st_mode);
}

static struct jfrc_value module_of(struct jfrc_value method)
{
    return jfrc_value_field(jfrc_value_field(jfrc_value_field(method, "type"), "package"), "module");
}

/* The version of a Java module is a release. */
bool method_has_build_id(struct jfrc_value method)
{
    size_t length = 0;
    if (is_off || !(jfrc_value_integer(jfrc_value_field(method, "modifiers")) & NATIVE_MODIFIER))
        return false;
    const char *version = jfrc_value_string(jfrc_value_field(module_of(method), "version"), &length);
    for (size_t i = 0; i < length; i++) {
        if (!version[i] || !strchr("0123456789abcdef", version[i]))
            return false;
    }
    return length >= 16;
}

/* Clang writes no index of addresses. */
static bool find_unit(Dwarf *dwarf, uint64_t address, Dwarf_Die *unit)
{
    if (dw.dwarf_addrdie(dwarf, address, unit))
        return true;
    for (Dwarf_CU *each = NULL; dw.dwarf_get_units(dwarf, each, &each, NULL, NULL, unit, NULL) == 0;) {
        if (dw.dwarf_haspc(unit, address) > 0)
            return true;
    }
    return false;
}

/* Appends the function with that address and the inlined calls in it, the outermost first. */
static bool find_calls(Dwarf_Die *parent, uint64_t address, int depth, struct buffer *calls)
{
    Dwarf_Die child;
    if (depth == MAX_NESTING || dw.dwarf_child(parent, &child) != 0)
        return false;
    do {
        int tag = dw.dwarf_tag(&child);
        bool is_call = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
        if ((is_call || tag == DW_TAG_lexical_block) && dw.dwarf_haspc(&child, address) > 0) {
            put_bytes(calls, &child, is_call ? sizeof child : 0);
            find_calls(&child, address, depth + 1, calls);
            return true;
        }
        /* A lambda's code is described inside the function that has it. */
        bool may_hold_functions = tag == DW_TAG_namespace || tag == DW_TAG_module ||
                                  tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
                                  tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block;
        if (calls->size == 0 && may_hold_functions && find_calls(&child, address, depth + 1, calls))
            return true;
    } while (dw.dwarf_siblingof(&child, &child) == 0);
    return false;
}

static const char *name_of(Dwarf_Die *call)
{
    Dwarf_Attribute attribute;
    const char *name = dw.dwarf_formstring(dw.dwarf_attr_integrate(call, DW_AT_linkage_name, &attribute));
    return name ? name : dw.dwarf_formstring(dw.dwarf_attr_integrate(call, DW_AT_name, &attribute));
}

static struct source_frame caller_of(Dwarf_Die *unit, Dwarf_Die *call)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file, line = 0;
    Dwarf_Files *names;
    dw.dwarf_formudata(dw.dwarf_attr_integrate(call, DW_AT_call_line, &attribute), &line);
    bool has_file =
        dw.dwarf_formudata(dw.dwarf_attr_integrate(call, DW_AT_call_file, &attribute), &file) == 0 &&
        dw.dwarf_getsrcfiles(unit, &names, NULL) == 0;
    return (struct source_frame){NULL, has_file ? dw.dwarf_filesrc(names, file, NULL, NULL) : NULL,
                                 (uint32_t)line};
}

static void look_up(const struct debug_info *info, uint64_t address, bool is_nameless, struct buffer *frames)
{
    struct source_frame frame = {0};
    struct buffer found = {0};
    Dwarf_Die unit;
    if (info->dwarf && find_unit(info->dwarf, address, &unit)) {
        Dwarf_Line *row = dw.dwarf_getsrc_die(&unit, address);
        int line = 0;
        if (row && dw.dwarf_lineno(row, &line) == 0)
            frame = (struct source_frame){NULL, dw.dwarf_linesrc(row, NULL, NULL), (uint32_t)line};
        find_calls(&unit, address, 0, &found);
    }
    Dwarf_Die *calls = (void *)found.data;
    for (size_t i = found.size / sizeof *calls; i-- > 1;) {
        if ((frame.function = name_of(&calls[i])))
            put_bytes(frames, &frame, sizeof frame);
        frame = caller_of(&unit, &calls[i]);
    }
    frame.function = is_nameless ? debug_info_symbol(info, address) : NULL;
    if (is_nameless && !frame.function && calls)
        frame.function = name_of(calls);
    if (frame.function || frame.file || frames->size > 0)
        put_bytes(frames, &frame, sizeof frame);
    buffer_free(&found);
}

static void put_field(struct buffer *out, struct jfrc_value module, const char *field)
{
    size_t length = 0;
    const char *text = jfrc_value_string(jfrc_value_field(module, field), &length);
    put_bytes(out, text, length);
    put_char(out, '\0');
}

/* Needs the lock. */
static const struct tally_entry *library_of(struct jfrc_value method)
{
    static struct buffer key;
    key.size = 0;
    put_field(&key, module_of(method), "version");
    put_field(&key, module_of(method), "location");
    struct tally_entry *entry = tally_get(&libraries, key.data, key.size);
    if (!pointer_in(entry)) {
        struct debug_info *info = allocated(calloc(1, sizeof *info));
        keep(entry, info);
        if (libdw_load())
            debug_info_find(info, entry->key, entry->key + strlen(entry->key) + 1);
    }
    return entry;
}

const struct source_frame *source_frames_of(struct jfrc_value frame, size_t *count)
{
    struct jfrc_value method = jfrc_value_field(frame, "method");
    int64_t address = jfrc_value_integer(jfrc_value_field(frame, "bytecodeIndex"));
    *count = 0;
    if (address <= 0 || !method_has_build_id(method))
        return NULL;
    size_t length = 0;
    const char *name = jfrc_value_string(jfrc_value_field(method, "name"), &length);
    bool is_nameless = length > 2 && memcmp(name, "0x", 2) == 0;

    pthread_mutex_lock(&lock);
    const struct tally_entry *library = library_of(method);
    const uint64_t key[] = {library->index, (uint64_t)address, is_nameless};
    size_t known_count = places.count;
    struct tally_entry *place = tally_get(&places, key, sizeof key);
    if (places.count > known_count) {
        struct buffer frames = {0};
        look_up(pointer_in(library), (uint64_t)address, is_nameless, &frames);
        keep(place, frames.data);
        place->counts[1] = frames.size / sizeof(struct source_frame);
    }
    pthread_mutex_unlock(&lock);
    *count = place->counts[1];
    return pointer_in(place);
}

/* Of several, the least, so that the order of the threads does not show. */
void source_file_note(const char *name, const char *file)
{
    pthread_mutex_lock(&lock);
    struct tally_entry *entry = tally_get_text(&files, name);
    if (!pointer_in(entry) || strcmp(file, pointer_in(entry)) < 0)
        keep(entry, file);
    pthread_mutex_unlock(&lock);
}

const char *source_file_of(const char *name)
{
    pthread_mutex_lock(&lock);
    const char *file = pointer_in(tally_find(&files, name, strlen(name)));
    pthread_mutex_unlock(&lock);
    return file;
}
