orrery_room(translate orrery::paths)
