-- Sampled objects that are still alive, by the application method that allocated them
SELECT arg_max(allocationTime, (startTime, place)) AS "Allocation Time",
       [frame.method FOR frame IN stackTrace IF NOT frame.bootClass][1] AS "Application Method",
       arg_max(objectAge_ns, (startTime, place)) AS "Object Age (ns)",
       arg_max(lastKnownHeapUsage, (startTime, place)) AS "Heap Usage (bytes)"
FROM (SELECT *, row_number() OVER () AS place FROM "jdk.OldObjectSample")
GROUP BY "Application Method"
ORDER BY "Allocation Time";
