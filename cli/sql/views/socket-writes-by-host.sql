-- Socket writes, by the host at the other end
SELECT eventHost AS "Host",
       count(*) AS "Writes",
       sum(bytesWritten) AS "Total Written (bytes)"
FROM "jdk.SocketWrite"
GROUP BY eventHost
ORDER BY "Total Written (bytes)" DESC, eventHost;
