cxx_compiler_version: ["15.2"]
c_stdlib: [sysroot]
c_stdlib_version: ["2.28"]
