-- Form: How long the pauses for garbage collection were
SELECT sum(duration_ns) AS "Total (ns)",
       count(*) AS "Pauses",
       min(duration_ns) AS "Shortest (ns)",
       percentile(duration_ns, 0.5) AS "Median (ns)",
       avg(duration_ns) AS "Average (ns)",
       percentile(duration_ns, 0.9) AS "P90 (ns)",
       percentile(duration_ns, 0.95) AS "P95 (ns)",
       percentile(duration_ns, 0.99) AS "P99 (ns)",
       percentile(duration_ns, 0.999) AS "P99.9 (ns)",
       max(duration_ns) AS "Longest (ns)"
FROM "jdk.GCPhasePause"
HAVING count(*) > 0;
