-- The recordings that were running
SELECT arg_max(recordingStart, startTime) AS "Start",
       arg_max(recordingDuration, startTime) AS "Duration",
       arg_max(name, startTime) AS "Name",
       arg_max_null(destination, startTime) AS "Destination",
       arg_max(maxAge, startTime) AS "Max Age",
       arg_max(maxSize, startTime) AS "Max Size (bytes)"
FROM "jdk.ActiveRecording"
GROUP BY process, id
ORDER BY "Start";
