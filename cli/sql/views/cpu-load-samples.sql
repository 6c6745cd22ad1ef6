-- Each sample of the CPU load
SELECT startTime AS "Time",
       100 * jvmUser AS "JVM User (%)",
       100 * jvmSystem AS "JVM System (%)",
       100 * machineTotal AS "Machine (%)"
FROM "jdk.CPULoad"
ORDER BY startTime;
