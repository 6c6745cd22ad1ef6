-- The findings, the gravest first.
SELECT CASE WHEN score >= 50 THEN 'warning' ELSE 'note' END AS level,
       title,
       CASE WHEN (SELECT count(*) FROM processes) > 1 THEN label END AS place,
       evidence,
       advice
FROM findings JOIN processes USING (process)
QUALIFY row_number() OVER (PARTITION BY topic ORDER BY score DESC, process, title) <= 10
ORDER BY score DESC, process, title;
