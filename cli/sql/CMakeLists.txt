# The SQL, lists and pages, as the initialisers of a C array.
file(GLOB embedded RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS engine/*.sql view-types.txt report/*.html report/*.txt
     report/*.sql report/*/*.sql views/*.sql)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${embedded})
set(initialisers "")
foreach(path ${embedded})
    file(READ ${path} bytes HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
    string(APPEND initialisers "{\"${path}\", \"${bytes}\"},\n")
endforeach()
file(CONFIGURE OUTPUT sql_embedded.inc CONTENT "${initialisers}")

target_sources(jfrc PRIVATE
    export.c options.c report.c sql.c view.c
    engine/database.c engine/duckdb.c engine/embedded.c engine/fill.c engine/scan.c
    report/page.c report/template.c
    results/cells.c results/layouts.c
    tables/catalog.c tables/columns.c tables/dataset.c tables/survey.c)
target_include_directories(jfrc PRIVATE ${CMAKE_CURRENT_BINARY_DIR} ${XXHASH_INCLUDE_DIRS})
set_source_files_properties(export.c TARGET_DIRECTORY jfrc PROPERTIES COMPILE_DEFINITIONS XXH_INLINE_ALL)
target_link_libraries(jfrc PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

install(FILES jfrc-sql.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
