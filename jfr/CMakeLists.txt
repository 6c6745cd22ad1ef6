foreach(folder format constants reader archive recorder blackbox runtime emit sampler api)
    add_subdirectory(${folder})
endforeach()
