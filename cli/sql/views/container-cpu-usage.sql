-- Form: The CPU time that the container has used
SELECT cpuTime_ns AS "CPU Time (ns)",
       cpuUserTime_ns AS "User Time (ns)",
       cpuSystemTime_ns AS "System Time (ns)"
FROM "jdk.ContainerCPUUsage"
ORDER BY startTime DESC
LIMIT 1;
