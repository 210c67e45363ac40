# The kit, with the messages and the client that protoc generates from play.proto.

# Recent releases of protobuf bring a CMake package. Debian's is found by CMake's own module.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf QUIET)
endif()
find_package(gRPC CONFIG QUIET)
if(NOT TARGET protobuf::protoc OR NOT TARGET gRPC::grpc_cpp_plugin)
  message(FATAL_ERROR
    "gRPC for C++ was not found. On Debian, install it with:\n"
    "  apt install libgrpc++-dev libprotobuf-dev protobuf-compiler protobuf-compiler-grpc\n"
    "Or start from a project that needs only a compiler:\n"
    "  sedma new cpp FOLDER --stdio")
endif()

set(protos "${PROJECT_SOURCE_DIR}/proto")
set(out "${PROJECT_BINARY_DIR}/generated")
set(generated play.pb.h play.pb.cc play.grpc.pb.h play.grpc.pb.cc)
list(TRANSFORM generated PREPEND "${out}/sedma/v1/")
file(MAKE_DIRECTORY "${out}")
add_custom_command(
  OUTPUT ${generated}
  COMMAND protobuf::protoc -I . "--cpp_out=${out}" "--grpc_out=${out}"
          "--plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>" sedma/v1/play.proto
  WORKING_DIRECTORY "${protos}"
  DEPENDS "${protos}/sedma/v1/play.proto"
  VERBATIM)

add_library(sedma STATIC player.cpp stream.cpp ${generated})
target_include_directories(sedma PUBLIC "${PROJECT_SOURCE_DIR}")
target_include_directories(sedma SYSTEM PUBLIC "${out}")
target_link_libraries(sedma PUBLIC protobuf::libprotobuf PRIVATE gRPC::grpc++)
