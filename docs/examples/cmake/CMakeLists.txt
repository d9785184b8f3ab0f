cmake_minimum_required(VERSION 3.20)
project(train_crf C)

find_package(Kiln 0.1 REQUIRED)
kiln_add_library(crf GRAPH ../crf/crf.mlir)

add_executable(train ../crf/main.c)
target_link_libraries(train PRIVATE crf)
