/* The machinery of JFRC_EVENT. jfrcore.h describes the macro, and includes this at its end. */
#ifndef JFRCORE_MACROS_H
#define JFRCORE_MACROS_H

#include "jfrcore_encode.h"

#ifdef __cplusplus
extern "C" {
#endif

struct jfrc_event_def;

/* `flag` starts out pointing to a byte that is not 0, and `type` as NULL. */
struct jfrc_event_site {
    const unsigned char *flag;
    struct jfrc_event_type *type;
};

/* Declares the type once for the site, and points `flag` at a byte that is 0 while it is not recorded. */
JFRC_API struct jfrc_event_type *jfrc_event_site_declare(struct jfrc_event_site *site,
                                                         const struct jfrc_event_def *def);

#ifdef __cplusplus
}
#endif

/* Also where a program includes this inside extern "C". */
#ifdef __cplusplus
extern "C++" {
#endif

/* NULL `data` is the null string. */
struct jfrc_string_view {
    const char *data;
    size_t length;
#ifdef __cplusplus
    jfrc_string_view(const char *text, size_t its_length) : data(text), length(its_length)
    {
    }
    jfrc_string_view(const char *text) : data(text), length(text ? strlen(text) : 0)
    {
    }
#if __cplusplus >= 201103L
    template <typename Text, typename = decltype(static_cast<const Text *>(nullptr)->data())>
    jfrc_string_view(const Text &text) : data(text.size() ? text.data() : ""), length(text.size())
    {
    }
#endif
#endif
};

JFRC_INLINE_ void jfrc_put_view_(struct jfrc_slot *slot, struct jfrc_string_view text, size_t length)
{
    jfrc_put_text_(slot, text.data, length);
}

#if defined(__cplusplus) && __cplusplus >= 201103L
template <typename End> class jfrc_scope
{
  public:
    jfrc_scope(uint64_t start, End end) : start_(start), end_(end)
    {
    }
    jfrc_scope(jfrc_scope &&other) noexcept : start_(other.start_), end_(other.end_)
    {
        other.dismiss();
    }
    ~jfrc_scope()
    {
        if (start_ != 0)
            end_(start_);
    }
    void dismiss() noexcept
    {
        start_ = 0;
    }

  private:
    uint64_t start_;
    End end_;
};

template <typename End> jfrc_scope<End> jfrc_make_scope_(uint64_t start, End end)
{
    return jfrc_scope<End>(start, end);
}
#endif

#ifdef __cplusplus
}
#endif

#if defined(__GNUC__)
#define JFRC_OUT_OF_LINE_ static __attribute__((noinline, unused))
#define JFRC_AT_LOAD_ static __attribute__((constructor))
#define JFRC_LOAD_(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define JFRC_CALLER_() __builtin_return_address(0)
#define JFRC_KEEP_FRAME_() __asm__ volatile("") /* a tail call would take the caller off the stack */
#else
#define JFRC_OUT_OF_LINE_ static inline
#define JFRC_AT_LOAD_ static inline
#define JFRC_LOAD_(place) (place)
#define JFRC_CALLER_() NULL
#define JFRC_KEEP_FRAME_() (void)0
#endif

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names */
#define JFRC_IS_boolean(use, ...) use(JFRC_VALUE_BOOLEAN, bool, long, (uint64_t), __VA_ARGS__)
#define JFRC_IS_int32(use, ...) use(JFRC_VALUE_INT32, int32_t, long, (uint32_t), __VA_ARGS__)
#define JFRC_IS_int64(use, ...) use(JFRC_VALUE_INT64, int64_t, long, (uint64_t), __VA_ARGS__)
#define JFRC_IS_uint64(use, ...) use(JFRC_VALUE_UINT64, uint64_t, long, , __VA_ARGS__)
#define JFRC_IS_float(use, ...) use(JFRC_VALUE_FLOAT, float, float, , __VA_ARGS__)
#define JFRC_IS_double(use, ...) use(JFRC_VALUE_DOUBLE, double, double, , __VA_ARGS__)
#define JFRC_IS_string(use, ...) use(JFRC_VALUE_STRING, const char *, text, , __VA_ARGS__)
#define JFRC_IS_string_view(use, ...) use(JFRC_VALUE_STRING, struct jfrc_string_view, view, , __VA_ARGS__)
#define JFRC_IS_bytes(use, ...) use(JFRC_VALUE_BYTES, uint64_t, long, , __VA_ARGS__)
#define JFRC_IS_nanos(use, ...) use(JFRC_VALUE_NANOS, int64_t, long, (uint64_t), __VA_ARGS__)
#define JFRC_IS_epoch_ms(use, ...) use(JFRC_VALUE_EPOCH_MS, int64_t, long, (uint64_t), __VA_ARGS__)
#define JFRC_IS_fraction(use, ...) use(JFRC_VALUE_FRACTION, double, double, , __VA_ARGS__)
#define JFRC_IS_hertz(use, ...) use(JFRC_VALUE_HERTZ, int64_t, long, (uint64_t), __VA_ARGS__)
#define JFRC_IS_address(use, ...) use(JFRC_VALUE_ADDRESS, const void *, long, (uintptr_t), __VA_ARGS__)

