#include "jni/hotspot/heap.h"

#include <pthread.h>

#include "jni/hotspot/collectors.h"
#include "jni/hotspot/flags.h"
#include "jni/hotspot/vm_structs.h"
#include "os/macros.h"

/* Words in the VM, which never move, to add and to take away. */
struct sum {
    size_t count;
    bool is_broken;
    struct {
        const char *plus, *minus;
    } terms[4];
};

static pthread_once_t once = PTHREAD_ONCE_INIT;
static struct sum used, committed, reserved, start;

/* The address of a field. NULL if there is none, or no `object`. */
static const char *member(const char *object, const char *type, const char *name)
{
    struct jfrc_vm_field field = jfrc_vm_field_find(type, name);
    return field.address ? field.address : object && field.offset >= 0 ? object + field.offset : NULL;
}

static const char *target(const char *object, const char *type, const char *name)
{
    const char *field = member(object, type, name);
    return field ? jfrc_vm_pointer(field, 0) : NULL;
}

static void add(struct sum *sum, const char *word)
{
    sum->is_broken |= !word;
    sum->terms[sum->count++].plus = word;
}

static void add_range(struct sum *sum, const char *object, const char *types, const char *low,
                      const char *high)
{
    sum->terms[sum->count].minus = member(object, types, low);
    sum->is_broken |= !sum->terms[sum->count].minus;
    add(sum, member(object, types, high));
}

static const char *const young_spaces[] = {"_eden_space", "_from_space", "_to_space"};

static void find_serial(const char *heap)
{
    const char *young = target(heap, "GenCollectedHeap|SerialHeap", "_young_gen");
    const char *old = target(heap, "GenCollectedHeap|SerialHeap", "_old_gen");
    if (!young) { /* JDK 8 has an array of the two */
        const char *both = member(heap, "GenCollectedHeap", "_gens");
        young = both ? jfrc_vm_pointer(both, 0) : NULL;
        old = both ? jfrc_vm_pointer(both, sizeof both) : NULL;
    }
    const char *space = "Space|ContiguousSpace";
    for (size_t i = 0; i < JFRC_COUNT(young_spaces); i++)
        add_range(&used, target(young, "DefNewGeneration", young_spaces[i]), space, "_bottom", "_top");
    add_range(&used, target(old, "TenuredGeneration|OneContigSpaceCardGeneration", "_the_space"), space,
              "_bottom", "_top");
    add_range(&committed, member(young, "Generation", "_virtual_space"), "VirtualSpace", "_low", "_high");
    add_range(&committed, member(old, "Generation", "_virtual_space"), "VirtualSpace", "_low", "_high");
}

static void find_parallel(const char *heap)
{
    const char *young = target(heap, "ParallelScavengeHeap", "_young_gen");
    const char *old = target(heap, "ParallelScavengeHeap", "_old_gen");
    const char *space = "ImmutableSpace|MutableSpace";
    for (size_t i = 0; i < JFRC_COUNT(young_spaces); i++)
        add_range(&used, target(young, "PSYoungGen", young_spaces[i]), space, "_bottom", "_top");
    add_range(&used, target(old, "PSOldGen", "_object_space"), space, "_bottom", "_top");
    const char *memories[] = {target(young, "PSYoungGen", "_virtual_space"),
                              target(old, "PSOldGen", "_virtual_space")};
    for (size_t i = 0; i < JFRC_COUNT(memories); i++)
        add_range(&committed, memories[i], "PSVirtualSpace", "_committed_low_addr", "_committed_high_addr");
}

static const char *either(const char *first, const char *second)
{
    return first ? first : second;
}

static void find_g1(const char *heap)
{
    static const char *const names[][2] = {{"_eden_space_committed", "_eden_committed"},
                                           {"_survivor_space_committed", "_survivor_committed"},
                                           {"_old_gen_committed", "_old_committed"}};
    const char *sizes = either(target(heap, "G1CollectedHeap", "_monitoring_support"),
                               target(heap, "G1CollectedHeap", "_g1mm"));
    add(&used,
        either(member(heap, "G1CollectedHeap", "_summary_bytes_used"),
               member(target(heap, "G1CollectedHeap", "_allocator"), "G1Allocator", "_summary_bytes_used")));
    for (size_t i = 0; i < JFRC_COUNT(names); i++)
        add(&committed, either(member(sizes, "G1MonitoringSupport", names[i][0]),
                               member(sizes, "G1MonitoringSupport", names[i][1])));
}

