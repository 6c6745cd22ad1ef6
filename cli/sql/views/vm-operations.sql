-- The operations of the VM thread
SELECT operation AS "VM Operation",
       avg(duration_ns) AS "Average (ns)",
       max(duration_ns) AS "Longest (ns)",
       count(*) AS "Count",
       sum(duration_ns) AS "Total (ns)"
FROM "jdk.ExecuteVMOperation"
GROUP BY operation
ORDER BY "Total (ns)" DESC;
