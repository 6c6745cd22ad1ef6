-- Form: The processor
SELECT cpu AS "Type",
       sockets AS "Sockets",
       cores AS "Cores",
       hwThreads AS "Hardware Threads",
       description AS "Description"
FROM "jdk.CPUInformation"
ORDER BY startTime DESC
LIMIT 1;
