-- The heap's floor is the least that any collection left from some time on, so garbage that was collected later
-- does not count. It must still rise in the later quarters, which a program that has warmed up does not do.
INSERT INTO findings
WITH collections AS (
    SELECT process, heapUsed, epoch_ns(startTime) AS ns,
           (ns - min(ns) OVER whole) / nullif(max(ns) OVER whole - min(ns) OVER whole, 0) AS position
    FROM "jdk.GCHeapSummary"
    WHERE "when" = 'After GC'
    WINDOW whole AS (PARTITION BY process)),
floors AS (
    SELECT process, count(*) AS count, max(ns) AS last_gc_ns, max(ns) - min(ns) AS length_ns, arg_max(heapUsed, ns) AS latest,
           min(heapUsed) AS f0, min(heapUsed) FILTER (position >= 0.25) AS f1,
           min(heapUsed) FILTER (position >= 0.5) AS f2, min(heapUsed) FILTER (position >= 0.75) AS f3, f3 - f0 AS growth
    FROM collections
    GROUP BY process),
limits AS (SELECT process, max(maxSize) AS most FROM "jdk.GCHeapConfiguration" WHERE maxSize > 0 GROUP BY process),
old AS (SELECT process, count AS old_count FROM counted WHERE eventType = 'jdk.OldGarbageCollection'),
weighed AS (
    -- Young collections leave old garbage, so without old ones it takes more growth to mean anything.
    SELECT *, coalesce(old_count >= 3 OR growth >= 0.15 * most, false) OR (growth >= 64 * 2 ** 20 AND f3 >= 3 * f0) AS is_sure
    FROM floors JOIN processes USING (process) LEFT JOIN limits USING (process) LEFT JOIN old USING (process))
SELECT 'Growing heap', process,
       if(is_sure, 80 + 15 * least(1, coalesce(latest / most, 0)), 40),
       concat('Growing heap: what survives garbage collection rose from ', as_size(f0), ' to ', as_size(latest)),
       concat('It rose throughout ', count, ' collections in ', as_time(length_ns), '.',
              ' The limit is ' || as_size(most) || '.',
              if(old_count IS NULL, ' None was recorded as a collection of the old generation, so some of it may be garbage.', '')),
       'Look for a cache, list or map that is only added to. `jfrc view memory-leaks-by-site` shows where old objects ' ||
       'were allocated. Dump the recording with path-to-gc-roots=true to see what holds them.'
FROM weighed
WHERE count >= 4 AND growth >= greatest(8 * 2 ** 20, 0.2 * f0) AND least(f2 - f1, f3 - f2) >= 0.1 * growth
      AND last_gc_ns - first_ns >= 0.5 * (last_ns - first_ns);
