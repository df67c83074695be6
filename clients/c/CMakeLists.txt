orrery_room(client orrery::protocol)
