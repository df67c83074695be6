orrery_room(host orrery::history)
