# For add_subdirectory(unjag/.cmake), and for FetchContent with SOURCE_SUBDIR .cmake. It gives the target unjag::unjag.
cmake_minimum_required(VERSION 3.16...3.31)
project(unjag LANGUAGES CXX)

include("${CMAKE_CURRENT_LIST_DIR}/unjag-target.cmake")
_unjag_add_target("${CMAKE_CURRENT_LIST_DIR}/../include" GLOBAL)
