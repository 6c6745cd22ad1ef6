#include "jfr/recorder/metadata.h"

#include <string.h>

#include "os/log.h"

/* Three strings, then the element root with the two children that readers insist on. */
static const uint8_t empty_descriptor[] = "\3"
                                          "\3\4root"
                                          "\3\10metadata"
                                          "\3\6region"
                                          "\0\0\2"
                                          "\1\0\0"
                                          "\2\0\0";

bool jfrc_metadata_offer(struct jfrc_metadata *metadata, const uint8_t *descriptor, size_t size,
                         bool pools_strings)
{
    struct jfrc_metadata_record *record = jfrc_region_acquire(metadata->region, sizeof *record + size);
    if (!record)
        return false;
    record->serial = atomic_fetch_add(&metadata->last_serial, 1) + 1;
    record->pools_strings = pools_strings;
    record->descriptor_bytes = size;
    memcpy(record->descriptor, descriptor, size);
    jfrc_block_publish(record, JFRC_BLOCK_METADATA);
    jfrc_region_release(metadata->region, atomic_exchange(&metadata->offered, record));
    return true;
}

static bool repeats(const struct jfrc_metadata_record *a, const struct jfrc_metadata_record *b)
{
    return b && a->descriptor_bytes == b->descriptor_bytes &&
           memcmp(a->descriptor, b->descriptor, a->descriptor_bytes) == 0;
}

bool jfrc_metadata_adopt(struct jfrc_metadata *metadata)
{
    struct jfrc_metadata_record *record = atomic_exchange(&metadata->offered, NULL);
    if (!record)
        return false;
    bool changed = !repeats(record, metadata->record);
    jfrc_region_release(metadata->region, metadata->record);
    metadata->record = record;
    if (!changed)
        return false;

    struct jfrc_schema *schema;
    enum jfrc_status status = jfrc_schema_parse(record->descriptor, record->descriptor_bytes, &schema);
    if (status == JFRC_OK) {
        jfrc_schema_destroy(metadata->schema);
        metadata->schema = schema;
    } else {
        jfrc_log(JFRC_LOG_ERROR,
                 "cannot read the metadata (%s): events of new types will lack their constants",
                 jfrc_status_text(status));
    }
    return true;
}

const uint8_t *jfrc_metadata_descriptor(const struct jfrc_metadata *metadata, size_t *size)
{
    *size = metadata->record ? metadata->record->descriptor_bytes : sizeof empty_descriptor - 1;
    return metadata->record ? metadata->record->descriptor : empty_descriptor;
}

const struct jfrc_type *jfrc_metadata_type(const struct jfrc_metadata *metadata, const char *name)
{
    return metadata->schema ? jfrc_schema_find_name(metadata->schema, name) : NULL;
}

void jfrc_metadata_free(struct jfrc_metadata *metadata)
{
    jfrc_region_release(metadata->region, atomic_exchange(&metadata->offered, NULL));
    jfrc_region_release(metadata->region, metadata->record);
    jfrc_schema_destroy(metadata->schema);
}
