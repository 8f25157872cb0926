#include "tests/support/hosts.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>

#include "tests/support/assertions.h"
#include "tests/support/files.h"
#include "tests/support/fixture.h"

#define COMMON_FLAGS " -D_GNU_SOURCE -pthread -I'" SOURCE_DIR "'"

enum {
    COMPILE_TIMEOUT_SECONDS = 600
};

// FNV-1a.
static uint64_t add_to_hash(uint64_t hash, Bytes bytes) {
    for (size_t i = 0; i < bytes.size; i++) {
        hash = (hash ^ (unsigned char)bytes.data[i]) * 0x100000001b3;
    }
    return hash;
}

// The same command gives another host when PATH leads to other compilers, or they were upgraded.
static uint64_t hash_of_compilers(void) {
    static uint64_t hash;
    if (hash == 0) {
        const char *script = "for name in cc c++ gfortran clang++ go musl-gcc; do\n"
                             "    command -v $name\n"
                             "done | xargs -d '\\n' stat -L -c '%n %s %Y'";
        hash = add_to_hash(0xcbf29ce484222325, run((Command){.shell = script}).out);
    }
    return hash;
}

static uint64_t hash_of_inputs(const char *source, const char *command) {
    uint64_t hash = add_to_hash(hash_of_compilers(), bytes_of(command));
    hash = add_to_hash(hash, read_file(source));

    int folder_length = (int)(basename(source) - source);
    glob_t headers;
    if (glob(formatted("%.*s*.h", folder_length, source), 0, NULL, &headers) == 0) {
        for (size_t i = 0; i < headers.gl_pathc; i++) {
            hash = add_to_hash(hash, read_file(headers.gl_pathv[i]));
        }
        globfree(&headers);
    }
    return hash;
}

static const char *compiler_for(const char *extension) {
    if (strcmp(extension, ".c") == 0) {
        return "cc" COMMON_FLAGS;
    }
    return strcmp(extension, ".f90") == 0 ? "gfortran" : "c++" COMMON_FLAGS;
}

const char *build(Host host) {
    const char *source =
        host.source[0] == '/' ? host.source : formatted(SOURCE_DIR "/tests/hosts/%s", host.source);
    const char *file = basename(source);
    const char *extension = strchrnul(file, '.');
    const char *name =
        host.name != NULL ? host.name : formatted("%.*s", (int)(extension - file), file);
    const char *command = formatted("%s -o \"$RESULT\" '%s' %s",
                                    host.compiler != NULL ? host.compiler : compiler_for(extension),
                                    source, host.flags != NULL ? host.flags : "");

    const char *folder =
        formatted(BUILD_DIR "/hosts/%016llx", (unsigned long long)hash_of_inputs(source, command));
    const char *path = formatted("%s/%s", folder, name);
    if (file_exists(path)) {
        return path;
    }

    // Another test program may be building the same host, and its result must not be replaced
    // while it runs.
    make_folder(folder);
    const char *once = "[ -e \"$2\" ] || { sh -c \"$1\" && mv \"$RESULT\" \"$2\"; }";
    Result result =
        run((Command){.argv = LIST("flock", "-o", folder, "sh", "-c", once, "sh", command, path),
                      .env = LIST(formatted("RESULT=%s.unfinished", path)),
                      .timeout_seconds = COMPILE_TIMEOUT_SECONDS});
    if (result.status != 0) {
        fail_test("cannot build: %s\n%s", command, describe_result(result));
    }
    return path;
}

const char *build_host(const char *source, const char *flags) {
    return build((Host){.source = source, .flags = flags});
}

const char *build_library(const char *source, const char *name, const char *flags) {
    return build((Host){.source = source,
                        .flags = formatted("-shared -fPIC %s", flags != NULL ? flags : ""),
                        .name = name});
}
