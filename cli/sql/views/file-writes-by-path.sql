-- File writes, by path
SELECT path AS "Path",
       count(*) AS "Writes",
       sum(bytesWritten) AS "Total Written (bytes)"
FROM "jdk.FileWrite"
GROUP BY path
ORDER BY "Total Written (bytes)" DESC, path;
