orrery_program(orreryctl orrery::client)
