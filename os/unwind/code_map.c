#include "os/unwind/code_map.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <xxhash.h>

#include "os/fork.h"
#include "os/loaded_files.h"
#include "os/macros.h"
#include "os/memory.h"
#include "os/thread.h"

enum {
    MAX_FILES = 4096,
    MAX_TABLE_BYTES = 256 << 20,
    HASHED_ENTRIES = 512,
};

/* Maps share one while its file stays loaded. The tables follow it. */
struct shared_file {
    struct jfrc_code_file file;
    uint64_t hash;
    size_t map_count, bytes;
};

struct jfrc_code_map {
    uint64_t stamp;
    struct jfrc_load_counts counts;
    struct jfrc_code_map *next_retired;
    size_t count;
    struct shared_file *files[]; /* by address */
};

/* Sequentially consistent: whoever is counted after a look at the count finds the newer map. */
static struct jfrc_code_map *_Atomic current;
static _Atomic int holder_count;
static struct jfrc_code_map *retired;

const struct jfrc_code_map *jfrc_code_map_acquire(void)
{
    holder_count++;
    return current;
}

void jfrc_code_map_release(void)
{
    holder_count--;
}

uint64_t jfrc_code_map_stamp(const struct jfrc_code_map *map)
{
    return map ? map->stamp : 0;
}

static struct shared_file *find(const struct jfrc_code_map *map, uintptr_t address)
{
    for (size_t low = 0, high = map ? map->count : 0; low < high;) {
        size_t middle = (low + high) / 2;
        struct shared_file *shared = map->files[middle];
        if (address < shared->file.start)
            high = middle;
        else if (address >= shared->file.end)
            low = middle + 1;
        else
            return shared;
    }
    return NULL;
}

const struct jfrc_code_file *jfrc_code_map_find(const struct jfrc_code_map *map, uintptr_t address)
{
    const struct shared_file *shared = find(map, address);
    return shared ? &shared->file : NULL;
}

uintptr_t jfrc_code_map_function(const struct jfrc_code_map *map, uintptr_t address)
{
    const struct jfrc_code_file *file = jfrc_code_map_find(map, address);
    struct jfrc_cfi_row row;
    return file && jfrc_cfi_find(&file->cfi, address, &row) ? row.function : address;
}

/* How much of the file's readable memory follows the address. */
static size_t room_at(const struct dl_phdr_info *info, uintptr_t address)
{
    for (const ElfW(Phdr) *each = info->dlpi_phdr; each < info->dlpi_phdr + info->dlpi_phnum; each++) {
        uintptr_t offset = address - info->dlpi_addr - each->p_vaddr;
        if (each->p_type == PT_LOAD && each->p_flags & PF_R && offset < each->p_filesz)
            return each->p_filesz - offset;
    }
    return 0;
}

/* The tables where they were loaded, but for the size of the frames. Every linker writes this one form. */
static struct jfrc_cfi find_tables(const struct dl_phdr_info *info, uintptr_t base)
{
    struct head {
        uint8_t form[4];
        int32_t frames;
        uint32_t count;
    };
    const struct head *head = (const struct head *)base;
    size_t room = room_at(info, base);
    if (room < sizeof *head || base % 4 || memcmp(head->form, "\x01\x1b\x03\x3b", 4) != 0 ||
        head->count > (room - sizeof *head) / sizeof(struct jfrc_cfi_entry))
        return (struct jfrc_cfi){0};
    int64_t frames_offset = (int64_t)offsetof(struct head, frames) + head->frames;
    return (struct jfrc_cfi){base,        (const struct jfrc_cfi_entry *)(head + 1),
                             head->count, (const uint8_t *)(base + (uintptr_t)frames_offset),
                             0,           frames_offset};
}

/* Nothing that is loaded has the section's size, so it is taken to end with the last description. */
static size_t measure_frames(const struct dl_phdr_info *info, const struct jfrc_cfi *cfi)
{
    int64_t last = 0;
    for (size_t i = 0; i < cfi->entry_count; i++) {
        int64_t offset = cfi->entries[i].description - cfi->frames_offset;
        last = offset > last ? offset : last;
    }
    size_t room = room_at(info, (uintptr_t)cfi->frames), bytes = (size_t)last + sizeof(uint32_t);
    uint32_t length = 0;
    if (bytes <= room)
        memcpy(&length, cfi->frames + last, sizeof length);
    return bytes + length <= room && bytes + length <= MAX_TABLE_BYTES ? bytes + length : 0;
}

