-- Form: The limits of the container
SELECT containerType AS "Container Type",
       cpuSlicePeriod_ns AS "CPU Slice Period (ns)",
       cpuQuota_ns AS "CPU Quota (ns)",
       cpuShares AS "CPU Shares",
       effectiveCpuCount AS "Effective CPU Count",
       memorySoftLimit AS "Memory Soft Limit (bytes)",
       memoryLimit AS "Memory Limit (bytes)",
       swapMemoryLimit AS "Memory and Swap Limit (bytes)",
       hostTotalMemory AS "Host Memory (bytes)"
FROM "jdk.ContainerConfiguration"
ORDER BY startTime DESC
LIMIT 1;
