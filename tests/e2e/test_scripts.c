// The project's own scripts: each check can fail, and scripts/setup waits for apt.
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/e2e.h"

static void write_script(const char *path, const char *body) {
    assert_return_code(chmod(write_file(path, formatted("#!/bin/sh\n%s\n", body)), 0755), errno);
}

static Result check_needs(const char *glibc, const char *flags) {
    write_file("library.c", "#include <sys/random.h>\n"
                            "long fill(char *byte) { return getrandom(byte, 1, 0); }\n");
    const char *compile = formatted("cc -shared -fPIC -o library.so library.c %s", flags);
    assert_exited(run((Command){.shell = compile}), 0);
    const char *check = SOURCE_DIR "/packaging/check-needs";
    return run((Command){.argv = LIST(check, glibc, "library.so")});
}

static void a_download_may_need_only_the_oldest_glibc(void **state) {
    (void)state;
    assert_output(check_needs("2.25", ""), "", "");

    Result later_symbol = check_needs("2.24", "");
    assert_exited(later_symbol, 1);
    assert_text(later_symbol.err,
                "library.so needs GLIBC_2.25, which glibc 2.24 lacks, for: getrandom\n");
    assert_has(check_needs("2.25", "-Wl,--no-as-needed -lm").err, "needs [libm.so.6]");
    assert_has(check_needs("2.25", "-Wl,-rpath,/opt/x").err, "needs the folder [/opt/x]");
}

static Result check_includes_with(const char *file, const char *header) {
    write_file("shim/base/a.c", "#include \"base/a.h\"\n#include \"base/b.h\"\n");
    write_file("cli/main.c", "#include \"engine/rules.h\"\n#include \"output/policy.h\"\n");
    write_file(file, formatted("#include \"%s\"\n", header));
    Result result = run((Command){.argv = LIST(SOURCE_DIR "/scripts/check-includes", ".")});
    unlink(file);
    return result;
}

static void includes_must_point_one_way(void **state) {
    (void)state;
    assert_output(check_includes_with("shim/engine/b.h", "base/a.h"), "", "");
    const char *const wrong[][3] = {{"shim/base/b.h", "engine/rules.h", "comes after it"},
                                    {"shim/hooks/b.c", "cli/report.h", "comes after it"},
                                    {"cli/run/run.c", "libc/real.h", "not for the command"},
                                    {"shim/other/b.c", "base/a.h", "no place in the order"},
                                    {"shim/base/b.c", "base/a.h", "loop"}};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        Result result = check_includes_with(wrong[i][0], wrong[i][1]);
        assert_exited(result, 1);
        assert_has(result.err, wrong[i][2]);
    }
}

static void the_runner_counts_and_fails(void **state) {
    (void)state;
    write_file("sample.c", "#include \"tests/support/skip.h\"\n"
                           "static void good(void **state) {}\n"
                           "static void bad(void **state) { fail(); }\n"
                           "static void absent(void **state) { skip_because(\"it is late\"); }\n"
                           "int main(void) {\n"
                           "    const struct CMUnitTest tests[] = {cmocka_unit_test(good),\n"
                           "        cmocka_unit_test(bad), cmocka_unit_test(absent)};\n"
                           "    return cmocka_run_group_tests(tests, NULL, NULL);\n"
                           "}\n");
    assert_exited(run((Command){.shell = "cc -I'" SOURCE_DIR "' -o sample sample.c -lcmocka"}), 0);
    Result result = run((Command){.argv = LIST(SOURCE_DIR "/scripts/run-tests", "./sample")});
    assert_exited(result, 1);
    assert_has(result.out, "\nskipped sample absent: it is late\n");
    assert_has(result.out, "\n1 passed, 1 failed, 1 skipped\n");
}

static int take_lock(const char *path) {
    int file = open(write_file(path, ""), O_RDWR | O_CLOEXEC);
    assert_return_code(fcntl(file, F_SETLK, &(struct flock){.l_type = F_WRLCK}), errno);
    return file;
}

// The real apt, in a folder of its own, with no sources and with gcc installed.
static Command setup_with_private_apt(void) {
    const char *const folders[] = {"etc/apt/apt.conf.d", "etc/apt/preferences.d",
                                   "var/lib/apt/lists/partial", "var/cache/apt/archives/partial"};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        make_folder(folders[i]);
    }
    write_file("etc/apt/sources.list", "");
    write_file("var/lib/dpkg/status",
               "Package: gcc\nStatus: install ok installed\nArchitecture: all\nVersion: 1\n");
    const char *config = write_file("apt.conf", formatted("Dir \"%s\";\n", scratch_folder()));
    write_script("bin/dpkg-query", "case $* in *' gcc') ;; *) echo installed ;; esac");
    write_script("bin/sudo", "exec \"$@\"");
    return (Command){.shell = formatted("APT_CONFIG='%s' PATH=\"$PWD/bin:$PATH\" '%s'", config,
                                        SOURCE_DIR "/scripts/setup")};
}

static void setup_waits_for_each_of_apts_locks(void **state) {
    (void)state;
    if (!file_exists("/usr/bin/apt-get")) {
        skip_because("it needs apt");
    }
    Command command = setup_with_private_apt();
    const char *const locks[] = {"var/lib/apt/lists/lock", "var/lib/dpkg/lock-frontend"};
    for (size_t i = 0; i < COUNT_OF(locks); i++) {
        int lock = take_lock(locks[i]);
        Process *setup = start(command);
        await_err(setup, "Waiting");
        close(lock);
        assert_exited(finish(setup), 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        E2E_TEST(a_download_may_need_only_the_oldest_glibc),
        E2E_TEST(includes_must_point_one_way),
        E2E_TEST(the_runner_counts_and_fails),
        E2E_TEST(setup_waits_for_each_of_apts_locks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
