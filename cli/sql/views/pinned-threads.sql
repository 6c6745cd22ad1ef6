-- Where virtual threads blocked while pinned to their carriers
SELECT [frame.method FOR frame IN stackTrace IF NOT frame.bootClass][1] AS "Method",
       count(*) AS "Count",
       max(duration_ns) AS "Longest (ns)",
       sum(duration_ns) AS "Total (ns)"
FROM "jdk.VirtualThreadPinned"
GROUP BY "Method"
ORDER BY "Total (ns)" DESC;
