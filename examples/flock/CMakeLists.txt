cmake_minimum_required(VERSION 3.21)
project(flock LANGUAGES C)

if(PROJECT_IS_TOP_LEVEL)
    find_package(orrery REQUIRED)
    if(NOT CMAKE_BUILD_TYPE)
        set(CMAKE_BUILD_TYPE Release)
    endif()
endif()

orrery_add_module(flock flock.c)
