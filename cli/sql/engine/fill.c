#include "sql/engine/fill.h"

#include <stdlib.h>

#include "support/java_names.h"
#include "support/message.h"

enum {
    MEMO_SLOTS = 4096,
    /* What a batch's lists and strings may weigh, in bytes, before it ends, and what no event may reach. */
    FULL_WEIGHT = 8 << 20,
    MAX_WEIGHT = 1 << 30,
    ELEMENT_WEIGHT = 48,
};

/* Where in the vector a constant has been written already. Copying that row is far cheaper than decoding. */
struct memo {
    uint32_t batch;
    uint32_t constant;
    size_t row;
};

struct writer {
    const struct column *column;
    struct writer *members;
    struct duck_vector *vector;
    char *data;
    uint64_t *validity; /* NULL while all rows are valid */
    size_t width;
    size_t element_count; /* of a list */
    size_t element_capacity;
    const struct jfrc_field *accepted; /* the last field that was found to belong in the column */
    struct memo *memos;
};

struct filler {
    struct writer *writers;
    size_t count;
    const struct part *part;
    struct jfrc_chunk *chunk;
    const struct jfrc_type *last_type;
    uint32_t batch;
    size_t row;
    size_t weight;
    struct buffer text;
};

static const struct {
    enum duck_type_id type;
    size_t width;
} storage[] = {
    [SHAPE_BOOLEAN] = {DUCK_BOOLEAN, 1},
    [SHAPE_INTEGER] = {DUCK_BIGINT, 8},
    [SHAPE_BYTES] = {DUCK_BIGINT, 8},
    [SHAPE_UNSIGNED] = {DUCK_UBIGINT, 8},
    [SHAPE_WIDE] = {DUCK_DECIMAL, sizeof(struct duck_huge)},
    [SHAPE_FLOAT] = {DUCK_FLOAT, 4},
    [SHAPE_DOUBLE] = {DUCK_DOUBLE, 8},
    [SHAPE_TEXT] = {DUCK_VARCHAR, sizeof(union duck_string)},
    [SHAPE_INSTANT] = {DUCK_TIMESTAMP_NS, 8},
    [SHAPE_INSTANT_MICROS] = {DUCK_TIMESTAMP_TZ, 8},
    [SHAPE_SPAN] = {DUCK_INTERVAL, sizeof(struct duck_interval)},
    [SHAPE_NANOS] = {DUCK_BIGINT, 8},
    [SHAPE_STRUCT] = {DUCK_STRUCT, 0},
    [SHAPE_LIST] = {DUCK_LIST, sizeof(struct duck_list)},
    [SHAPE_STACK] = {DUCK_LIST, sizeof(struct duck_list)},
};

struct duck_type *type_of_column(const struct column *column)
{
    if (column->shape == SHAPE_WIDE)
        return duckdb.create_decimal_type(20, 0);
    if (column->shape < SHAPE_STRUCT)
        return duckdb.create_logical_type(storage[column->shape].type);
    struct duck_type **types = allocated(calloc(column->member_count, sizeof(void *)));
    const char **names = allocated(calloc(column->member_count, sizeof *names));
    for (size_t i = 0; i < column->member_count; i++) {
        types[i] = type_of_column(&column->members[i]);
        names[i] = column->members[i].name;
    }
    struct duck_type *type = column->shape == SHAPE_STRUCT
                                 ? duckdb.create_struct_type(types, names, column->member_count)
                                 : duckdb.create_list_type(types[0]);
    for (size_t i = 0; i < column->member_count; i++)
        duckdb.destroy_logical_type(&types[i]);
    free(types);
    free(names);
    return type;
}

static void create_writer(struct writer *writer, const struct column *column)
{
    writer->column = column;
    writer->width = storage[column->shape].width;
    writer->members = allocated(calloc(column->member_count + 1, sizeof *writer));
    for (size_t i = 0; i < column->member_count; i++)
        create_writer(&writer->members[i], &column->members[i]);
}

static void free_writers(struct writer *writers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (writers[i].column)
            free_writers(writers[i].members, writers[i].column->member_count);
        free(writers[i].memos);
    }
    free(writers);
}

struct filler *filler_create(const struct column *const *columns, size_t count)
{
    struct filler *filler = allocated(calloc(1, sizeof *filler));
    filler->writers = allocated(calloc(count + 1, sizeof *filler->writers));
    filler->count = count;
    for (size_t i = 0; i < count; i++) {
        if (columns[i])
            create_writer(&filler->writers[i], columns[i]);
    }
    return filler;
}

