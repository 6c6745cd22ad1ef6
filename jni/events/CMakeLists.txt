target_sources(jfrc_objects PRIVATE events.c)
foreach(folder source gc heap threads vm periodic)
    add_subdirectory(${folder})
endforeach()
