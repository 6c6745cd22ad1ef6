-- File reads, by path
SELECT path AS "Path",
       count(*) AS "Reads",
       sum(bytesRead) AS "Total Read (bytes)"
FROM "jdk.FileRead"
GROUP BY path
ORDER BY "Total Read (bytes)" DESC, path;
