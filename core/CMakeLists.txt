orrery_room(core m)
target_compile_options(orrery_core PUBLIC -ffp-contract=off)
