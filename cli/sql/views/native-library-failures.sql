-- Shared libraries that failed to load or unload
SELECT operation AS "Operation",
       name AS "Library",
       errorMessage AS "Error Message"
FROM (SELECT 'Native Library Load' AS operation, * FROM "jdk.NativeLibraryLoad"
      UNION ALL BY NAME SELECT 'Native Library Unload' AS operation, * FROM "jdk.NativeLibraryUnload")
WHERE NOT success
ORDER BY startTime;
