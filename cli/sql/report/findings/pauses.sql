-- A warning for a pause of 200 ms, or for a tenth of the time in pauses. A note from half of either.
INSERT INTO findings
WITH pauses AS (
    SELECT process, count(*) AS collections, sum(sumOfPauses_ns) AS total_ns, max(longestPause_ns) AS longest_ns,
           arg_max({'time': startTime, 'name': name, 'cause': cause}, longestPause_ns) AS worst
    FROM "jdk.GarbageCollection"
    GROUP BY process),
weighed AS (
    SELECT *, greatest(longest_ns / 200e6, if(total_ns >= 300e6, total_ns / span_ns / 0.1, 0)) AS excess
    FROM pauses JOIN processes USING (process))
SELECT 'Long pauses', process,
       if(excess >= 1, least(79, 60 + 4 * log2(greatest(excess, 1))), 45 * excess),
       concat('Long pauses: garbage collection stopped the program for up to ', as_time(longest_ns)),
       concat(collections, ' collections paused it for ', as_time(total_ns), ', which is ', as_share(total_ns / span_ns),
              ' of the time. The longest was at ', as_clock(worst.time), ' (', concat_ws(', ', worst.name, worst.cause), ').'),
       if(worst.cause = 'System.gc()',
          'Remove the call of System.gc(), which `jfrc view blocked-by-system-gc` shows, or run with -XX:+DisableExplicitGC.',
          'See `jfrc view gc`. If the heap stays nearly full, raise -Xmx. Else allocate less, where ' ||
          '`jfrc view allocation-by-site` points, or try a concurrent collector such as -XX:+UseZGC.')
FROM weighed
WHERE excess >= 0.5;
