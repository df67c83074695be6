add_subdirectory(c)
add_subdirectory(cli)
add_subdirectory(web)
