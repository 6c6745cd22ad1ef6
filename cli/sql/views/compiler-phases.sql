-- The time in each phase of the JIT compiler
SELECT arg_max(phaseLevel, startTime) AS "Level",
       phase AS "Phase",
       avg(duration_ns) AS "Average (ns)",
       percentile(duration_ns, 0.95) AS "P95 (ns)",
       max(duration_ns) AS "Longest (ns)",
       count(*) AS "Count",
       sum(duration_ns) AS "Total (ns)"
FROM "jdk.CompilerPhase"
GROUP BY phase
ORDER BY "Level", "Total (ns)" DESC;
