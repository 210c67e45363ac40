cmake_minimum_required(VERSION 3.16)
project(bot LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_subdirectory(sedma)

add_executable(bot bot.cpp)
target_link_libraries(bot PRIVATE sedma)
# The generator expression keeps Visual Studio from adding a folder for the configuration.
set_target_properties(bot PROPERTIES RUNTIME_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}>")
