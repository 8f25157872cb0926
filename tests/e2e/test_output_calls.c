// However a host prints, it loses its lines of noise and nothing else.
#include <string.h>

#include "tests/support/baseline.h"
#include "tests/support/e2e.h"

#define PLAIN "-O0 -U_FORTIFY_SOURCE"
#define FORTIFIED "-O2 -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2"

// Calls that are given a stream or a descriptor.
static const char *const calls_to_either_stream[] = {
    "write", "writev",         "dprintf",  "vdprintf",        "fprintf", "vfprintf",
    "fputs", "fputs_unlocked", "fwrite",   "fwrite_unlocked", "putc",    "putc_unlocked",
    "fputc", "fputc_unlocked", "fwprintf", "vfwprintf",       "fputws",  "fputws_unlocked",
    "putwc", "putwc_unlocked", "fputwc",   "fputwc_unlocked",
};

static const char *const calls_to_a_fixed_stream[] = {
    "printf",
    "vprintf",
    "puts",
    "putchar",
    "putchar_unlocked",
    "wprintf",
    "vwprintf",
    "putwchar",
    "putwchar_unlocked",
    "perror",
    "psignal",
    "warn",
    "warnx",
    "vwarn",
    "vwarnx",
    "err",
    "errx",
    "verr",
    "verrx",
    "error",
    "error_and_exit",
    "error_at_line",
};

// The shim must hold every unfinished line under the first rule, but not under the second.
static const char *const rule_sets[] = {
    LONG_HOLD DROP_NOISE_ANYWHERE,
    LONG_HOLD "rules = ({ match = \"^(?:\\S+ )?\\s*NOISE\"; action = \"drop\"; });",
};

static void assert_filtered_on_every_channel(const char *const *argv) {
    const Channel channels[] = {TO_FILE, TO_PIPE, TO_TERMINAL};
    for (size_t i = 0; i < COUNT_OF(channels); i++) {
        for (size_t rules = 0; rules < COUNT_OF(rule_sets); rules++) {
            assert_only_noise_is_lost((Command){
                .argv = argv, .rules = rule_sets[rules], .out = channels[i], .err = channels[i]});
        }
    }
}

static void assert_call_is_filtered(const char *call, const char *stream) {
    assert_filtered_on_every_channel(LIST(build_host("output/calls.c", PLAIN), call, stream));
    assert_filtered_on_every_channel(LIST(build_host("output/calls.c", FORTIFIED), call, stream));
}

static void call_to_either_stream(void **state) {
    assert_call_is_filtered(*state, "stdout");
    assert_call_is_filtered(*state, "stderr");
}

static void call_to_a_fixed_stream(void **state) {
    assert_call_is_filtered(*state, "its own");
}

// One name a line, without its version.
static Bytes dynamic_symbols(const char *which, const char *file) {
    const char *script = formatted("nm -D %s '%s' | awk '$(NF - 1) != \"A\" { print $NF }' |"
                                   " sed 's/@.*//'",
                                   which, file);
    Result result = run((Command){.shell = script});
    assert_text(result.err, "");
    return bytes_of(formatted("\n%s", result.out.data));
}

// Otherwise the fortified runs above would only repeat the plain ones.
static void fortified_host_uses_the_checked_and_inline_forms(void **state) {
    (void)state;
    const char *const forms[] = {"__printf_chk",   "__fprintf_chk",   "__vfprintf_chk",
                                 "__dprintf_chk",  "__vdprintf_chk",  "__wprintf_chk",
                                 "__fwprintf_chk", "__vfwprintf_chk", "__overflow"};
    Bytes plain = dynamic_symbols("--undefined-only", build_host("output/calls.c", PLAIN));
    Bytes fortified = dynamic_symbols("--undefined-only", build_host("output/calls.c", FORTIFIED));
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        assert_has(fortified, formatted("\n%s\n", forms[i]));
        assert_lacks(plain, formatted("\n%s\n", forms[i]));
    }
}

static void assert_iostreams_are_filtered(const char *compiler, const char *syncing) {
    const char *const streams[] = {"cout", "cerr", "clog", "wcout", "wcerr"};
    const char *const builds[] = {PLAIN, FORTIFIED};
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        const char *host = build(
            (Host){.source = "output/iostreams.cpp", .flags = builds[i], .compiler = compiler});
        for (size_t stream = 0; stream < COUNT_OF(streams); stream++) {
            assert_filtered_on_every_channel(LIST(host, streams[stream], syncing));
        }
    }
}

