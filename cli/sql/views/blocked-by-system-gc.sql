-- The longest waits in System.gc()
SELECT startTime AS "Start Time",
       duration_ns AS "Duration (ns)",
       [frame.method FOR frame IN stackTrace] AS "Stack Trace"
FROM "jdk.SystemGC"
WHERE NOT invokedConcurrent
ORDER BY duration_ns DESC
LIMIT 25;