static void find_z(const char *heap)
{
    /* Where there are two kinds of ZGC, the classes of the older begin with X. */
    bool is_x = jfrc_vm_type_bytes("XHeap") && !jfrc_vm_flag_is_on("ZGenerational");
    const char *type = is_x ? "XPageAllocator" : "ZPageAllocator";
    const char *pages = member(member(heap, is_x ? "XCollectedHeap" : "ZCollectedHeap", "_heap"),
                               is_x ? "XHeap" : "ZHeap", "_page_allocator");
    const char *partition = target(member(pages, type, "_partitions"), "ZPerNUMAZPartition", "_addr");
    if (partition) {
        pages = jfrc_vm_flag_is_on("UseNUMA") ? NULL : partition; /* there is one for each node */
        type = "ZPartition";
    }
    add(&used, member(pages, type, "_used"));
    add(&committed, either(member(pages, type, "_capacity"),
                           member(member(pages, type, "_physical"), "ZPhysicalMemoryManager", "_capacity")));
}

static void find_shenandoah(const char *heap)
{
    add(&used, either(member(heap, "ShenandoahHeap", "_used"),
                      member(target(heap, "ShenandoahHeap", "_global_generation"), "ShenandoahGeneration",
                             "_used")));
    add(&committed, member(heap, "ShenandoahHeap", "_committed"));
}

static void find_all(void)
{
    static void (*const finders[JFRC_HEAP_KINDS])(const char *heap) = {[JFRC_HEAP_G1] = find_g1,
                                                                       [JFRC_HEAP_SERIAL] = find_serial,
                                                                       [JFRC_HEAP_PARALLEL] = find_parallel,
                                                                       [JFRC_HEAP_Z] = find_z,
                                                                       [JFRC_HEAP_SHENANDOAH] =
                                                                           find_shenandoah};
    const struct jfrc_collector *collector = jfrc_collector_find();
    const char *heap = target(NULL, "Universe", "_collectedHeap");
    add(&start, member(member(heap, "CollectedHeap", "_reserved"), "MemRegion", "_start"));
    add(&reserved, jfrc_vm_flag_find("MaxHeapSize").value);
    if (collector && finders[collector->heap])
        finders[collector->heap](heap);
}

static int64_t value_of(const struct sum *sum)
{
    if (sum->count == 0 || sum->is_broken)
        return JFRC_UNKNOWN;
    uint64_t value = 0;
    for (size_t i = 0; i < sum->count; i++)
        value += jfrc_vm_u64(sum->terms[i].plus, 0) -
                 (sum->terms[i].minus ? jfrc_vm_u64(sum->terms[i].minus, 0) : 0);
    return (int64_t)value;
}

struct jfrc_heap_size jfrc_heap_size(void)
{
    pthread_once(&once, find_all);
    return (struct jfrc_heap_size){start.is_broken ? 0 : value_of(&start), value_of(&used),
                                   value_of(&committed), value_of(&reserved)};
}

const char *jfrc_heap_compression_mode(int64_t alignment_bytes)
{
    static const char *const fields[][2] = {{"_narrow_oop._base", "_narrow_oop._shift"}, {"_base", "_shift"}};
    for (size_t i = 0; i < JFRC_COUNT(fields); i++) {
        const void *base = jfrc_vm_field_find("CompressedOops|Universe", fields[i][0]).address;
        const void *shift = jfrc_vm_field_find("CompressedOops|Universe", fields[i][1]).address;
        if (!base || !shift || alignment_bytes <= 0)
            continue;
        if (jfrc_vm_u64(base, 0) == 0)
            return jfrc_vm_int(shift, 0) == 0 ? "32-bit" : "Zero based";
        uint64_t reach_bytes = (uint64_t)alignment_bytes << 32;
        return jfrc_vm_u64(base, 0) % reach_bytes == 0 ? "Non-zero disjoint base" : "Non-zero based";
    }
    return NULL;
}
