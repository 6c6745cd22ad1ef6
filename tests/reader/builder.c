#include "tests/reader/builder.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char letters[] = "ZBCSIJFDT"; /* in the order of their ids */
static const char built_in_types[] =
    "10 boolean struct\n11 byte struct\n12 char struct\n13 short struct\n14 int struct\n15 long struct\n"
    "16 float struct\n17 double struct\n18 java.lang.String struct\n"
    "5 jdk.jfr.Timestamp struct value:T\n6 jdk.jfr.Timespan struct value:T\n7 jdk.jfr.Unsigned struct\n";

/* Strings are not shared: each use gets an index of its own. */
struct descriptor {
    struct jfrc_bytes strings;
    struct jfrc_bytes tree;
    size_t string_count;
};

static void put_string(struct descriptor *descriptor, const char *text)
{
    jfrc_bytes_put_utf8(&descriptor->strings, text, strlen(text));
    jfrc_bytes_put_varint(&descriptor->tree, descriptor->string_count++);
}

/* `attributes` holds `count` names and values in turn. Those whose value is NULL are left out. */
static void put_element(struct descriptor *descriptor, const char *name, const char *const *attributes,
                        size_t count, size_t child_count)
{
    put_string(descriptor, name);
    size_t present = 0;
    for (size_t i = 0; i < count; i++)
        present += attributes[2 * i + 1] != NULL;
    jfrc_bytes_put_varint(&descriptor->tree, present);
    for (size_t i = 0; i < count; i++) {
        if (attributes[2 * i + 1]) {
            put_string(descriptor, attributes[2 * i]);
            put_string(descriptor, attributes[2 * i + 1]);
        }
    }
    jfrc_bytes_put_varint(&descriptor->tree, child_count);
}

static size_t count_of(const char *text, char wanted)
{
    size_t count = 0;
    for (; text && *text; text++)
        count += *text == wanted;
    return count;
}

static void put_field(struct descriptor *descriptor, char *spec)
{
    const char *name = strsep(&spec, ":");
    const char *type = strsep(&spec, "@");
    const char *annotation = strsep(&spec, "=");
    const char *letter = strchr(letters, type[0]);
    char id[24];
    snprintf(id, sizeof id, "%llu", letter ? 10ULL + (size_t)(letter - letters) : strtoull(type, NULL, 10));
    const char *attributes[] = {"name",         name,
                                "class",        id,
                                "constantPool", strchr(type, '*') ? "true" : NULL,
                                "dimension",    strchr(type, '[') ? "1" : NULL};
    put_element(descriptor, "field", attributes, 4, annotation != NULL);
    if (annotation) {
        const char *class_id = !strcmp(annotation, "Timestamp")  ? "5"
                               : !strcmp(annotation, "Timespan") ? "6"
                                                                 : "7";
        put_element(descriptor, "annotation", (const char *[]){"class", class_id, "value", spec}, 2, 0);
    }
}

static void put_type(struct descriptor *descriptor, char *line)
{
    const char *id = strsep(&line, " ");
    const char *name = strsep(&line, " ");
    const char *sort = strsep(&line, " ");
    const char *attributes[] = {"id",         id,
                                "name",       name,
                                "superType",  !strcmp(sort, "event") ? "jdk.jfr.Event" : NULL,
                                "simpleType", !strcmp(sort, "simple") ? "true" : NULL};
    put_element(descriptor, "class", attributes, 4, count_of(line, ':'));
    while (line)
        put_field(descriptor, strsep(&line, " "));
}

void build_descriptor(struct jfrc_bytes *out, const char *types)
{
    char *text;
    if (asprintf(&text, "%s%s", built_in_types, types) < 0)
        abort();
    struct descriptor descriptor = {0};
    put_element(&descriptor, "root", NULL, 0, 2);
    put_element(&descriptor, "region", (const char *[]){"gmtOffset", "-18000000", "dst", "3600000"}, 2, 0);
    put_element(&descriptor, "metadata", NULL, 0, count_of(text, '\n') + 1);
    for (char *rest = text; rest;)
        put_type(&descriptor, strsep(&rest, "\n"));
    jfrc_bytes_put_varint(out, descriptor.string_count);
    jfrc_bytes_put(out, descriptor.strings.data, descriptor.strings.size);
    jfrc_bytes_put(out, descriptor.tree.data, descriptor.tree.size);
    jfrc_bytes_free(&descriptor.strings);
    jfrc_bytes_free(&descriptor.tree);
    free(text);
}

void begin_chunk(struct builder *builder)
{
    builder->chunk_start = builder->bytes.size;
    jfrc_bytes_extend(&builder->bytes, JFRC_HEADER_BYTES);
    builder->header = (struct jfrc_header){
        .major = 2,
        .minor = 1,
        .start_ns = 1000000000000000000,
        .duration_ns = 1000000,
        .start_ticks = 1000,
        .ticks_per_second = 2000000000,
        .flags = JFRC_CHUNK_FLAG_VARINTS,
    };
}

static size_t offset_in_chunk(const struct builder *builder)
{
    return builder->bytes.size - builder->chunk_start;
}

void end_chunk(struct builder *builder)
{
    if (!builder->header.size_bytes)
        builder->header.size_bytes = offset_in_chunk(builder);
    jfrc_header_encode(&builder->header, builder->bytes.data + builder->chunk_start);
}

