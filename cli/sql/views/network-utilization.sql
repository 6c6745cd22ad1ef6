-- The traffic on each network interface
SELECT networkInterface AS "Network Interface",
       avg(readRate) AS "Average Read (bit/s)",
       max(readRate) AS "Peak Read (bit/s)",
       avg(writeRate) AS "Average Write (bit/s)",
       max(writeRate) AS "Peak Write (bit/s)"
FROM "jdk.NetworkUtilization"
GROUP BY networkInterface
ORDER BY networkInterface;
