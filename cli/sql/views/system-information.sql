-- Form: The machine and its operating system
SELECT (SELECT arg_max(totalSize, startTime) FROM "jdk.PhysicalMemory") AS "Physical Memory (bytes)",
       (SELECT arg_max(osVersion, startTime) FROM "jdk.OSInformation") AS "OS Version",
       (SELECT arg_max(name, startTime) FROM "jdk.VirtualizationInformation") AS "Virtualization",
       arg_max(cpu, startTime) AS "CPU Type",
       arg_max(cores, startTime) AS "Cores",
       arg_max(hwThreads, startTime) AS "Hardware Threads",
       arg_max(sockets, startTime) AS "Sockets",
       arg_max(description, startTime) AS "CPU Description"
FROM "jdk.CPUInformation"
HAVING coalesce("OS Version", "CPU Type") IS NOT NULL OR "Physical Memory (bytes)" IS NOT NULL;
