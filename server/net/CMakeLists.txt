orrery_room(net orrery::protocol PkgConfig::LIBUV)
