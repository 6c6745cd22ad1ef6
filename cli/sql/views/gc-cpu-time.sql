-- Form: The CPU time of garbage collection
SELECT sum(userTime_ns) AS "User Time (ns)",
       sum(systemTime_ns) AS "System Time (ns)",
       sum(realTime_ns) AS "Wall Clock Time (ns)",
       epoch_ns(max(startTime)) - epoch_ns(min(startTime)) AS "From First to Last (ns)",
       count(*) AS "GC Count"
FROM "jdk.GCCPUTime"
HAVING count(*) > 0;
