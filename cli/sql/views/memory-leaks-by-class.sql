-- Sampled objects that are still alive, by class
SELECT arg_max(allocationTime, (startTime, place)) AS "Allocation Time",
       object.type AS "Object Class",
       arg_max(objectAge_ns, (startTime, place)) AS "Object Age (ns)",
       arg_max(lastKnownHeapUsage, (startTime, place)) AS "Heap Usage (bytes)"
FROM (SELECT *, row_number() OVER () AS place FROM "jdk.OldObjectSample")
GROUP BY "Object Class"
ORDER BY "Allocation Time";
