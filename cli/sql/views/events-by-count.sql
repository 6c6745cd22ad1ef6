-- How many events each type has, the most frequent first
SELECT label AS "Event Type",
       count AS "Count"
FROM (SELECT eventType, count(*) AS count FROM events GROUP BY eventType) JOIN event_types ON name = eventType
ORDER BY "Count" DESC, "Event Type";
