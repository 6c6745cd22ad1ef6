#include "sql/engine/scan.h"

#include <stdlib.h>
#include <strings.h>

#include "sql/engine/fill.h"
#include "support/message.h"

enum {
    MAX_THREADS = 8, /* each holds a chunk */
};

/* One use of a table in a query, shared by its threads. */
struct scan {
    pthread_mutex_t lock;
    struct cursor cursor;
    const struct event_table *table;
};

/* One thread's share of a scan. */
struct worker {
    struct dataset *dataset;
    struct filler *filler;
    struct part *part;
    struct jfrc_chunk *chunk;
    struct selection *everything; /* in place of the dataset's selection, or NULL */
    struct selected *events;
};

static void add_column(struct duck_call *call, const struct column *column)
{
    struct duck_type *type = type_of_column(column);
    duckdb.bind_add_result_column(call, column->name, type);
    duckdb.destroy_logical_type(&type);
}

static void bind_table(struct duck_call *call)
{
    struct catalog *catalog = &((struct dataset *)duckdb.bind_get_extra_info(call))->catalog;
    struct duck_value *parameter = duckdb.bind_get_parameter(call, 0);
    int64_t index = duckdb.get_int64(parameter);
    duckdb.destroy_value(&parameter);
    if (index < ALL_EVENTS || index >= (int64_t)catalog->table_count) {
        duckdb.bind_set_error(call, "there is no table of that number");
        return;
    }
    struct event_table *table = index == ALL_EVENTS ? &catalog->all_events : catalog->tables[index];
    for (size_t i = 0; i < table->row.member_count; i++)
        add_column(call, &table->row.members[i]);
    duckdb.bind_set_bind_data(call, table, NULL);
}

static void free_scan(void *data)
{
    cursor_free(&((struct scan *)data)->cursor);
    free(data);
}

static void start_scan(struct duck_call *call)
{
    const struct dataset *dataset = duckdb.init_get_extra_info(call);
    struct scan *scan = allocated(malloc(sizeof *scan));
    *scan = (struct scan){.lock = PTHREAD_MUTEX_INITIALIZER, .table = duckdb.init_get_bind_data(call)};
    duckdb.init_set_init_data(call, scan, free_scan);
    size_t parts = dataset->end_part - dataset->first_part;
    duckdb.init_set_max_threads(call, parts < MAX_THREADS ? parts : MAX_THREADS);
}

static void leave_chunk(struct worker *worker)
{
    if (worker->events)
        selected_destroy(worker->events);
    if (worker->part)
        dataset_give_back(worker->dataset, worker->part, worker->chunk);
    worker->events = NULL;
    worker->part = NULL;
}

static void free_worker(void *data)
{
    struct worker *worker = data;
    leave_chunk(worker);
    selection_destroy(worker->everything);
    filler_destroy(worker->filler);
    free(worker);
}

static void start_worker(struct duck_call *call)
{
    const struct event_table *table = duckdb.init_get_bind_data(call);
    const struct column *row = &table->row;
    size_t count = duckdb.init_get_column_count(call);
    const struct column **columns = allocated(calloc(count + 1, sizeof(void *)));
    for (size_t i = 0; i < count; i++) {
        uint64_t index = duckdb.init_get_column_index(call, i);
        columns[i] = index < row->member_count ? &row->members[index] : NULL;
    }
    struct worker *worker = allocated(malloc(sizeof *worker));
    *worker =
        (struct worker){.dataset = duckdb.init_get_extra_info(call), .filler = filler_create(columns, count)};
    if (worker->dataset->keeps_settings && strcmp(table->name, "jdk.ActiveSetting") == 0)
        worker->everything = selection_create();
    free(columns);
    duckdb.init_set_init_data(call, worker, free_worker);
}

static bool is_of_table(void *context, const struct jfrc_type *type)
{
    return strcmp(jfrc_type_name(type), ((const struct scan *)context)->table->name) == 0;
}

/* The lock is not held between calls, since DuckDB may give this thread another scan in between. */
static size_t fill_batch(struct scan *scan, struct worker *worker, struct duck_batch *output)
{
    pthread_mutex_lock(&worker->part->lock);
    bool takes_all = scan->table == &worker->dataset->catalog.all_events;
    struct jfrc_events_opts opts = {
        .struct_size = sizeof opts, .select = takes_all ? NULL : is_of_table, .context = scan};
    if (jfrc_chunk_load(worker->chunk) != JFRC_OK)
        die("%s: a chunk can no longer be read", worker->part->file);
    if (!worker->events)
        worker->events = selected_create(worker->everything ? worker->everything : worker->dataset->selection,
                                         worker->chunk, &opts);
    filler_begin(worker->filler, output, worker->part, worker->chunk);
    for (struct jfrc_value event; selected_next(worker->events, &event) && filler_add(worker->filler, event);)
        continue;
    pthread_mutex_unlock(&worker->part->lock);
    return filler_end(worker->filler);
}

