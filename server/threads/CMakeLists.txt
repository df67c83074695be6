orrery_room(threads orrery::core Threads::Threads)
