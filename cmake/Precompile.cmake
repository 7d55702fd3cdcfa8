# Precompiled headers of other projects, which are most of what an unoptimised build reads.

option(SHMTRACE_PRECOMPILE "Precompile other projects' headers" OFF)

# Lets `target` start from the headers for `kind`: tests or libraries. One copy serves all of a kind.
function(shmtrace_precompile target kind)
  # GCC's build of the libraries goes without, and so still shows an include that is missing.
  if(NOT SHMTRACE_PRECOMPILE OR (kind STREQUAL libraries AND NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang))
    return()
  endif()
  set(provider precompiled_for_${kind})
  if(NOT TARGET ${provider})
    set(empty ${PROJECT_BINARY_DIR}/${provider}.c ${PROJECT_BINARY_DIR}/${provider}.cpp)
    foreach(file IN LISTS empty)
      file(CONFIGURE OUTPUT ${file} CONTENT "")
    endforeach()
    add_library(${provider} OBJECT ${empty})
    target_link_libraries(${provider} PRIVATE fmt::fmt)
    set(headers algorithm array deque filesystem functional map memory optional set span string thread
      unordered_map variant vector fmt/format.h)
    if(kind STREQUAL tests)
      list(APPEND headers gmock/gmock.h nlohmann/json.hpp)
      target_link_libraries(${provider} PRIVATE GTest::gmock nlohmann_json::nlohmann_json)
      target_compile_options(${provider} PRIVATE -O0)
    else()
      set_target_properties(${provider} PROPERTIES
        POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
    endif()
    list(TRANSFORM headers REPLACE .+ "$<$<COMPILE_LANGUAGE:CXX>:<\\0$<ANGLE-R>>")
    # A target with files in C needs a header for those too.
    target_precompile_headers(${provider} PRIVATE <stddef.h> ${headers})
  endif()
  target_precompile_headers(${target} REUSE_FROM ${provider})
endfunction()