void add_values(struct builder *builder, const char *layout, ...)
{
    va_list arguments;
    va_start(arguments, layout);
    for (; *layout; layout++) {
        if (*layout == 's') {
            const char *text = va_arg(arguments, const char *);
            jfrc_bytes_put_utf8(&builder->body, text, text ? strlen(text) : 0);
        } else if (*layout == 'd') {
            uint64_t bits;
            memcpy(&bits, &(double){va_arg(arguments, double)}, sizeof bits);
            jfrc_bytes_put_big_endian(&builder->body, bits, sizeof bits);
        } else if (*layout == 'b') {
            jfrc_bytes_put_byte(&builder->body, (uint8_t)va_arg(arguments, int));
        } else {
            jfrc_bytes_put_varint(&builder->body,
                                  *layout == 'v' ? va_arg(arguments, uint64_t) : va_arg(arguments, unsigned));
        }
    }
    va_end(arguments);
}

static void add_record(struct builder *builder, const uint64_t *head, size_t head_count)
{
    size_t start = builder->bytes.size;
    jfrc_bytes_extend(&builder->bytes, JFRC_PADDED_BYTES);
    for (size_t i = 0; i < head_count; i++)
        jfrc_bytes_put_varint(&builder->bytes, head[i]);
    jfrc_bytes_put(&builder->bytes, builder->body.data, builder->body.size);
    jfrc_padded_put(builder->bytes.data + start, builder->bytes.size - start);
    jfrc_bytes_clear(&builder->body);
}

void add_event(struct builder *builder, uint64_t type_id)
{
    add_record(builder, &type_id, 1);
}

void add_checkpoint(struct builder *builder, int pool_count)
{
    uint64_t previous = builder->header.checkpoint_offset;
    builder->header.checkpoint_offset = offset_in_chunk(builder);
    uint64_t delta = previous ? previous - builder->header.checkpoint_offset : 0;
    add_record(builder, (uint64_t[]){JFRC_TYPE_CHECKPOINT, 0, 0, delta, 0, (uint64_t)pool_count}, 6);
}

void add_metadata(struct builder *builder, const char *types)
{
    builder->header.metadata_offset = offset_in_chunk(builder);
    build_descriptor(&builder->body, types);
    add_record(builder, (uint64_t[]){JFRC_TYPE_METADATA, 0, 0, builder->header.metadata_offset}, 4);
}

void add_sample_chunk(struct builder *builder)
{
    begin_chunk(builder);
    add_metadata(
        builder,
        "20 java.lang.Thread struct javaName:T javaThreadId:J group:21*\n"
        "21 jdk.types.ThreadGroup struct parent:21* name:T\n"
        "22 jdk.types.Symbol simple string:T\n"
        "23 java.lang.Class struct name:22*\n"
        "24 jdk.types.Method struct type:23* name:22* descriptor:22*\n"
        "25 jdk.types.StackFrame struct method:24* lineNumber:I\n"
        "26 jdk.types.StackTrace struct truncated:Z frames:25[\n"
        "27 jdk.types.OldObject struct type:23* referrer:28*\n"
        "28 jdk.types.Reference struct object:27* skip:I\n"
        "100 jdk.ExecutionSample event startTime:J@Timestamp=TICKS eventThread:20* stackTrace:26*\n"
        "101 test.Values event startTime:J@Timestamp=TICKS duration:J@Timespan=TICKS flag:Z tiny:B@Unsigned "
        "letter:C small:S narrow:F wide:D text:T texts:T[ object:27*");
    add_values(builder, "iiisii", 20, 1, 1, "main", 1, 1);
    add_values(builder, "iiiisiis", 21, 2, 1, 2, "inner", 2, 1, "outer");
    add_values(builder, "iiisisis", 22, 3, 1, "a/B$$Lambda$1+0x01", 2, "run", 3, "([ILa/B;)V");
    add_values(builder, "iiiiiiiiii", 23, 1, 1, 1, 24, 1, 1, 1, 2, 3);
    add_values(builder, "iiibiiiii", 26, 1, 1, 0, 2, 1, 10, 1, 20);
    add_values(builder, "iiiiiiiiii", 27, 1, 1, 1, 1, 28, 1, 1, 0, 2);
    add_values(builder, "iiis", STRING_ID, 1, 1, "pooled");
    add_checkpoint(builder, 9);
    for (int i = 0; i < 6; i++) {
        add_values(builder, "iii", 2000 - i, 1, 1);
        add_event(builder, 100);
        add_values(builder, "iibbiibbbbd", 1000 + i, 50, 1, 200, 0x4e16, 7, 0x3f, 0xc0, 0, 0, i / 3.0);
        add_values(builder, "biisbiiibibi", JFRC_STRING_POOLED, 1, 3, "\xc3\xa9", JFRC_STRING_UTF16, 2,
                   0xd83d, 0xde00, JFRC_STRING_LATIN1, 1, 0xe9, 1);
        add_event(builder, 101);
    }
    end_chunk(builder);
}

void builder_free(struct builder *builder)
{
    jfrc_bytes_free(&builder->bytes);
    jfrc_bytes_free(&builder->body);
}
