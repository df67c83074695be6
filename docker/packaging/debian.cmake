# `cpack` makes a .deb of all that `cmake --install` gives, and the service.
set(service COMPONENT service EXCLUDE_FROM_ALL)
install(FILES docker/systemd/orrery.service DESTINATION lib/systemd/system ${service})
install(FILES docker/systemd/orrery.ini DESTINATION /etc/orrery ${service})
install(FILES LICENSE RENAME copyright TYPE DOC ${service})
install(DIRECTORY docs/ TYPE DOC ${service})
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} orrery ALL /
                                 ${PROJECT_BINARY_DIR} orrery service /)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Orrery authors")
set(CPACK_PACKAGE_DESCRIPTION
    "The server, orreryctl, a systemd unit, examples, and the libraries and headers for games in C.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_LIST_DIR}/debian/*)
include(CPack)
