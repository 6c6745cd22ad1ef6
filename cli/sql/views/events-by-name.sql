-- How many events each type has, by name
SELECT label AS "Event Type",
       count AS "Count"
FROM (SELECT eventType, count(*) AS count FROM events GROUP BY eventType) JOIN event_types ON name = eventType
ORDER BY "Event Type";
