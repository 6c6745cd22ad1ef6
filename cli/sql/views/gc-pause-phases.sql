-- The time in each phase of the pauses for garbage collection
SELECT arg_max(type, epoch_ns(startTime) + duration_ns) AS "Type",
       name AS "Name",
       avg(duration_ns) AS "Average (ns)",
       percentile(duration_ns, 0.95) AS "P95 (ns)",
       max(duration_ns) AS "Longest (ns)",
       count(*) AS "Count",
       sum(duration_ns) AS "Total (ns)"
FROM (SELECT 'GC Phase Pause' AS type, name, startTime, duration_ns FROM "jdk.GCPhasePause"
      UNION ALL SELECT 'GC Phase Pause Level 1', name, startTime, duration_ns FROM "jdk.GCPhasePauseLevel1"
      UNION ALL SELECT 'GC Phase Pause Level 2', name, startTime, duration_ns FROM "jdk.GCPhasePauseLevel2"
      UNION ALL SELECT 'GC Phase Pause Level 3', name, startTime, duration_ns FROM "jdk.GCPhasePauseLevel3"
      UNION ALL SELECT 'GC Phase Pause Level 4', name, startTime, duration_ns FROM "jdk.GCPhasePauseLevel4")
GROUP BY name
ORDER BY "Type", "Total (ns)" DESC;
