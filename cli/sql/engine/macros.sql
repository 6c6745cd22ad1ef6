-- Functions that every query may use.
CREATE MACRO thread_name(thread) AS coalesce(thread.javaName, thread.osName);

-- The innermost method of a stack that is not the JDK's.
CREATE MACRO app_method(stack) AS
    list_filter(stack, lambda frame: NOT regexp_matches(frame.method, '^(java|javax|jdk|sun|com\.sun)\.'))[1].method;

-- An aggregate. Of n values, the one at rank share * (n + 1), between neighbours if need be, as the JDK has it.
CREATE MACRO at_rank(sorted, rank) AS
    sorted[floor(rank)::BIGINT] + (rank - floor(rank)) * (sorted[ceil(rank)::BIGINT] - sorted[floor(rank)::BIGINT]);
CREATE MACRO percentile(value, share) AS
    at_rank(list_sort(list(value)), greatest(1, least(count(value), share::DOUBLE * (count(value) + 1))));
