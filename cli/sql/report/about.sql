-- A title, and a line on what was read.
SELECT CASE count(*) WHEN 0 THEN 'No events' WHEN 1 THEN min(label) ELSE count(*) || ' processes' END,
       coalesce(format('{:,} events in {}, from {}', sum(events)::BIGINT, as_time(max(last_ns) - min(first_ns)),
                       strftime(make_timestamp((min(first_ns) // 1000)::BIGINT), '%Y-%m-%d %H:%M:%S UTC')),
                'There is nothing to examine')
FROM processes;
