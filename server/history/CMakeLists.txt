orrery_room(history orrery::sim orrery::protocol)
