// Installed from a clone, and from the .deb, it works with the checkout gone.
#include "tests/support/e2e.h"

static Result succeed(const char *script) {
    Result result =
        run((Command){.shell = formatted("set -e; %s", script), .timeout_seconds = 600});
    assert_exited(result, 0);
    return result;
}

// The clone is of the files as they are now, whether or not they have been committed.
static void clone_the_project(void) {
    succeed("mkdir origin; cd origin; git init -q\n"
            "git config gc.auto 0; git config maintenance.auto false\n"
            "(cd '" SOURCE_DIR "' && tar c --exclude=./build --exclude=./.git .) | tar x\n"
            "git add .; git -c user.name=test -c user.email=test@example.invalid commit -qm all\n"
            "cd ..; git clone -q \"file://$PWD/origin\" checkout; rm -rf origin");
}

static void assert_does_the_main_job(const char *prefix) {
    const char *vendor = build_library(SOURCE_DIR "/demo/vendor.cpp", "libvendor.so", NULL);
    const char *app = build_host(SOURCE_DIR "/demo/host.cpp", vendor);
    assert_has(run((Command){.argv = LIST(app)}).out, "Skipped");
    const Command commands[] = {
        {.argv = LIST(app), .env = LIST(formatted("LD_PRELOAD=%s/lib/libquiet.so", prefix))},
        {.argv = LIST(formatted("%s/bin/quiet", prefix), "run", "-p", "migraphx", "--", app)},
    };
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        Result result = run(commands[i]);
        assert_exited(result, 0);
        assert_text(result.err, "");
        assert_matches(result.out,
                       "^(\\{\"event\":\"batch done\",\"worker\":.,\"batch\":.\\}\n){6}$");
    }
}

static void assert_has_manual(const char *prefix) {
    const char *man = formatted("man --warnings -M '%s/share/man'", prefix);
    Result command = succeed(formatted("%s 1 quiet", man));
    Result rules = succeed(formatted("%s 5 quiet.conf", man));
    assert_has(command.out, "--explain");
    assert_has(rules.out, "(?<configs>\\d+)");
    assert_text(command.err, "");
    assert_text(rules.err, "");
}

static void assert_links_the_manuals_example(const char *prefix) {
    const char *script =
        formatted("sed -n '/^```c$/,/^```$/{/```/!p}' '" SOURCE_DIR "/docs/api.md' >example.c\n"
                  "export PKG_CONFIG_PATH='%1$s/lib/pkgconfig:%1$s/share/pkgconfig'\n"
                  "cc -o example example.c $(pkg-config --cflags --libs libquiet)\n"
                  "LD_LIBRARY_PATH='%1$s/lib' ./example",
                  prefix);
    assert_text(succeed(script).out, "got resnet50: Skipped 3 configs\n");
}

static Bytes completions(const char *prefix, const char *words) {
    const char *script = formatted(". \"$0/share/bash-completion/completions/quiet\"\n"
                                   "COMP_WORDS=(\"$0/bin/quiet\" %s)\n"
                                   "COMP_CWORD=$((${#COMP_WORDS[@]} - 1))\n"
                                   "_quiet; echo \"${COMPREPLY[*]}\"",
                                   words);
    return run((Command){.argv = LIST("bash", "-c", script, prefix)}).out;
}

static void assert_completes(const char *prefix) {
    assert_text(completions(prefix, "su"), "suggest\n");
    assert_text(completions(prefix, "run -p mig"), "migraphx\n");
    assert_text(completions(prefix, "filter --ex"), "--explain\n");
    assert_text(completions(prefix, "run -- app -p mig"), "\n");
}

// One test, so that the project is built only once.
static void installs_and_uninstalls(void **state) {
    (void)state;
    clone_the_project();
    succeed("make -C checkout -j\"$(nproc)\" install deb PREFIX=\"$PWD/prefix\"\n"
            "dpkg-deb -x checkout/build/libquiet_*.deb unpacked\n"
            "make -C checkout install DESTDIR=\"$PWD/stage\" PREFIX=/opt/quiet");
    assert_true(file_exists("stage/opt/quiet/lib/libquiet.so"));
    assert_matches(succeed("dpkg-deb -f checkout/build/*.deb Depends").out,
                   "^libc6 \\(>= 2\\.[0-9]+\\)\n$");
    succeed("make -C checkout uninstall DESTDIR=\"$PWD/stage\" PREFIX=/opt/quiet; rm -rf checkout");
    assert_text(succeed("find stage -type f").out, "");

    const char *const prefixes[] = {scratch_path("prefix"), scratch_path("unpacked/usr")};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        assert_does_the_main_job(prefixes[i]);
        assert_has_manual(prefixes[i]);
        assert_completes(prefixes[i]);
        assert_links_the_manuals_example(prefixes[i]);
    }
    assert_has(read_file("unpacked/usr/share/doc/libquiet/libconfig.copyright"), "Lindner");
    assert_has(read_file("unpacked/usr/share/doc/libquiet/pcre2.copyright"), "Cambridge");
}

int main(void) {
    const struct CMUnitTest tests[] = {E2E_TEST(installs_and_uninstalls)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
