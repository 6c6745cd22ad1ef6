-- Why compiled code was thrown away
SELECT reason AS "Reason",
       count(*) AS "Count"
FROM "jdk.Deoptimization"
GROUP BY reason
ORDER BY "Count" DESC, reason;
