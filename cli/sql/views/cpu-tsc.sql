-- Form: The clock that events are timed with
SELECT fastTimeAutoEnabled AS "Trusted Platform",
       fastTimeEnabled AS "Fast Time",
       fastTimeFrequency AS "Fast Time Frequency in Hz",
       osFrequency AS "OS Frequency in Hz"
FROM "jdk.CPUTimeStampCounter"
ORDER BY startTime DESC
LIMIT 1;
