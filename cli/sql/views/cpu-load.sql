-- Form: The least, average and greatest CPU load
SELECT 100 * min(jvmUser) AS "JVM User, Least (%)",
       100 * avg(jvmUser) AS "JVM User, Average (%)",
       100 * max(jvmUser) AS "JVM User, Greatest (%)",
       100 * min(jvmSystem) AS "JVM System, Least (%)",
       100 * avg(jvmSystem) AS "JVM System, Average (%)",
       100 * max(jvmSystem) AS "JVM System, Greatest (%)",
       100 * min(machineTotal) AS "Machine, Least (%)",
       100 * avg(machineTotal) AS "Machine, Average (%)",
       100 * max(machineTotal) AS "Machine, Greatest (%)"
FROM "jdk.CPULoad"
HAVING count(*) > 0;
