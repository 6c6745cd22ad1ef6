-- Form: The memory that the container uses
SELECT memoryFailCount AS "Times at the Limit",
       memoryUsage AS "Memory (bytes)",
       swapMemoryUsage AS "Memory and Swap (bytes)"
FROM "jdk.ContainerMemoryUsage"
ORDER BY startTime DESC
LIMIT 1;
