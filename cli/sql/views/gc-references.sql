-- The soft, weak, phantom and final references that each collection found
SELECT min(startTime) AS "Time",
       gcId AS "GC ID",
       sum(count) FILTER (type = 'Soft reference') AS "Soft",
       sum(count) FILTER (type = 'Weak reference') AS "Weak",
       sum(count) FILTER (type = 'Phantom reference') AS "Phantom",
       sum(count) FILTER (type = 'Final reference') AS "Final",
       sum(count) AS "Total"
FROM "jdk.GCReferenceStatistics"
GROUP BY process, gcId
ORDER BY process, gcId;