#define JFRC_LENGTH_OF_long(field) 0
#define JFRC_LENGTH_OF_float(field) 0
#define JFRC_LENGTH_OF_double(field) 0
#define JFRC_LENGTH_OF_text(field) (field ? strlen(field) : 0)
#define JFRC_LENGTH_OF_view(field) (field.data ? field.length : 0)

/* What is made of each field. */
#define JFRC_AS_DEF_(value_type, c_type, encoding, cast, field, label) {#field, label, value_type}
#define JFRC_AS_PARAMETER_(value_type, c_type, encoding, cast, field, label) c_type field
#define JFRC_AS_NAME_(value_type, c_type, encoding, cast, field, label) field
#define JFRC_AS_UNUSED_(value_type, c_type, encoding, cast, field, label) (void)field
#define JFRC_AS_LENGTH_(value_type, c_type, encoding, cast, field, label) \
    jfrc_length_of_##field = JFRC_LENGTH_OF_##encoding(field)
#define JFRC_AS_SUM_(value_type, c_type, encoding, cast, field, label) jfrc_text_bytes_ += jfrc_length_of_##field
#define JFRC_AS_PUT_(value_type, c_type, encoding, cast, field, label) \
    jfrc_put_##encoding##_(&jfrc_slot_, cast field, jfrc_length_of_##field)

#define JFRC_OPEN_(...) __VA_ARGS__
#define JFRC_APPLY_(use, type, field, label) JFRC_IS_##type(use, field, label)
#define JFRC_CALL_(...) JFRC_APPLY_(__VA_ARGS__)
#define JFRC_1_(use, a) JFRC_CALL_(use, JFRC_OPEN_ a)
#define JFRC_2_(use, a, ...) JFRC_1_(use, a), JFRC_1_(use, __VA_ARGS__)
#define JFRC_3_(use, a, ...) JFRC_1_(use, a), JFRC_2_(use, __VA_ARGS__)
#define JFRC_4_(use, a, ...) JFRC_1_(use, a), JFRC_3_(use, __VA_ARGS__)
#define JFRC_5_(use, a, ...) JFRC_1_(use, a), JFRC_4_(use, __VA_ARGS__)
#define JFRC_6_(use, a, ...) JFRC_1_(use, a), JFRC_5_(use, __VA_ARGS__)
#define JFRC_7_(use, a, ...) JFRC_1_(use, a), JFRC_6_(use, __VA_ARGS__)
#define JFRC_8_(use, a, ...) JFRC_1_(use, a), JFRC_7_(use, __VA_ARGS__)
#define JFRC_9_(use, a, ...) JFRC_1_(use, a), JFRC_8_(use, __VA_ARGS__)
#define JFRC_10_(use, a, ...) JFRC_1_(use, a), JFRC_9_(use, __VA_ARGS__)
#define JFRC_11_(use, a, ...) JFRC_1_(use, a), JFRC_10_(use, __VA_ARGS__)
#define JFRC_12_(use, a, ...) JFRC_1_(use, a), JFRC_11_(use, __VA_ARGS__)
#define JFRC_13_(use, a, ...) JFRC_1_(use, a), JFRC_12_(use, __VA_ARGS__)
#define JFRC_14_(use, a, ...) JFRC_1_(use, a), JFRC_13_(use, __VA_ARGS__)
#define JFRC_15_(use, a, ...) JFRC_1_(use, a), JFRC_14_(use, __VA_ARGS__)
#define JFRC_16_(use, a, ...) JFRC_1_(use, a), JFRC_15_(use, __VA_ARGS__)