static struct shared_file *copy_of(const struct dl_phdr_info *info, struct jfrc_code_file file, uint64_t hash)
{
    file.cfi.frames_bytes = file.cfi.frames ? measure_frames(info, &file.cfi) : 0;
    file.cfi.entry_count = file.cfi.frames_bytes ? file.cfi.entry_count : 0;
    size_t entry_bytes = file.cfi.entry_count * sizeof *file.cfi.entries;
    size_t bytes = sizeof(struct shared_file) + entry_bytes + file.cfi.frames_bytes;
    struct shared_file *shared = jfrc_map_zeros(bytes);
    if (shared && entry_bytes) {
        file.cfi.entries = memcpy(shared + 1, file.cfi.entries, entry_bytes);
        file.cfi.frames = memcpy((char *)(shared + 1) + entry_bytes, file.cfi.frames, file.cfi.frames_bytes);
    }
    if (shared)
        *shared = (struct shared_file){file, hash, 0, bytes};
    return shared;
}

/* The type and the owner of Go's build id. */
static bool has_go_note(const struct dl_phdr_info *info, uintptr_t notes, size_t bytes)
{
    static const char head[] = {4, 0, 0, 0, 'G', 'o', 0, 0};
    return bytes <= room_at(info, notes) && memmem((const void *)notes, bytes, head, sizeof head);
}

/* The linker unloads nothing meanwhile. */
static int add_file(struct dl_phdr_info *info, size_t size JFRC_UNUSED, void *context)
{
    struct jfrc_code_map *map = context;
    map->counts = (struct jfrc_load_counts){info->dlpi_adds, info->dlpi_subs};
    struct jfrc_code_file file = {0};
    for (const ElfW(Phdr) *each = info->dlpi_phdr; each < info->dlpi_phdr + info->dlpi_phnum; each++) {
        uintptr_t start = info->dlpi_addr + each->p_vaddr;
        if (each->p_type == PT_GNU_EH_FRAME)
            file.cfi = find_tables(info, start);
        file.has_go |= each->p_type == PT_NOTE && has_go_note(info, start, each->p_filesz);
        if (each->p_type == PT_LOAD && each->p_flags & PF_X) {
            file.start = file.end ? file.start : start;
            file.end = start + each->p_memsz;
        }
    }
    size_t hashed = file.cfi.entry_count < HASHED_ENTRIES ? file.cfi.entry_count : HASHED_ENTRIES;
    uint64_t hash = hashed ? XXH3_64bits(file.cfi.entries, hashed * sizeof *file.cfi.entries) : 0;
    struct shared_file *shared = find(current, file.start);
    if (!shared || shared->file.start != file.start || shared->file.end != file.end || shared->hash != hash)
        shared = file.end ? copy_of(info, file, hash) : NULL;
    if (shared) {
        shared->map_count++;
        map->files[map->count++] = shared;
    }
    return map->count == MAX_FILES;
}

static int by_start(const void *a, const void *b)
{
    uintptr_t first = (*(struct shared_file *const *)a)->file.start;
    uintptr_t second = (*(struct shared_file *const *)b)->file.start;
    return (first > second) - (first < second);
}

static void free_retired(void)
{
    while (retired && holder_count == 0) {
        struct jfrc_code_map *map = retired;
        retired = map->next_retired;
        for (size_t i = 0; i < map->count; i++) {
            if (--map->files[i]->map_count == 0)
                munmap(map->files[i], map->files[i]->bytes);
        }
        free(map);
    }
}

static void replace(struct jfrc_code_map *map)
{
    struct jfrc_code_map *old = atomic_exchange(&current, map);
    if (old) {
        old->next_retired = retired;
        retired = old;
    }
    free_retired();
}

void jfrc_code_map_refresh(uint64_t stamp)
{
    free_retired();
    struct jfrc_load_counts counts = jfrc_load_counts();
    struct jfrc_code_map *map = current;
    if (map && map->stamp == stamp && map->counts.loaded == counts.loaded &&
        map->counts.unloaded == counts.unloaded)
        return;
    if (!(map = malloc(sizeof *map + MAX_FILES * sizeof(void *))))
        return;
    *map = (struct jfrc_code_map){.stamp = stamp};
    jfrc_visit_loaded_files(add_file, map);
    qsort((void *)map->files, map->count, sizeof(void *), by_start);
    replace(map);
}

void jfrc_code_map_clear(void)
{
    replace(NULL);
}

/* The map may have been in the middle of a refresh, which at worst leaves a count too high. */
JFRC_AFTER_FORK(2)
{
    jfrc_keep_reachable(retired);
    holder_count = 0;
    retired = NULL;
}
