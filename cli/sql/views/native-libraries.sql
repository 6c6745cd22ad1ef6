-- The shared libraries of the process
SELECT name AS "Name",
       printf('0x%08X', arg_max(baseAddress, startTime)) AS "Base Address",
       printf('0x%08X', arg_max(topAddress, startTime)) AS "Top Address"
FROM "jdk.NativeLibrary"
GROUP BY name
ORDER BY name;