/* These take the description and the fields, since C11 wants at least one variable argument. */
#define JFRC_PICK_(d, _1, _2, _3, _4, _5, _6, _7, _8, _9, _10, _11, _12, _13, _14, _15, _16, picked, ...) picked
#define JFRC_FIRST_(description, ...) description
#define JFRC_SOME_(each, use, none, lead, description, ...) JFRC_OPEN_ lead each(use, __VA_ARGS__)
#define JFRC_NONE_(each, use, none, lead, description) JFRC_OPEN_ none
/* `use` on each field, with commas between and `lead` in front; or else `none`. Both are in parentheses. */
#define JFRC_FIELDS_(use, none, lead, ...)                                                                   \
    JFRC_PICK_(__VA_ARGS__, JFRC_SOME_, JFRC_SOME_, JFRC_SOME_, JFRC_SOME_, JFRC_SOME_, JFRC_SOME_,          \
               JFRC_SOME_, JFRC_SOME_, JFRC_SOME_, JFRC_SOME_, JFRC_SOME_, JFRC_SOME_, JFRC_SOME_,           \
               JFRC_SOME_, JFRC_SOME_, JFRC_SOME_, JFRC_NONE_, ~)                                            \
    (JFRC_PICK_(__VA_ARGS__, JFRC_16_, JFRC_15_, JFRC_14_, JFRC_13_, JFRC_12_, JFRC_11_, JFRC_10_, JFRC_9_,  \
                JFRC_8_, JFRC_7_, JFRC_6_, JFRC_5_, JFRC_4_, JFRC_3_, JFRC_2_, JFRC_1_, ~, ~),               \
     use, none, lead, __VA_ARGS__)
#define JFRC_COUNT_(...) JFRC_PICK_(__VA_ARGS__, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0, ~)

