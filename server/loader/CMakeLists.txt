orrery_room(loader orrery::games)