static void scan_table(struct duck_call *call, struct duck_batch *output)
{
    struct scan *scan = duckdb.function_get_init_data(call);
    struct worker *worker = duckdb.function_get_local_init_data(call);
    size_t rows = 0;
    while (!worker->part || (rows = fill_batch(scan, worker, output)) == 0) {
        leave_chunk(worker);
        pthread_mutex_lock(&scan->lock);
        worker->part = dataset_next(worker->dataset, &scan->cursor, &worker->chunk);
        pthread_mutex_unlock(&scan->lock);
        if (!worker->part)
            break;
    }
    duckdb.data_chunk_set_size(output, rows);
}

static void bind_types(struct duck_call *call)
{
    add_column(call, &(struct column){.name = (char[]){"name"}, .shape = SHAPE_TEXT});
    add_column(call, &(struct column){.name = (char[]){"label"}, .shape = SHAPE_TEXT});
    add_column(call, &(struct column){.name = (char[]){"selected"}, .shape = SHAPE_BOOLEAN});
}

static void start_types(struct duck_call *call)
{
    duckdb.init_set_init_data(call, allocated(calloc(1, sizeof(size_t))), free);
}

static void scan_types(struct duck_call *call, struct duck_batch *output)
{
    const struct catalog *catalog = &((const struct dataset *)duckdb.function_get_extra_info(call))->catalog;
    size_t *next = duckdb.function_get_init_data(call);
    size_t row = 0;
    for (; row < DUCK_BATCH_ROWS && *next < catalog->table_count; row++) {
        const struct event_table *table = catalog->tables[(*next)++];
        const char *label = table->label ? table->label : table->name;
        assign_text(duckdb.data_chunk_get_vector(output, 0), row, table->name, strlen(table->name));
        assign_text(duckdb.data_chunk_get_vector(output, 1), row, label, strlen(label));
        ((bool *)duckdb.vector_get_data(duckdb.data_chunk_get_vector(output, 2)))[row] = table->is_selected;
    }
    duckdb.data_chunk_set_size(output, row);
}

static void replace_name(struct duck_call *call, const char *name, void *context)
{
    struct scans *scans = context;
    const struct event_table *table = catalog_find(&scans->dataset->catalog, name);
    if (strcasecmp(name, "event_types") == 0) {
        duckdb.replacement_scan_set_function_name(call, "jfr_types");
    } else if (table) {
        struct duck_value *index = duckdb.create_int64(table->index);
        duckdb.replacement_scan_set_function_name(call, "jfr_table");
        duckdb.replacement_scan_add_parameter(call, index);
        duckdb.destroy_value(&index);
    } else {
        scans->unknown_table.size = 0;
        put(&scans->unknown_table, name);
    }
}

static struct duck_function *create_function(struct dataset *dataset, const char *name,
                                             duck_callback_fn *bind, duck_callback_fn *start,
                                             duck_scan_fn *scan)
{
    struct duck_function *function = duckdb.create_table_function();
    duckdb.table_function_set_name(function, name);
    duckdb.table_function_set_extra_info(function, dataset, NULL);
    duckdb.table_function_set_bind(function, bind);
    duckdb.table_function_set_init(function, start);
    duckdb.table_function_set_function(function, scan);
    return function;
}

static void register_function(struct duck_connection *connection, struct duck_function *function)
{
    if (duckdb.register_table_function(connection, function) != 0)
        die("DuckDB %s refuses a table function", duckdb.library_version());
    duckdb.destroy_table_function(&function);
}

void scans_register(struct scans *scans, struct duck_database *database, struct duck_connection *connection)
{
    struct duck_function *table =
        create_function(scans->dataset, "jfr_table", bind_table, start_scan, scan_table);
    struct duck_type *index = duckdb.create_logical_type(DUCK_BIGINT);
    duckdb.table_function_add_parameter(table, index);
    duckdb.destroy_logical_type(&index);
    duckdb.table_function_set_local_init(table, start_worker);
    duckdb.table_function_supports_projection_pushdown(table, true);
    register_function(connection, table);
    register_function(connection,
                      create_function(scans->dataset, "jfr_types", bind_types, start_types, scan_types));
    duckdb.add_replacement_scan(database, replace_name, scans, NULL);
}
