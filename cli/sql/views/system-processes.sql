-- The processes of the machine
SELECT min(startTime) AS "First Seen",
       max(startTime) AS "Last Seen",
       eventPid AS "PID",
       arg_min(commandLine, startTime) AS "Command Line"
FROM "jdk.SystemProcess"
GROUP BY host, eventPid
ORDER BY "First Seen", try_cast(eventPid AS BIGINT);
