-- The time in each parallel phase of garbage collection
SELECT name AS "Name",
       avg(duration_ns) AS "Average (ns)",
       percentile(duration_ns, 0.95) AS "P95 (ns)",
       max(duration_ns) AS "Longest (ns)",
       count(*) AS "Count",
       sum(duration_ns) AS "Total (ns)"
FROM "jdk.GCPhaseParallel"
GROUP BY name
ORDER BY "Total (ns)" DESC;
