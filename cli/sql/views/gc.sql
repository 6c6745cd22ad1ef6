-- Each garbage collection
WITH heap AS (
    SELECT process, gcId,
           max(heapUsed) FILTER ("when" = 'Before GC') AS before,
           max(heapUsed) FILTER ("when" = 'After GC') AS after
    FROM "jdk.GCHeapSummary"
    GROUP BY process, gcId),
kinds AS (
    SELECT process, gcId, 'Young Garbage Collection' AS kind FROM "jdk.YoungGarbageCollection"
    UNION SELECT process, gcId, 'Old Garbage Collection' FROM "jdk.OldGarbageCollection")
SELECT startTime AS "Start",
       gcId AS "GC ID",
       kind AS "Type",
       before AS "Heap Before GC (bytes)",
       after AS "Heap After GC (bytes)",
       longestPause_ns AS "Longest Pause (ns)"
FROM "jdk.GarbageCollection" LEFT JOIN heap USING (process, gcId) LEFT JOIN kinds USING (process, gcId)
ORDER BY startTime;
