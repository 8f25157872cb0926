// Compiles the programs and libraries in tests/hosts when a test first needs them.
#pragma once

typedef struct {
    const char *source;   // In tests/hosts, unless it is absolute.
    const char *flags;    // Shell text. It follows the source, so it may name libraries.
    const char *compiler; // Default: cc, c++ or gfortran, by the extension. Shell text.
    const char *name;     // Of the result. Default: the source's, less its extension.
} Host;

// Runs `COMPILER -o RESULT SOURCE FLAGS` and returns the result's absolute path. The default C and
// C++ compilers also get -D_GNU_SOURCE, -pthread and the repository as an include path. Results
// are cached in the build folder until the source, a header beside it, the command or a compiler
// changes.
const char *build(Host host);

// A program. The flags may be NULL.
const char *build_host(const char *source, const char *flags);

// A shared library with this file name. To link a host with it, put its path in the host's flags.
const char *build_library(const char *source, const char *name, const char *flags);
