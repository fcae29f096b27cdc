cmake_minimum_required(VERSION 3.16)
project(consumer CXX)

# Neither C++20 nor xsimd is asked for here: the target must bring both.
find_package(unjag 0.1 REQUIRED)
add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE unjag::unjag)
