orrery_room(bodies orrery::sim)

# gcc packs an x and a y by way of memory, which stalls the processor for longer than it saves.
target_compile_options(orrery_bodies PRIVATE -fno-tree-slp-vectorize)
