pkg_check_modules(LUA REQUIRED lua5.4)
find_library(LUA_ARCHIVE liblua5.4.a HINTS ${LUA_LIBRARY_DIRS} REQUIRED)

# The interpreter calls libc's pow for `^` and strcoll for `<`, and both differ from machine to
# machine. So the room takes the parts of Lua that it uses, and redirects those two calls.
set(interpreter ${CMAKE_CURRENT_BINARY_DIR}/interpreter.o)
set(parts luaopen_base luaopen_math luaopen_string luaopen_table luaopen_utf8)
list(TRANSFORM parts PREPEND -Wl,--undefined=)
add_custom_command(
    OUTPUT ${interpreter} DEPENDS ${LUA_ARCHIVE}
    COMMAND ${CMAKE_C_COMPILER} -r -nostdlib ${parts} ${LUA_ARCHIVE} -o ${interpreter}
    COMMAND ${CMAKE_OBJCOPY} --redefine-sym pow=orr_pow --redefine-sym strcoll=strcmp
            ${interpreter}
    COMMAND ${CMAKE_OBJCOPY} --redefine-sym stdin=script__stdin
            --redefine-sym stdout=script__stdout --redefine-sym stderr=script__stderr
            ${interpreter})

orrery_room(lua orrery::bodies orrery::data orrery::translate PkgConfig::XXHASH
            Threads::Threads)
target_sources(orrery_lua PRIVATE ${interpreter})
target_include_directories(orrery_lua SYSTEM PUBLIC ${LUA_INCLUDE_DIRS})
target_compile_options(orrery_lua PRIVATE -fopenmp-simd
                       $<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>) # not every loop can be vectorized
