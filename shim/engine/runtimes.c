#include "engine/runtimes.h"

#include "base/glob.h"

// These lists are globs over file names, with commas between them.
static const char C_RUNTIMES[] =
    "libc.so*, libc-2.*, libpthread.so*, libpthread-2.*, libdl.so*, libdl-2.*, ld-linux*,"
    "libstdc++*, libc++*, libgfortran*, libgcc_s.so*,"
    "libasan.*, libtsan.*, libubsan.*, libclang_rt.*";

static const char LANGUAGE_RUNTIMES[] =
    "libpython[23]*, libpypy*, libruby*, libperl*, libphp*, libR.so*, libnode.*, libuv.*,"
    "libjvm.*, libjava.*, libnio.*, libjli.*, libjulia*, liblua*, libtcl[0-9]*, libguile-*,"
    "libcoreclr.*, libSystem.Native.*, libmono*, libcob.*, libgphobos*, libHS*, libgo.*, "
    "libstd-*.so, libgnat-*,"
    "libswiftCore.*, libflang*, libifcore*, libpgf90*, libnvf.*, liboctinterp.*, liboctave.*,"
    // Line editors print an interpreter's prompts.
    "libreadline*, libedit*";

// Globs over paths: the folders in which runtimes keep their own native modules.
static const char LANGUAGE_MODULES[] =
    "*/lib-dynload/*, */auto/IO/IO.so, */auto/POSIX/POSIX.so, */auto/PerlIO/*,"
    "*/ruby/[0-9]*/io/*, */R/modules/*, */R/library/utils/libs/*, */php/*/readline.so,"
    "*/php/*/opcache.so";

static const char LANGUAGE_PROGRAMS[] =
    "python*, pypy*, ruby*, perl*, php*, R, Rscript, node, nodejs, java, julia, lua*, deno, bun";

static const char LAUNCHERS[] = "mpirun*, mpiexec*, orterun, orted, oshrun, prterun, prun, prte,"
                                "prted, srun, slurmstepd, hydra_*";

static bool is_listed(const char *globs, const char *name) {
    for (struct text item; glob_list_next(&globs, &item);) {
        char glob[32] = "";
        memcpy(glob, item.bytes, item.length < sizeof glob ? item.length : sizeof glob - 1);
        if (glob_matches(glob, name)) {
            return true;
        }
    }
    return false;
}

enum object_kind object_kind_of(const char *path) {
    const char *name = basename(path);
    if (*name == '\0') {
        return OBJECT_PROGRAM;
    }
    if (is_listed(C_RUNTIMES, name)) {
        return OBJECT_RUNTIME;
    }
    const bool is_language =
        is_listed(LANGUAGE_RUNTIMES, name) || is_listed(LANGUAGE_MODULES, path);
    return is_language ? OBJECT_LANGUAGE : OBJECT_LIBRARY;
}

bool program_is_language(const char *name) {
    return is_listed(LANGUAGE_PROGRAMS, name);
}

bool program_is_launcher(const char *name) {
    return is_listed(LAUNCHERS, name);
}
