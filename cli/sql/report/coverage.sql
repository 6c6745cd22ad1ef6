-- For each topic: what was found, or that it could not be checked.
WITH evidence AS (
    SELECT topic, process, eventType, count >= least AS is_enough
    FROM topics JOIN counted ON list_contains(types, replace(eventType, 'com.oracle.', ''))
    UNION ALL
    SELECT topic, process, eventType, least = 0
    FROM topics JOIN settings ON list_contains(types, eventType) AND name = 'enabled' AND value = 'true'
    WHERE eventType IN (SELECT name FROM event_types WHERE selected) AND process IN (SELECT process FROM processes)),
coverage AS (
    SELECT place, topic, types, need,
           count(DISTINCT process) FILTER (is_enough) AS checked,
           count(process) > 0 AS is_on,
           list_filter(types, lambda type: NOT list_contains(seen, type)) AS absent,
           (SELECT count(*) FROM processes) AS total,
           (SELECT count(*) FROM findings WHERE findings.topic = topics.topic) AS found
    FROM topics LEFT JOIN evidence USING (topic)
    LEFT JOIN (SELECT topic, list(DISTINCT replace(eventType, 'com.oracle.', '')) AS seen FROM evidence GROUP BY topic) USING (topic)
    GROUP BY place, topic, types, need, seen)
SELECT topic,
       CASE WHEN found > 0 THEN 'found' WHEN checked > 0 THEN 'clear' ELSE 'unknown' END AS outcome,
       CASE WHEN found = 0 AND checked = 0 AND is_on THEN 'not recorded: too few events to tell; it takes ' || need
            WHEN found = 0 AND checked = 0 THEN 'not recorded: it takes ' || array_to_string(types, ' or ')
            ELSE concat(CASE found WHEN 0 THEN 'nothing found' WHEN 1 THEN '1 finding' ELSE found || ' findings' END,
                        CASE WHEN found > 10 THEN ', of which the first 10 are shown' END,
                        CASE WHEN checked < total AND checked > 0
                             THEN printf('; not recorded in %d of %d processes', total - checked, total) END,
                        CASE WHEN need = '' AND absent != [] THEN '; not recorded: ' || array_to_string(absent, ', ') END)
       END AS text
FROM coverage
ORDER BY place;
