-- The classes that fill much of the heap, and how they grew
SELECT objectClass AS "Class",
       count AS "Count",
       totalSize AS "Heap Space (bytes)",
       totalSize - first(totalSize) OVER (PARTITION BY process, objectClass ORDER BY startTime) AS "Increase (bytes)"
FROM (FROM "jdk.ObjectCount" UNION ALL BY NAME FROM "jdk.ObjectCountAfterGC")
QUALIFY startTime = max(startTime) OVER (PARTITION BY process)
ORDER BY totalSize DESC;