#define JFRC_SCOPE_SOME_(variable, prefix, ...)                                                              \
    auto variable = jfrc_make_scope_(prefix##_begin(), [&](uint64_t jfrc_at_) { prefix##_end(jfrc_at_, __VA_ARGS__); })
#define JFRC_SCOPE_NONE_(variable, prefix)                                                                   \
    auto variable = jfrc_make_scope_(prefix##_begin(), [](uint64_t jfrc_at_) { prefix##_end(jfrc_at_); })
#define JFRC_SCOPE(variable, ...)                                                                            \
    JFRC_PICK_(__VA_ARGS__, JFRC_SCOPE_SOME_, JFRC_SCOPE_SOME_, JFRC_SCOPE_SOME_, JFRC_SCOPE_SOME_,          \
               JFRC_SCOPE_SOME_, JFRC_SCOPE_SOME_, JFRC_SCOPE_SOME_, JFRC_SCOPE_SOME_, JFRC_SCOPE_SOME_,     \
               JFRC_SCOPE_SOME_, JFRC_SCOPE_SOME_, JFRC_SCOPE_SOME_, JFRC_SCOPE_SOME_, JFRC_SCOPE_SOME_,     \
               JFRC_SCOPE_SOME_, JFRC_SCOPE_SOME_, JFRC_SCOPE_NONE_, ~)(variable, __VA_ARGS__)

#ifdef JFRC_NO_EVENTS
#define JFRC_EVENT(prefix, name, label, category, ...)                                                       \
    JFRC_INLINE_ struct jfrc_event_type *prefix##_type(void) { return NULL; }                                \
    JFRC_INLINE_ bool prefix##_enabled(void) { return false; }                                               \
    JFRC_INLINE_ uint64_t prefix##_begin(void) { return 0; }                                                 \
    JFRC_INLINE_ void prefix##_end(uint64_t jfrc_start_ JFRC_FIELDS_(JFRC_AS_PARAMETER_, (), (,), __VA_ARGS__)) \
    { (void)jfrc_start_ JFRC_FIELDS_(JFRC_AS_UNUSED_, (), (,), __VA_ARGS__); }                               \
    JFRC_INLINE_ void prefix##_end_at(                                                                       \
        uint64_t jfrc_start_, uint64_t jfrc_end_ JFRC_FIELDS_(JFRC_AS_PARAMETER_, (), (,), __VA_ARGS__))     \
    { (void)jfrc_start_, (void)jfrc_end_ JFRC_FIELDS_(JFRC_AS_UNUSED_, (), (,), __VA_ARGS__); }              \
    JFRC_INLINE_ void prefix##_commit(JFRC_FIELDS_(JFRC_AS_PARAMETER_, (void), (), __VA_ARGS__))             \
    { JFRC_FIELDS_(JFRC_AS_UNUSED_, ((void)0), (), __VA_ARGS__); }
#define jfrc_ticks() ((uint64_t)0)
#else
#define JFRC_WRITE_(reservation, ...)                                                                        \
    {                                                                                                        \
        size_t jfrc_text_bytes_ = 0 JFRC_FIELDS_(JFRC_AS_LENGTH_, (), (,), __VA_ARGS__);                     \
        JFRC_FIELDS_(JFRC_AS_SUM_, ((void)0), (), __VA_ARGS__);                                              \
        struct jfrc_slot jfrc_slot_ = reservation;                                                           \
        if (jfrc_slot_.at) {                                                                                 \
            JFRC_FIELDS_(JFRC_AS_PUT_, ((void)0), (), __VA_ARGS__);                                          \
            jfrc_event_publish(jfrc_slot_);                                                                  \
        }                                                                                                    \
    }

#define JFRC_EVENT(prefix, name, label, category, ...)                                                       \
    static const struct jfrc_field_def prefix##_jfrc_fields[] = {                                            \
        JFRC_FIELDS_(JFRC_AS_DEF_, ({NULL, NULL, 0}), (), __VA_ARGS__)};                                     \
    static const struct jfrc_event_def prefix##_jfrc_def = {                                                 \
        sizeof(struct jfrc_event_def), name, label, category, JFRC_FIRST_(__VA_ARGS__, ~),                   \
        prefix##_jfrc_fields, JFRC_COUNT_(__VA_ARGS__), NULL};                                               \
    static const unsigned char prefix##_jfrc_unknown = 1;                                                    \
    static struct jfrc_event_site prefix##_jfrc_site = {&prefix##_jfrc_unknown, NULL};                       \
    JFRC_INLINE_ struct jfrc_event_type *prefix##_type(void)                                                 \
    {                                                                                                        \
        struct jfrc_event_type *type = JFRC_LOAD_(prefix##_jfrc_site.type);                                  \
        return type ? type : jfrc_event_site_declare(&prefix##_jfrc_site, &prefix##_jfrc_def);               \
    }                                                                                                        \
    JFRC_AT_LOAD_ void prefix##_jfrc_at_load(void)                                                           \
    {                                                                                                        \
        prefix##_type();                                                                                     \
    }                                                                                                        \
    JFRC_INLINE_ bool prefix##_enabled(void)                                                                 \
    {                                                                                                        \
        return JFRC_LOAD_(*JFRC_LOAD_(prefix##_jfrc_site.flag)) != 0;                                        \
    }                                                                                                        \
    JFRC_INLINE_ uint64_t prefix##_begin(void)                                                               \
    {                                                                                                        \
        return prefix##_enabled() ? jfrc_ticks() : 0;                                                        \
    }                                                                                                        \
    JFRC_OUT_OF_LINE_ void prefix##_jfrc_write(                                                              \
        uint64_t jfrc_start_ JFRC_FIELDS_(JFRC_AS_PARAMETER_, (), (,), __VA_ARGS__))                         \
    JFRC_WRITE_(jfrc_event_reserve(prefix##_type(), jfrc_start_, jfrc_text_bytes_, JFRC_CALLER_()), __VA_ARGS__) \
    JFRC_OUT_OF_LINE_ void prefix##_jfrc_write_at(                                                           \
        uint64_t jfrc_start_, uint64_t jfrc_end_ JFRC_FIELDS_(JFRC_AS_PARAMETER_, (), (,), __VA_ARGS__))     \
    JFRC_WRITE_(jfrc_event_reserve_at(prefix##_type(), jfrc_start_, jfrc_end_, jfrc_text_bytes_,             \
                                      JFRC_CALLER_()), __VA_ARGS__)                                          \
    JFRC_INLINE_ void prefix##_end_at(                                                                       \
        uint64_t jfrc_start_, uint64_t jfrc_end_ JFRC_FIELDS_(JFRC_AS_PARAMETER_, (), (,), __VA_ARGS__))     \
    {                                                                                                        \
        if (prefix##_enabled() && jfrc_start_ != 0) {                                                        \
            prefix##_jfrc_write_at(jfrc_start_, jfrc_end_ JFRC_FIELDS_(JFRC_AS_NAME_, (), (,), __VA_ARGS__)); \
            JFRC_KEEP_FRAME_();                                                                              \
        }                                                                                                    \
    }                                                                                                        \
    JFRC_INLINE_ void prefix##_end(uint64_t jfrc_start_ JFRC_FIELDS_(JFRC_AS_PARAMETER_, (), (,), __VA_ARGS__)) \
    {                                                                                                        \
        if (prefix##_enabled() && jfrc_start_ != 0) {                                                        \
            prefix##_jfrc_write(jfrc_start_ JFRC_FIELDS_(JFRC_AS_NAME_, (), (,), __VA_ARGS__));              \
            JFRC_KEEP_FRAME_();                                                                              \
        }                                                                                                    \
    }                                                                                                        \
    JFRC_INLINE_ void prefix##_commit(JFRC_FIELDS_(JFRC_AS_PARAMETER_, (void), (), __VA_ARGS__))             \
    {                                                                                                        \
        if (prefix##_enabled()) {                                                                            \
            prefix##_jfrc_write(0 JFRC_FIELDS_(JFRC_AS_NAME_, (), (,), __VA_ARGS__));                        \
            JFRC_KEEP_FRAME_();                                                                              \
        }                                                                                                    \
    }
#endif
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

#endif
