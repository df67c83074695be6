orrery_room(loader orrery::games orrery::lua PkgConfig::XXHASH Threads::Threads ${CMAKE_DL_LIBS})
