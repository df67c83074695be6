orrery_program(orrery orrery::daemon)