void filler_destroy(struct filler *filler)
{
    free_writers(filler->writers, filler->count);
    buffer_free(&filler->text);
    free(filler);
}

static bool is_list(const struct writer *writer)
{
    return writer->column->shape > SHAPE_STRUCT;
}

/* For each batch, and again when a list has grown, which moves all that is inside it. */
static void bind(struct writer *writer, struct duck_vector *vector, bool is_new_batch)
{
    writer->vector = vector;
    writer->data = writer->width ? duckdb.vector_get_data(vector) : NULL;
    writer->validity = duckdb.vector_get_validity(vector);
    if (is_new_batch) {
        writer->element_count = writer->element_capacity = 0;
        writer->accepted = NULL;
    }
    for (size_t i = 0; i < writer->column->member_count; i++)
        bind(&writer->members[i],
             is_list(writer) ? duckdb.list_vector_get_child(vector)
                             : duckdb.struct_vector_get_child(vector, i),
             is_new_batch);
}

void filler_begin(struct filler *filler, struct duck_batch *batch, const struct part *part,
                  struct jfrc_chunk *chunk)
{
    filler->part = part;
    filler->chunk = chunk;
    filler->batch++;
    filler->row = filler->weight = 0;
    for (size_t i = 0; i < filler->count; i++) {
        if (filler->writers[i].column)
            bind(&filler->writers[i], duckdb.data_chunk_get_vector(batch, i), true);
    }
}

static void put_null(struct writer *writer, size_t row)
{
    if (!writer->validity) {
        duckdb.vector_ensure_validity_writable(writer->vector);
        writer->validity = duckdb.vector_get_validity(writer->vector);
    }
    writer->validity[row / 64] &= ~(UINT64_C(1) << row % 64);
    if (writer->width)
        memset(writer->data + row * writer->width, 0, writer->width);
    for (size_t i = 0; !writer->width && i < writer->column->member_count; i++)
        put_null(&writer->members[i], row);
}

static void copy_row(struct writer *writer, size_t from, size_t to)
{
    if (writer->validity && !(writer->validity[from / 64] >> from % 64 & 1))
        put_null(writer, to);
    else if (writer->width == 16) /* a size that is known here needs no call */
        memcpy(writer->data + to * 16, writer->data + from * 16, 16);
    else if (writer->width)
        memcpy(writer->data + to * writer->width, writer->data + from * writer->width, writer->width);
    else
        for (size_t i = 0; i < writer->column->member_count; i++)
            copy_row(&writer->members[i], from, to);
}

void assign_text(struct duck_vector *vector, size_t row, const char *text, size_t length)
{
    if (!memchr(text, 0xed, length)) {
        duckdb.vector_assign_string_element_len(vector, row, text, length);
        return;
    }
    unsigned char *copy = memcpy(allocated(malloc(length)), text, length);
    for (size_t i = 0; i + 2 < length; i++) {
        if (copy[i] == 0xed && copy[i + 1] >= 0xa0)
            memcpy(copy + i, (unsigned char[]){0xef, 0xbf, 0xbd}, 3);
    }
    duckdb.vector_assign_string_element_len(vector, row, (const char *)copy, length);
    free(copy);
}

static void add_weight(struct filler *filler, size_t weight)
{
    if ((filler->weight += weight) > MAX_WEIGHT)
        die("%s: an event takes more than 1 GiB once its constants are written out", filler->part->file);
}

static void put_utf8_of_char(struct buffer *out, unsigned unit)
{
    if (unit >= 0x800)
        put_char(out, (char)(0xe0 | unit >> 12));
    if (unit >= 0x80)
        put_char(out, (char)(unit >= 0x800 ? 0x80 | (unit >> 6 & 0x3f) : 0xc0 | unit >> 6));
    put_char(out, (char)(unit >= 0x80 ? 0x80 | (unit & 0x3f) : unit));
}

static void put_text(struct filler *filler, struct writer *writer, size_t row, const struct jfrc_value *value)
{
    size_t length;
    const char *text = jfrc_value_string(*value, &length);
    if (!text) {
        filler->text.size = 0;
        if (value->kind == JFRC_KIND_CHAR)
            put_utf8_of_char(&filler->text, (unsigned)jfrc_value_integer(*value));
        else if (strcmp(jfrc_type_name(value->type), "java.lang.Class") == 0)
            put_class_name(&filler->text, *value, 0);
        else
            put_method_name(&filler->text, *value, METHOD_PARAMETERS);
        text = buffer_text(&filler->text);
        length = filler->text.size;
    }
    add_weight(filler, length);
    assign_text(writer->vector, row, text, length);
}

