-- Waits to enter a monitor, by the monitor
SELECT printf('0x%08X', address) AS "Monitor Address",
       arg_max(monitorClass, startTime) AS "Class",
       count(DISTINCT eventThread) AS "Threads",
       max(duration_ns) AS "Longest (ns)"
FROM "jdk.JavaMonitorEnter"
GROUP BY process, address
ORDER BY "Longest (ns)" DESC;
