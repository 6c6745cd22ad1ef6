-- The time in each concurrent phase of garbage collection
SELECT name AS "Name",
       avg(duration_ns) AS "Average (ns)",
       percentile(duration_ns, 0.95) AS "P95 (ns)",
       max(duration_ns) AS "Longest (ns)",
       count(*) AS "Count",
       sum(duration_ns) AS "Total (ns)"
FROM (FROM "jdk.GCPhaseConcurrent" UNION ALL BY NAME FROM "jdk.GCPhaseConcurrentLevel1")
GROUP BY name
ORDER BY "Total (ns)" DESC;
