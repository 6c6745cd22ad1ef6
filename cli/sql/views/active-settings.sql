-- The last settings of each event type
SELECT coalesce(any_value(types.label), eventType) AS "Event Type",
       arg_max(value, startTime) FILTER (setting.name = 'enabled') AS "Enabled",
       arg_max(value, startTime) FILTER (setting.name = 'threshold') AS "Threshold",
       arg_max(value, startTime) FILTER (setting.name = 'stackTrace') AS "Stack Trace",
       arg_max(value, startTime) FILTER (setting.name = 'period') AS "Period",
       arg_max(value, startTime) FILTER (setting.name = 'cutoff') AS "Cutoff",
       arg_max(value, startTime) FILTER (setting.name = 'throttle') AS "Throttle"
FROM "jdk.ActiveSetting" AS setting LEFT JOIN event_types AS types ON types.name = eventType
GROUP BY eventType, CASE WHEN eventType IS NULL THEN id END
ORDER BY "Event Type";
