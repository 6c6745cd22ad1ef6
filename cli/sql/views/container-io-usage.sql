-- Form: The block I/O that the container has done
SELECT serviceRequests AS "Requests",
       dataTransferred AS "Transferred (bytes)"
FROM "jdk.ContainerIOUsage"
ORDER BY startTime DESC
LIMIT 1;
