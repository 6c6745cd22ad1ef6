/*
 * The part of DuckDB's C interface that jfrc calls. The library is loaded when a command needs it, so
 * building needs neither it nor its header. Each member of `duckdb` is the function duckdb_MEMBER.
 */
#ifndef JFRC_CLI_SQL_DUCKDB_H
#define JFRC_CLI_SQL_DUCKDB_H

#include <stdbool.h>
#include <stdint.h>

enum {
    DUCK_BATCH_ROWS = 2048,
    DUCK_STATEMENT_SELECT = 1,
    DUCK_STATEMENT_LOAD = 21, /* INSTALL too */
    DUCK_RESULT_ROWS = 3,
};

enum duck_type_id {
    DUCK_BOOLEAN = 1,
    DUCK_TINYINT = 2,
    DUCK_SMALLINT = 3,
    DUCK_INTEGER = 4,
    DUCK_BIGINT = 5,
    DUCK_UTINYINT = 6,
    DUCK_USMALLINT = 7,
    DUCK_UINTEGER = 8,
    DUCK_UBIGINT = 9,
    DUCK_FLOAT = 10,
    DUCK_DOUBLE = 11,
    DUCK_TIMESTAMP = 12,
    DUCK_DATE = 13,
    DUCK_TIME = 14,
    DUCK_INTERVAL = 15,
    DUCK_HUGEINT = 16,
    DUCK_VARCHAR = 17,
    DUCK_BLOB = 18,
    DUCK_DECIMAL = 19,
    DUCK_TIMESTAMP_S = 20,
    DUCK_TIMESTAMP_MS = 21,
    DUCK_TIMESTAMP_NS = 22,
    DUCK_ENUM = 23,
    DUCK_LIST = 24,
    DUCK_STRUCT = 25,
    DUCK_MAP = 26,
    DUCK_UUID = 27,
    DUCK_TIMESTAMP_TZ = 31,
    DUCK_ARRAY = 33,
    DUCK_NULL = 36,
};

/* Handles. A `duck_call` is what a callback gets to tell it about the call. */
struct duck_batch;
struct duck_call;
struct duck_config;
struct duck_connection;
struct duck_database;
struct duck_function;
struct duck_script;
struct duck_statement;
struct duck_type;
struct duck_value;
struct duck_vector;

struct duck_result {
    void *opaque[6];
};

/* How vectors hold their values. */
struct duck_interval {
    int32_t months;
    int32_t days;
    int64_t micros;
};

struct duck_list {
    uint64_t offset;
    uint64_t length;
};

struct duck_huge {
    uint64_t lower;
    int64_t upper;
};

union duck_string {
    struct {
        uint32_t length;
        char text[12];
    } small;
    struct {
        uint32_t length;
        char prefix[4];
        const char *text;
    } large;
};

typedef void duck_callback_fn(struct duck_call *call);
typedef void duck_scan_fn(struct duck_call *call, struct duck_batch *output);
typedef void duck_replace_fn(struct duck_call *call, const char *table, void *context);
typedef void duck_free_fn(void *data);