/* A span that is too long for its column is "forever", and so the greatest. Such an instant is missing. */
static void put_time(struct writer *writer, size_t row, const struct jfrc_value *value)
{
    struct jfrc_time time = jfrc_value_time(*value);
    enum shape shape = writer->column->shape;
    int32_t step_ns = shape == SHAPE_SPAN || shape == SHAPE_INSTANT_MICROS ? 1000 : 1;
    int64_t amount;
    bool fits = !__builtin_mul_overflow(time.seconds, 1000000000 / step_ns, &amount) &&
                !__builtin_add_overflow(amount, time.nanos / step_ns, &amount);
    if (!fits && (time.seconds < 0 || writer->column->stored == SHAPE_INSTANT))
        put_null(writer, row);
    else if (shape == SHAPE_SPAN)
        ((struct duck_interval *)(void *)writer->data)[row] =
            (struct duck_interval){.micros = fits ? amount : INT64_MAX};
    else
        ((int64_t *)(void *)writer->data)[row] = fits ? amount : INT64_MAX;
}

static void put_value(struct filler *filler, struct writer *writer, size_t row,
                      const struct jfrc_value *value);

static void put_field(struct filler *filler, struct writer *writer, size_t row,
                      const struct jfrc_value *owner)
{
    struct jfrc_value value = jfrc_value_field(*owner, writer->column->field);
    if (value.kind && value.field != writer->accepted && column_accepts(writer->column, value.field, false))
        writer->accepted = value.field;
    if (value.kind && value.field == writer->accepted)
        put_value(filler, writer, row, &value);
    else
        put_null(writer, row);
}

static void put_struct(struct filler *filler, struct writer *writer, size_t row,
                       const struct jfrc_value *value)
{
    for (size_t i = 0; i < writer->column->member_count; i++)
        put_field(filler, &writer->members[i], row, value);
}

static void put_list(struct filler *filler, struct writer *writer, size_t row, struct jfrc_value array)
{
    struct jfrc_members elements = jfrc_value_members(array);
    size_t next = writer->element_count;
    add_weight(filler, elements.left * ELEMENT_WEIGHT);
    ((struct duck_list *)(void *)writer->data)[row] = (struct duck_list){next, elements.left};
    writer->element_count += elements.left;
    if (writer->element_count > writer->element_capacity) {
        writer->element_capacity = 2 * writer->element_count;
        if (duckdb.list_vector_reserve(writer->vector, writer->element_capacity) != 0)
            die("a list of %zu elements does not fit in memory", elements.left);
        bind(writer, writer->vector, false);
    }
    duckdb.list_vector_set_size(writer->vector, writer->element_count);
    for (struct jfrc_value element; jfrc_members_next(&elements, &element); next++) {
        if (element.kind)
            put_value(filler, writer->members, next, &element);
        else
            put_null(writer->members, next);
    }
}

static void put_top_frame(struct filler *filler, struct writer *writer, size_t row,
                          const struct jfrc_value *stack)
{
    struct jfrc_members frames = jfrc_value_members(jfrc_value_field(*stack, "frames"));
    struct jfrc_value frame;
    if (jfrc_members_next(&frames, &frame))
        put_struct(filler, writer, row, &frame);
    else
        put_null(writer, row);
}

static void put_number(struct writer *writer, size_t row, const struct jfrc_value *value)
{
    void *data = writer->data;
    int64_t integer = jfrc_value_integer(*value);
    if (writer->column->shape == SHAPE_WIDE) {
        bool is_negative = integer < 0 && !(jfrc_field_flags(value->field) & JFRC_FIELD_IS_UNSIGNED);
        ((struct duck_huge *)data)[row] = (struct duck_huge){(uint64_t)integer, is_negative ? -1 : 0};
    } else if (writer->column->shape == SHAPE_BYTES && integer == INT64_MIN) {
        put_null(writer, row);
    } else {
        ((int64_t *)data)[row] = integer;
    }
}

