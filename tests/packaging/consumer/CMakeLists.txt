cmake_minimum_required(VERSION 3.19)
project(consumer CXX)

# Neither C++20 nor xsimd is asked for here: the target must bring both.
if(CHECKOUT)
  add_subdirectory("${CHECKOUT}/.cmake" unjag)
elseif(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(unjag GIT_REPOSITORY "${REPOSITORY}" GIT_TAG main SOURCE_SUBDIR .cmake)
  FetchContent_MakeAvailable(unjag)
else()
  set(WANTED 0.1 CACHE STRING "A version of unjag, or a range")
  find_package(unjag ${WANTED} REQUIRED)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE unjag::unjag)
