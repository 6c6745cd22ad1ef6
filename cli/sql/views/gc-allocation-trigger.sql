-- The application methods whose allocations set off collections
SELECT [frame.method FOR frame IN stackTrace IF NOT frame.bootClass][1] AS "Method",
       count(*) AS "Count",
       sum(size) AS "Total Requested (bytes)"
FROM "jdk.AllocationRequiringGC"
GROUP BY "Method"
ORDER BY "Count" DESC, "Method";