/* Those that return an int return 0 for success. */
/* clang-format off */
#define DUCK_FUNCTIONS(X)                                                                                     \
    X(const char *, library_version, void)                                                                    \
    X(void, free, void *)                                                                                     \
    X(int, create_config, struct duck_config **)                                                              \
    X(int, set_config, struct duck_config *, const char *, const char *)                                      \
    X(void, destroy_config, struct duck_config **)                                                            \
    X(int, open_ext, const char *, struct duck_database **, struct duck_config *, char **)                    \
    X(void, close, struct duck_database **)                                                                   \
    X(int, connect, struct duck_database *, struct duck_connection **)                                        \
    X(void, disconnect, struct duck_connection **)                                                            \
    X(uint64_t, extract_statements, struct duck_connection *, const char *, struct duck_script **)            \
    X(const char *, extract_statements_error, struct duck_script *)                                           \
    X(void, destroy_extracted, struct duck_script **)                                                         \
    X(int, prepare_extracted_statement, struct duck_connection *, struct duck_script *, uint64_t,             \
      struct duck_statement **)                                                                               \
    X(const char *, prepare_error, struct duck_statement *)                                                   \
    X(int, prepared_statement_type, struct duck_statement *)                                                  \
    X(void, destroy_prepare, struct duck_statement **)                                                        \
    X(int, execute_prepared, struct duck_statement *, struct duck_result *)                                   \
    X(int, execute_prepared_streaming, struct duck_statement *, struct duck_result *)                         \
    X(const char *, result_error, struct duck_result *)                                                       \
    X(int, result_return_type, struct duck_result)                                                            \
    X(uint64_t, column_count, struct duck_result *)                                                           \
    X(const char *, column_name, struct duck_result *, uint64_t)                                              \
    X(struct duck_type *, column_logical_type, struct duck_result *, uint64_t)                                \
    X(struct duck_batch *, fetch_chunk, struct duck_result)                                                   \
    X(void, destroy_result, struct duck_result *)                                                             \
    X(uint64_t, data_chunk_get_size, struct duck_batch *)                                                     \
    X(void, data_chunk_set_size, struct duck_batch *, uint64_t)                                               \
    X(struct duck_vector *, data_chunk_get_vector, struct duck_batch *, uint64_t)                             \
    X(void, destroy_data_chunk, struct duck_batch **)                                                         \
    X(void *, vector_get_data, struct duck_vector *)                                                          \
    X(uint64_t *, vector_get_validity, struct duck_vector *)                                                  \
    X(void, vector_ensure_validity_writable, struct duck_vector *)                                            \
    X(void, vector_assign_string_element_len, struct duck_vector *, uint64_t, const char *, uint64_t)         \
    X(struct duck_vector *, list_vector_get_child, struct duck_vector *)                                      \
    X(int, list_vector_reserve, struct duck_vector *, uint64_t)                                               \
    X(int, list_vector_set_size, struct duck_vector *, uint64_t)                                              \
    X(struct duck_vector *, array_vector_get_child, struct duck_vector *)                                     \
    X(struct duck_vector *, struct_vector_get_child, struct duck_vector *, uint64_t)                          \
    X(struct duck_type *, create_logical_type, enum duck_type_id)                                             \
    X(struct duck_type *, create_decimal_type, uint8_t, uint8_t)                                              \
    X(struct duck_type *, create_list_type, struct duck_type *)                                               \
    X(struct duck_type *, create_struct_type, struct duck_type **, const char **, uint64_t)                   \
    X(void, destroy_logical_type, struct duck_type **)                                                        \
    X(enum duck_type_id, get_type_id, struct duck_type *)                                                     \
    X(uint8_t, decimal_scale, struct duck_type *)                                                             \
    X(enum duck_type_id, decimal_internal_type, struct duck_type *)                                           \
    X(enum duck_type_id, enum_internal_type, struct duck_type *)                                              \
    X(char *, enum_dictionary_value, struct duck_type *, uint64_t)                                            \
    X(struct duck_type *, list_type_child_type, struct duck_type *)                                           \
    X(struct duck_type *, array_type_child_type, struct duck_type *)                                          \
    X(uint64_t, array_type_array_size, struct duck_type *)                                                    \
    X(uint64_t, struct_type_child_count, struct duck_type *)                                                  \
    X(char *, struct_type_child_name, struct duck_type *, uint64_t)                                           \
    X(struct duck_type *, struct_type_child_type, struct duck_type *, uint64_t)                               \
    X(struct duck_value *, create_int64, int64_t)                                                             \
    X(int64_t, get_int64, struct duck_value *)                                                                \
    X(void, destroy_value, struct duck_value **)                                                              \
    X(struct duck_function *, create_table_function, void)                                                    \
    X(void, table_function_set_name, struct duck_function *, const char *)                                    \
    X(void, table_function_add_parameter, struct duck_function *, struct duck_type *)                         \
    X(void, table_function_set_extra_info, struct duck_function *, void *, duck_free_fn *)                    \
    X(void, table_function_set_bind, struct duck_function *, duck_callback_fn *)                              \
    X(void, table_function_set_init, struct duck_function *, duck_callback_fn *)                              \
    X(void, table_function_set_local_init, struct duck_function *, duck_callback_fn *)                        \
    X(void, table_function_set_function, struct duck_function *, duck_scan_fn *)                              \
    X(void, table_function_supports_projection_pushdown, struct duck_function *, bool)                        \
    X(int, register_table_function, struct duck_connection *, struct duck_function *)                         \
    X(void, destroy_table_function, struct duck_function **)                                                  \
    X(void *, bind_get_extra_info, struct duck_call *)                                                        \
    X(struct duck_value *, bind_get_parameter, struct duck_call *, uint64_t)                                  \
    X(void, bind_add_result_column, struct duck_call *, const char *, struct duck_type *)                     \
    X(void, bind_set_bind_data, struct duck_call *, void *, duck_free_fn *)                                   \
    X(void, bind_set_error, struct duck_call *, const char *)                                                 \
    X(void *, init_get_extra_info, struct duck_call *)                                                        \
    X(void *, init_get_bind_data, struct duck_call *)                                                         \
    X(uint64_t, init_get_column_count, struct duck_call *)                                                    \
    X(uint64_t, init_get_column_index, struct duck_call *, uint64_t)                                          \
    X(void, init_set_init_data, struct duck_call *, void *, duck_free_fn *)                                   \
    X(void, init_set_max_threads, struct duck_call *, uint64_t)                                               \
    X(void *, function_get_extra_info, struct duck_call *)                                                    \
    X(void *, function_get_init_data, struct duck_call *)                                                     \
    X(void *, function_get_local_init_data, struct duck_call *)                                               \
    X(void, add_replacement_scan, struct duck_database *, duck_replace_fn *, void *, duck_free_fn *)          \
    X(void, replacement_scan_set_function_name, struct duck_call *, const char *)                             \
    X(void, replacement_scan_add_parameter, struct duck_call *, struct duck_value *)
/* clang-format on */

struct duck_functions {
#define DUCK_MEMBER(result, name, ...) result (*name)(__VA_ARGS__); /* NOLINT(bugprone-macro-parentheses) */
    DUCK_FUNCTIONS(DUCK_MEMBER)
#undef DUCK_MEMBER
};

extern struct duck_functions duckdb;

/* Fills `duckdb`, or ends the program and says how to get the library. */
void duckdb_load(void);

#endif
