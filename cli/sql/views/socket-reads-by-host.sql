-- Socket reads, by the host at the other end
SELECT eventHost AS "Host",
       count(*) AS "Reads",
       sum(bytesRead) AS "Total Read (bytes)"
FROM "jdk.SocketRead"
GROUP BY eventHost
ORDER BY "Total Read (bytes)" DESC, eventHost;
