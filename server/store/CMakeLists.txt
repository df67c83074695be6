orrery_room(store orrery::protocol Threads::Threads)
