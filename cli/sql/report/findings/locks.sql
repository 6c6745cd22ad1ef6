-- A warning if threads waited for one kind of lock for a second, and for a quarter of the time. Waiting for work,
-- on a queue or a condition, does not count, and neither do the recorder's own locks.
INSERT INTO findings
WITH waits AS (
    SELECT process, monitorClass AS class, duration_ns, eventThread, stackTrace FROM "jdk.JavaMonitorEnter"
    WHERE coalesce(monitorClass, '') NOT LIKE 'jdk.jfr.%'
    UNION ALL
    SELECT process, split_part(parkedClass, '$', 1), duration_ns, eventThread, stackTrace FROM "jdk.ThreadPark"
    WHERE regexp_matches(parkedClass, '^java\.util\.concurrent\.locks\.(Reentrant|Stamped)')),
locks AS (
    SELECT process, class, count(*) AS count, sum(duration_ns) AS total_ns, max(duration_ns) AS longest_ns,
           count(DISTINCT eventThread) AS threads, mode(coalesce(app_method(stackTrace), stackTrace[1].method)) AS site
    FROM waits
    GROUP BY process, class)
SELECT 'Contended locks', process,
       if(total_ns >= greatest(1e9, span_ns / 4), least(79, 62 + 4 * log2(greatest(1, 4 * total_ns / span_ns))), 35),
       concat('Contended lock: threads waited ', as_time(total_ns), ' for a ', coalesce(class, 'monitor'), ' in ' || site),
       concat(threads, ' threads waited ', count, ' times, for up to ', as_time(longest_ns), '. On average ',
              printf('%.1f', total_ns / span_ns), ' threads were blocked.'),
       'Do less while holding the lock, and no I/O. Or split it, or use a concurrent collection. ' ||
       '`jfrc view contention-by-site` shows who waits.'
FROM locks JOIN processes USING (process)
WHERE total_ns >= greatest(250e6, span_ns / 20);