static bool truth_of(enum origin origin, const struct jfrc_value *value)
{
    if (origin == FROM_LOADER) /* the bootstrap loader is the one that has no class */
        return !jfrc_value_field(jfrc_value_field(jfrc_value_field(*value, "type"), "classLoader"), "type")
                    .kind;
    return jfrc_value_integer(origin == FROM_TRUNCATED ? jfrc_value_field(*value, "truncated") : *value);
}

static bool recall(const struct filler *filler, struct writer *writer, size_t row, uint32_t constant)
{
    if (!writer->memos)
        writer->memos = allocated(calloc(MEMO_SLOTS, sizeof *writer->memos));
    struct memo *memo = &writer->memos[constant % MEMO_SLOTS];
    if (memo->batch != filler->batch || memo->constant != constant) {
        *memo = (struct memo){filler->batch, constant, row};
        return false;
    }
    copy_row(writer, memo->row, row);
    return true;
}

static void put_value(struct filler *filler, struct writer *writer, size_t row,
                      const struct jfrc_value *value)
{
    if (value->constant && recall(filler, writer, row, value->constant)) {
        if (is_list(writer)) /* whoever takes the batch may copy the elements for each row */
            add_weight(filler, ((struct duck_list *)(void *)writer->data)[row].length * ELEMENT_WEIGHT);
        return;
    }
    switch (writer->column->shape) {
    case SHAPE_BOOLEAN:
        writer->data[row] = (char)truth_of(writer->column->origin, value);
        break;
    case SHAPE_FLOAT:
        ((float *)(void *)writer->data)[row] = (float)jfrc_value_double(*value);
        break;
    case SHAPE_DOUBLE:
        ((double *)(void *)writer->data)[row] = jfrc_value_double(*value);
        break;
    case SHAPE_TEXT:
        put_text(filler, writer, row, value);
        break;
    case SHAPE_INSTANT:
    case SHAPE_INSTANT_MICROS:
    case SHAPE_SPAN:
    case SHAPE_NANOS:
        put_time(writer, row, value);
        break;
    case SHAPE_STRUCT:
        (writer->column->origin == FROM_TOP_FRAME ? put_top_frame : put_struct)(filler, writer, row, value);
        break;
    case SHAPE_LIST:
        put_list(filler, writer, row, *value);
        break;
    case SHAPE_STACK:
        put_list(filler, writer, row, jfrc_value_field(*value, "frames"));
        break;
    default:
        put_number(writer, row, value);
        break;
    }
}

static void put_known_text(struct writer *writer, size_t row, const char *text)
{
    if (text)
        assign_text(writer->vector, row, text, strlen(text));
    else
        put_null(writer, row);
}

static const char *name_of_id(struct jfrc_chunk *chunk, uint64_t id)
{
    const struct jfrc_type *type;
    for (size_t i = 0; (type = jfrc_chunk_type(chunk, i)); i++) {
        if (jfrc_type_id(type) == id)
            return jfrc_type_name(type);
    }
    return NULL;
}

static void put_origin(const struct part *part, struct writer *writer)
{
    enum origin origin = writer->column->origin;
    if (origin == FROM_FILE || origin == FROM_HOST)
        put_known_text(writer, 0, origin == FROM_FILE ? part->file : part->host);
    else if (origin == FROM_PID && !part->pid)
        put_null(writer, 0);
    else
        *(int64_t *)(void *)writer->data = origin == FROM_PID ? part->pid : part->process;
}

bool filler_add(struct filler *filler, struct jfrc_value event)
{
    size_t row = filler->row++;
    for (struct writer *writer = filler->writers; writer < filler->writers + filler->count; writer++) {
        if (!writer->column)
            continue;
        enum origin origin = writer->column->origin;
        if (origin == FROM_TYPE_NAME && row > 0 && event.type == filler->last_type)
            copy_row(writer, row - 1, row);
        else if (origin == FROM_TYPE_NAME)
            put_known_text(writer, row, jfrc_type_name(event.type));
        else if (origin == FROM_TYPE_ID)
            put_known_text(
                writer, row,
                name_of_id(filler->chunk, (uint64_t)jfrc_value_integer(jfrc_value_field(event, "id"))));
        else if (origin < FROM_FILE)
            put_field(filler, writer, row, &event);
        else if (row == 0)
            put_origin(filler->part, writer);
        else
            copy_row(writer, 0, row);
    }
    filler->last_type = event.type;
    return filler->row < DUCK_BATCH_ROWS && filler->weight < FULL_WEIGHT;
}

size_t filler_end(struct filler *filler)
{
    return filler->row;
}
