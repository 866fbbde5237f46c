c_compiler_version: ["15.2"]
cxx_compiler_version: ["15.2"]
c_stdlib: [sysroot]
# For _Fork.
c_stdlib_version: ["2.34"]
