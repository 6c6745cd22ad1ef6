-- Form: The JVM and its arguments
SELECT pid AS "PID",
       jvmStartTime AS "VM Start",
       jvmName AS "Name",
       jvmVersion AS "Version",
       jvmArguments AS "VM Arguments",
       javaArguments AS "Program Arguments"
FROM "jdk.JVMInformation"
ORDER BY startTime DESC
LIMIT 1;
