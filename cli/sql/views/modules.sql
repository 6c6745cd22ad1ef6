-- The modules that require others
SELECT DISTINCT source.name AS "Name"
FROM "jdk.ModuleRequire"
ORDER BY "Name";
