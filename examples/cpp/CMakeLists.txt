cmake_minimum_required(VERSION 3.25)
project(route_tickets LANGUAGES CXX)

find_package(tightfit 0.1 REQUIRED)

add_executable(route_tickets route_tickets.cpp)
target_link_libraries(route_tickets PRIVATE tightfit::tightfit)
