-- The points of the charts: at most 240 for each series. Times are in milliseconds since 1970.
WITH axis AS (
    SELECT min(first_ns) AS first_ns, max(last_ns) AS last_ns, greatest((max(last_ns) - min(first_ns)) / 240, 1e7) AS step_ns
    FROM processes),
sampled AS (
    -- A thread's first sample stands for all that it allocated before the recording began.
    SELECT process, startTime, weight FROM "jdk.ObjectAllocationSample"
    QUALIFY row_number() OVER (PARTITION BY process, eventThread.javaThreadId ORDER BY startTime) > 1),
allocated AS (
    FROM sampled
    UNION ALL FROM (SELECT process, startTime, tlabSize FROM "jdk.ObjectAllocationInNewTLAB"
                    UNION ALL SELECT process, startTime, allocationSize FROM "jdk.ObjectAllocationOutsideTLAB")
    WHERE process NOT IN (SELECT process FROM counted WHERE eventType = 'jdk.ObjectAllocationSample')),
points AS (
    SELECT 'jvm' AS series, startTime, (jvmUser + jvmSystem)::DOUBLE AS value FROM "jdk.CPULoad"
    UNION ALL SELECT 'machine', startTime, machineTotal FROM "jdk.CPULoad"
    UNION ALL SELECT if("when" = 'Before GC', 'before', 'after'), startTime, heapUsed FROM "jdk.GCHeapSummary"
    UNION ALL SELECT 'pause', startTime, longestPause_ns FROM "jdk.GarbageCollection"
    UNION ALL SELECT 'allocation', startTime, weight FROM allocated),
slots AS (
    SELECT series, value, first_ns, last_ns,
           if(series = 'allocation', greatest(step_ns, least(1e9, (last_ns - first_ns) / 12)), step_ns) AS width_ns,
           greatest(0, floor((epoch_ns(startTime) - first_ns) / width_ns)) AS slot
    FROM points, axis
    WHERE isfinite(value))
SELECT series,
       (first_ns + slot * width_ns) / 1e6 AS time,
       width_ns / 1e6 AS width,
       CASE WHEN series IN ('jvm', 'machine') THEN avg(value)
            WHEN series = 'allocation' THEN sum(value) * 1e9 / width_ns
            ELSE max(value) END AS value,
       first_ns / 1e6 AS first,
       last_ns / 1e6 AS last
FROM slots
GROUP BY series, slot, width_ns, first_ns, last_ns
ORDER BY series, slot;