static void libstdcxx_synced(void **state) {
    (void)state;
    assert_iostreams_are_filtered("g++", "synced");
}

static void libstdcxx_unsynced(void **state) {
    (void)state;
    assert_iostreams_are_filtered("g++", "unsynced");
}

static void libcxx(void **state) {
    (void)state;
    assert_iostreams_are_filtered("clang++ -stdlib=libc++", "synced");
}

static void llvm_streams(void **state) {
    (void)state;
    const char *flags = "-O2 $(llvm-config --cxxflags --ldflags --libs support)";
    assert_filtered_on_every_channel(LIST(build_host("output/llvm_streams.cpp", flags)));
}

static void fortran(void **state) {
    (void)state;
    assert_filtered_on_every_channel(LIST(build_host("output/units.f90", "-O2")));
}

static void before_and_after_main(void **state) {
    (void)state;
    const char *library = build_library("output/outside_main.c", "libearly.so", "-DAS_LIBRARY");
    const char *host =
        build_host("output/outside_main.c", formatted("-Wl,--no-as-needed '%s'", library));
    assert_matches(run_without_shim((Command){.argv = LIST(host)}).out,
                   "^NOISE from the library's constructor.*main.*library's destructor");
    assert_filtered_on_every_channel(LIST(host));
}

static void library_needs_only_libc(void **state) {
    (void)state;
    Result needed =
        run((Command){.shell = "objdump -p \"$LIBQUIET\" | awk '$1 == \"NEEDED\" { print $2 }'"});
    // The dynamic loader is a part of glibc.
    Bytes others = lines_without(needed.out, "ld-linux");
    // So are these two, which old glibc keeps apart.
    assert_text(lines_without(lines_without(others, "libdl.so"), "libpthread.so"), "libc.so.6\n");
}

static void library_exports_only_the_names_of_libc_and_its_header(void **state) {
    (void)state;
    Lines libc_path = split_lines(run((Command){.shell = "cc -print-file-name=libc.so.6"}).out);
    assert_int_equal(libc_path.count, 1);
    // Old glibc lacks the last few, or has them in another of its libraries.
    Bytes libc_names = bytes_of(
        formatted("%s\n_Fork\nclose_range\nclosefrom\nexecveat\ndlopen\npthread_create\n"
                  "pidfd_spawn\npidfd_spawnp\nepoll_pwait2\ndlclose\ntgkill\npthread_kill\n"
                  "pthread_sigqueue\nGLIBC_2.34\n",
                  dynamic_symbols("--defined-only", libc_path.line[0]).data));
    Bytes header = read_file(SOURCE_DIR "/include/quiet.h");
    Bytes exported = dynamic_symbols("--defined-only", LIBQUIET);
    assert_has(exported, "\nwrite\n");

    Lines names = split_lines(exported);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.line[i];
        if (strncmp(name, "quiet_", strlen("quiet_")) == 0) {
            assert_has(header, formatted("%s(", name));
        } else if (*name != '\0' && strcmp(name, "__asan_default_options") != 0) {
            assert_has(libc_names, formatted("\n%s\n", name));
        }
    }
}

int main(void) {
    struct CMUnitTest rows[COUNT_OF(calls_to_either_stream) + COUNT_OF(calls_to_a_fixed_stream)];
    struct CMUnitTest *row = rows;
    for (size_t i = 0; i < COUNT_OF(calls_to_either_stream); i++) {
        const char *call = calls_to_either_stream[i];
        *row++ = row_test(call, call_to_either_stream, call);
    }
    for (size_t i = 0; i < COUNT_OF(calls_to_a_fixed_stream); i++) {
        const char *call = calls_to_a_fixed_stream[i];
        *row++ = row_test(call, call_to_a_fixed_stream, call);
    }
    const struct CMUnitTest tests[] = {
        E2E_TEST(fortified_host_uses_the_checked_and_inline_forms),
        E2E_TEST(libstdcxx_synced),
        E2E_TEST(libstdcxx_unsynced),
        E2E_TEST(libcxx),
        E2E_TEST(llvm_streams),
        E2E_TEST(fortran),
        E2E_TEST(before_and_after_main),
        E2E_TEST(library_needs_only_libc),
        E2E_TEST(library_exports_only_the_names_of_libc_and_its_header),
    };
    int failures = cmocka_run_group_tests(rows, NULL, NULL);
    return failures + cmocka_run_group_tests(tests, NULL, NULL);
}
