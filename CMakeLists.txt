cmake_minimum_required(VERSION 3.24)
project(symcore LANGUAGES CXX)

option(SYMCORE_MODULE "Build the Python extension" ON)
option(SYMCORE_TESTS "Build the C++ tests" OFF)
option(SYMCORE_FUZZ "Build the fuzzers; see tests/fuzz/README.md" OFF)
set(SYMCORE_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# No contraction: the kernels' exact products, and one answer for one seed, rely on it.
if(MSVC)
  # /fp:precise does not contract since Visual Studio 2022. C5030 is for the [[gnu::...]] hints.
  add_compile_options(/fp:precise /bigobj /utf-8 /Zc:__cplusplus /wd5030)
  add_compile_definitions(NOMINMAX)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    add_compile_options(/clang:-ffp-contract=off)
  elseif(MSVC_VERSION LESS 1930)
    message(FATAL_ERROR "symcore needs Visual Studio 2022 or later.")
  endif()
else()
  add_compile_options(-Wall -Wextra -ffp-contract=off -fno-math-errno)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # False alarms in GCC 12's own string and intrinsics headers.
  add_compile_options(-Wno-restrict -Wno-uninitialized -Wno-maybe-uninitialized)
endif()
if(SYMCORE_SANITIZE)
  add_compile_options(-fsanitize=${SYMCORE_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${SYMCORE_SANITIZE})
endif()

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter OPTIONAL_COMPONENTS Development.Module)
find_package(Threads REQUIRED)
add_subdirectory(third_party)

file(GLOB engine_sources CONFIGURE_DEPENDS cpp/*/*.cpp)
list(FILTER engine_sources EXCLUDE REGEX "cpp/(bindings/[^/]*|kernels/kernels\\.cpp)$")
add_library(symcore STATIC ${engine_sources})
target_include_directories(symcore PUBLIC cpp)
target_link_libraries(symcore PUBLIC Threads::Threads PRIVATE symcore::xsimd symcore::eigen)

# Builds the kernels for one instruction set. xsimd's namespace is renamed too, so that the linker
# cannot mix functions from different builds.
function(add_kernels name)
  add_library(kernels_${name} OBJECT cpp/kernels/kernels.cpp)
  target_include_directories(kernels_${name} PRIVATE cpp)
  target_link_libraries(kernels_${name} PRIVATE symcore::xsimd)
  target_compile_definitions(kernels_${name} PRIVATE
    SYMCORE_INSTRUCTION_SET=${name} SYMCORE_KERNELS_NAME="${name}" xsimd=xsimd_${name})
  target_compile_options(kernels_${name} PRIVATE ${ARGN})
  target_sources(symcore PRIVATE $<TARGET_OBJECTS:kernels_${name}>)
endfunction()

# With Apple's and Microsoft's tools, CMAKE_SYSTEM_PROCESSOR is the host's even in a cross build.
if(APPLE AND CMAKE_OSX_ARCHITECTURES)
  set(processor "${CMAKE_OSX_ARCHITECTURES}") # a universal build gets the baseline alone
elseif(MSVC)
  set(processor "${CMAKE_CXX_COMPILER_ARCHITECTURE_ID}")
else()
  set(processor "${CMAKE_SYSTEM_PROCESSOR}")
endif()

add_kernels(baseline) # SSE2 on x86-64, NEON on Arm
if(processor MATCHES "^(x86_64|x64|AMD64|amd64)$")
  target_compile_definitions(symcore PRIVATE SYMCORE_X86)
  if(MSVC)
    # Both imply fused products, but MSVC does not define the macro that says so.
    add_kernels(avx2 /arch:AVX2 /D__FMA__)
    add_kernels(avx512 /arch:AVX512 /D__FMA__)
  else()
    add_kernels(avx2 -mavx2 -mfma)
    add_kernels(avx512 -mavx512f -mavx512cd -mavx512dq -mavx512bw -mfma)
  endif()
endif()

if(SYMCORE_MODULE)
  find_package(pybind11 3 CONFIG REQUIRED)
  file(GLOB binding_sources CONFIGURE_DEPENDS cpp/bindings/*.cpp)
  pybind11_add_module(_core NO_EXTRAS ${binding_sources})
  target_link_libraries(_core PRIVATE symcore)
  install(TARGETS _core DESTINATION symcore)
endif()

if(SYMCORE_TESTS)
  find_package(doctest REQUIRED)
  file(GLOB test_sources CONFIGURE_DEPENDS tests/cpp/*.cpp)
  add_executable(symcore_tests ${test_sources})
  target_link_libraries(symcore_tests PRIVATE symcore doctest::doctest)
endif()

if(SYMCORE_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
