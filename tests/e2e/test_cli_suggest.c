// quiet suggest: from a noisy log or command to a rule file that works.
#include <errno.h>
#include <stdio.h>

#include "tests/support/e2e.h"

#define QUIET(...) LIST((QUIET_COMMAND), __VA_ARGS__)
#define LIBTIFF_CASE SOURCE_DIR "/tests/real-libraries/libtiff-threads/"
#define PYTHON "/usr/bin/python3"
#define ACTIVE_RULE "\n  { name = "
#define INACTIVE_RULE "\n  # { name = "

// Saves the suggestion as my.conf, which must pass the check without a warning.
static Result suggest(const char *const *argv) {
    Result result = run((Command){.argv = argv});
    assert_exited(result, 0);
    write_file_bytes("my.conf", result.out);
    Result checked = run((Command){.argv = QUIET("check", "my.conf")});
    assert_text(checked.err, "");
    assert_exited(checked, 0);
    return result;
}

static Bytes suggest_for(Bytes log) {
    return suggest(QUIET("suggest", write_file_bytes("today.log", log))).out;
}

// As stderr, where a NUL does not mark the log as binary.
static Bytes filtered(Bytes log) {
    const char *path = write_file_bytes("tomorrow.log", log);
    Result result =
        run((Command){.argv = QUIET("filter", "-c", "my.conf", "--stream", "stderr", path)});
    assert_exited(result, 0);
    assert_text(result.err, "");
    return result.out;
}

static void silences_libtiff_and_leaves_the_application(void **state) {
    (void)state;
    assert_output(run((Command){.argv = LIST(PYTHON, LIBTIFF_CASE "make_image.py")}), "", "");
    const char *host = build_host(LIBTIFF_CASE "host.c", "-O2 -ltiff");
    const Bytes rules = suggest(QUIET("suggest", "--", host)).out;
    assert_matches(rules, "lines in all from the library libtiff\\.so[.0-9]*");
    assert_has(rules, "# mute = [ \"libtiff*\" ];");
    assert_has(rules, "lines from the application itself, host.\n  # Off, as");
    assert_has(rules, "presets = [ \"libtiff\" ];");

    write_file("long-hold.conf", "hold_ms = 600000;");
    Result result =
        run((Command){.argv = QUIET("run", "-c", "my.conf", "-c", "long-hold.conf", "--", host)});
    assert_exited(result, 0);
    assert_text(lines_without(result.err, "{\"worker\":"), "host: before\nhost: after\n");
    assert_int_equal(count_text(result.err, "\n{\"worker\":"), 20000);
    assert_lacks(result.err, "TIFF");
}

static void pythons_prints_are_the_applications(void **state) {
    (void)state;
    const char *script = SOURCE_DIR "/tests/hosts/cli/speaker.py";
    const char *vendor = build_library("cli/vendor.c", "libvendor.so", NULL);
    const Bytes rules = suggest(QUIET("suggest", "--", PYTHON, script, vendor)).out;
    assert_int_equal(count_text(rules, "5 lines from the library libvendor.so"), 2);
    assert_int_equal(count_text(rules, "5 lines from the application itself"), 2);

    // Both say "retrying", and only the library's numbers have two digits.
    Result result = run((Command){.argv = QUIET("run", "-c", "my.conf", PYTHON, script, vendor)});
    assert_int_equal(count_text(result.out, "of the job\n"), 5);
    assert_matches(result.err, "^(retrying in [0-4] s\n){5}$");
}

static const char *build_solver(void) {
    return build_host("suggest/app.c", build_library("suggest/solver.c", "libsolver.so.1", NULL));
}

static void banner_and_callback_go_and_results_stay(void **state) {
    (void)state;
    const char *app = build_solver();
    const Bytes rules = suggest(QUIET("suggest", "--", app)).out;
    assert_has(rules, "\n# mute = [ \"libsolver*\", \"via:libsolver*\" ];\n");
    assert_has(rules, "via = \"libsolver*\";");
    assert_has(rules, "what may be results");
    assert_output(run((Command){.argv = QUIET("run", "-c", "my.conf", app)}),
                  repeated("step done\nresidual = 0.5\n", 3), "solver: cannot converge\n");
    assert_lacks(suggest(QUIET("suggest", "--drop-library", "libsolver*", "--", app)).out,
                 "library =");
    assert_lacks(suggest(QUIET("suggest", "--mute", "libsolver*", "--", app)).out, "library =");
}

static const char *ask(void) {
    return build_host("suggest/ask.c", "-ldl");
}

static const char *library(const char *name) {
    return build_library("suggest/say.c", name, NULL);
}

// What is left of a text that this library prints under my.conf.
static Bytes left_of(const char *name, const char *text) {
    const Result result =
        run((Command){.argv = QUIET("run", "-c", "my.conf", ask(), library(name), text)});
    assert_exited(result, 0);
    return result.err;
}

static void librarys_rules_hold_for_the_next_input_and_release(void **state) {
    (void)state;
    const char *today = "spec {\n  input: news.txt\n  size: 200\n}\n"
                        "train.cc(181) INFO: foo 1.2.0 has 800 rows, 12 MB, on node01\n"
                        "sync ended with status 0\n";
    suggest(QUIET("suggest", "--", ask(), library("libfoo-1a2b3c4d.so.1"), today));
    const char *others =
        "train.cc(181) ERROR: foo 1.2.0 has 800 rows, 12 MB, on node01\nsync ended with status 1\n";
    const char *next = "spec {\n  input: /data/v2/subtitles\n  size: 32000\n}\n"
                       "train.cc(190) INFO: foo 1.10.3 has 9 rows, 1.5 GB, on gpu.example.org\n"
                       "sync ended with status 0\n";
    assert_text(left_of("libfoo-9e8f7a6b.so.2", formatted("%s%s", next, others)), others);
    assert_text(left_of("libbar.so", next), next);
}

static void librarys_blank_lines_go_with_their_message(void **state) {
    (void)state;
    const char *const messages[] = {
        "Generic Warning: In ./vtkThreshold.cxx, line 72\nvtkThreshold::Lower was deprecated for "
        "VTK 9.1 and will be removed in a future version.\n\n",
        "the cache is cold\n\n",
        "\nthe cache is cold\n",
        "\nWARNING: slow path\n  in use\n\n",
    };
    for (size_t i = 0; i < COUNT_OF(messages); i++) {
        const char *text = repeated(messages[i], 3);
        suggest(QUIET("suggest", "--", ask(), library("libfoo.so"), text, "-", "done\n\n"));
        assert_output(run((Command){.argv = QUIET("run", "-c", "my.conf", ask(),
                                                  library("libfoo.so"), text, "-", "done\n\n")}),
                      "", "done\n\n");
    }
}

static void what_continues_an_error_gets_no_active_rule(void **state) {
    (void)state;
    const char *foo = library("libfoo.so");
    // Each text is one output call.
    const char *const cases[][3] = {
        {"a.xml:2: parser error : odd tag\n", "some text</b>\n", "        ^\n"},
        {"ERROR: no device\nsee the manual\n", "", ""},
        {"ERROR: no device\n", "see the manual\n", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *const *texts = cases[i];
        const Bytes rules = suggest(QUIET("suggest", "--", ask(), foo, texts[0], foo, texts[1], foo,
                                          texts[2], foo, "INFO: cache is cold\n"))
                                .out;
        assert_int_equal(count_text(rules, ACTIVE_RULE), 1);
        assert_has(rules, ACTIVE_RULE "\"cache-cold\"");
    }
}

static void quoted_input_goes_with_its_message(void **state) {
    (void)state;
    const char *today = "a.xml:2: parser error : odd tag\nsome text</b>\n        ^\n";
    suggest(QUIET("suggest", "--only", "odd tag", "--", ask(), library("libfoo.so"), today));
    const char *other = "b.xml:7: parser error : odd name\n<c>\n ^\n";
    assert_text(
        left_of("libfoo.so", formatted("b.xml:9: parser error : odd tag\n<i>\n^\n%s", other)),
        other);
}

static void line_that_comes_in_slow_pieces_gets_a_rule(void **state) {
    (void)state;
    const char *foo = library("libfoo.so");
    const char *const cases[][2] = {{"loading tables ... ", "done\n"}, {"\rstep 1", "\rstep 2\n"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *job = formatted("%s %s '%s' sleep 0.3 %s '%s' - 'own line\n'", ask(), foo,
                                    cases[i][0], foo, cases[i][1]);
        assert_lacks(suggest(QUIET("suggest", "--", "sh", "-c", job)).err, "did not see");
        const Result result =
            run((Command){.argv = QUIET("run", "-c", "my.conf", "sh", "-c", job)});
        assert_text(result.err, "own line\n");
    }
}

static void hidden_lines_are_replayed_after_a_failure(void **state) {
    (void)state;
    const char *text = "certificate expired\n";
    assert_has(suggest(QUIET("suggest", "--", ask(), library("libfoo.so"), text)).out,
               "Read it before");
    const Result failed = run((Command){
        .argv = QUIET("run", "-c", "my.conf", ask(), library("libfoo.so"), text, "gone.so", "")});
    assert_exited(failed, 2);
    assert_matches(failed.err, "^quiet: [^\n]*status 2[^\n]*\ncertificate expired\n$");
}

static void job_with_ten_libraries_gives_a_short_file(void **state) {
    (void)state;
    const char *argv[25] = {QUIET_COMMAND, "suggest", "--", ask()};
    const Bytes built = read_file(library("libfoo.so"));
    for (int i = 0; i < 10; i++) {
        argv[4 + 2 * i] = write_file_bytes(formatted("libnoise%d.so", i), built);
        argv[5 + 2 * i] =
            "using the generic kernel\nloaded 4 tables\ncache is cold\ntuning\nall set\n";
    }
    const Bytes rules = suggest(argv).out;
    assert_has(rules, "remove 50 of 50 lines");
    assert_in_range(count_text(rules, "\n"), 50, 85);
}

static void only_takes_the_named_message_whole(void **state) {
    (void)state;
    const char *form = "==============\n*** Babel %s  in Parse\n  %s\n\n";
    const char *warning = formatted(form, "Warning", "Failed to kekulize (title is ligand1)");
    const char *next = formatted(form, "Warning", "Failed to kekulize (title is acetic acid)");
    const char *others = formatted("%s%sslow path\n", formatted(form, "Error", "Problems reading"),
                                   formatted(form, "Warning", "Odd charge"));
    const char *today = formatted("%s%s%s", warning, others, warning);
    const char *tomorrow = formatted("%s%s%s%s", next, next, others, next);

    suggest(QUIET("suggest", "--only", "Failed to kek", "--", ask(), library("libfoo.so"), today));
    assert_text(left_of("libfoo.so", tomorrow), others);
    suggest(QUIET("suggest", "--only", "Failed to kek", write_file("log", today)));
    assert_text(filtered(bytes_of(tomorrow)), others);
}

static void only_takes_no_other_status_and_no_new_failure(void **state) {
    (void)state;
    write_file("log", "sync of a ended with status 0\nloading tables of red\n");
    suggest(QUIET("suggest", "--only", "sync of", "--only", "loading tables", "log"));
    const char *others = "sync of a ended with status 1\nloading tables of red failed\n";
    assert_text(filtered(bytes_of(formatted("loading tables for blue\n%s", others))), others);
}

static void only_keeps_its_text_and_offers_nothing_else(void **state) {
    (void)state;
    const char *png = "libpng warning: iCCP: known incorrect sRGB profile\n";
    write_file("log",
               formatted("%s%sdisk 1 failed 2 times\nit is late\n", png, repeated("tick\n", 3)));
    assert_lacks(suggest(QUIET("suggest", "--only", "disk 1 ", "--only", "late", "log")).out,
                 "presets");
    assert_text(
        filtered(bytes_of("disk 1 failed 9 times\ndisk 2 failed 2 times\nit is late\ntick\n")),
        "disk 2 failed 2 times\ntick\n");
    assert_has(suggest(QUIET("suggest", "--only", "absent", "log")).err, "none of the 6 lines");
}

static void launcher_is_not_taken_for_its_children(void **state) {
    (void)state;
    const char *app = formatted("%s 2>&1", build_solver());
    const char *forward = build_library("suggest/forward.c", "libforward.so", NULL);
    const char *launcher = build_host("suggest/launcher.c", forward);
    const char *const prefixes[] = {"", "[1,0]<stdout>:"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        const char *prefix = prefixes[i];
        assert_lacks(suggest(QUIET("suggest", "--", launcher, prefix, app)).out, "libforward");
        Result result =
            run((Command){.argv = QUIET("run", "-c", "my.conf", launcher, prefix, app)});
        assert_text(lines_without(result.out, "cannot converge"),
                    repeated(formatted("%sstep done\n%sresidual = 0.5\n", prefix, prefix), 3));
        assert_has(result.out, "cannot converge");
    }
}

static void command_sees_its_childrens_output_unmarked(void **state) {
    (void)state;
    const char *script = "sh -c 'echo hello >&2' 2>&1 | cat >seen; echo $QUIET_CONFIG";
    Result result = suggest(QUIET("suggest", "--min-count", "1", "--", "sh", "-c", script));
    assert_text(read_file("seen"), "hello\n");
    assert_lacks(result.out, "name = ");
}

static void lines_of_a_static_program_get_no_active_rule(void **state) {
    (void)state;
    const char *host = build_host("cli/greeter.c", "-static");
    Result result = suggest(QUIET("suggest", "--", "sh", "-c", "\"$0\"; \"$0\"", host));
    assert_has(result.err, "sh exited with status 7");
    assert_has(result.out, "4 lines from code that could not be told from the application");
    assert_has(result.err, "`quiet run --relay`");
    assert_lacks(result.out, ACTIVE_RULE);
    assert_has(suggest(QUIET("suggest", "--", host)).err, "is statically linked");
}

static void server_that_is_stopped_still_gets_its_rules(void **state) {
    (void)state;
    const char *script = "for i in 1 2 3; do echo tick $i; done; kill -TERM $PPID; exec sleep 600";
    Result result = suggest(QUIET("suggest", "--", "sh", "-c", script));
    assert_has(result.err, "ended by a signal");
    assert_has(result.out, "# 3 lines");
}

static void what_is_no_log_is_refused_with_advice(void **state) {
    (void)state;
    static const struct {
        Bytes content;
        const char *advice;
    } cases[] = {
        {{"\xff\xfeN\0", 4}, "iconv -f UTF-16"},
        {{"\x1f\x8b\x08\0", 4}, "zcat"},
        {{"\177ELF", 4}, "quiet suggest -- CMD"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Result result =
            run((Command){.argv = QUIET("suggest", write_file_bytes("log", cases[i].content))});
        assert_exited(result, 1);
        assert_text(result.out, "");
        assert_has(result.err, cases[i].advice);
    }
    Result without_dashes = run((Command){.argv = QUIET("suggest", "sh", "job.sh")});
    assert_exited(without_dashes, 1);
    assert_has(without_dashes.err, "quiet suggest -- sh");
    Result missing = run((Command){.argv = QUIET("suggest", "--", "./gone")});
    assert_exited(missing, 127);
    assert_text(missing.out, "");
}

static void rules_hold_tomorrow_and_take_no_other_message(void **state) {
    (void)state;
    static const struct {
        const char *today[2]; // the second is NULL for a line that never varied
        const char *tomorrow;
        const char *other;
    } cases[] = {
        // What never varied stays literal.
        {{"Skipped 4 configs"}, "Skipped 4 configs", "Skipped 5 configs"},
        {{"test ended with status 0"}, "test ended with status 0", "test ended with status 0x5"},
        {{"/opt/gpu.ids is absent"}, "/opt/gpu.ids is absent", "/data/model.onnx is absent"},
        {{"Loading the model from the cache"},
         "Loading the model from the cache",
         "Loading the model from the cache failed"},
        {{"cache is warm"}, "cache is warm", "ERROR: cache is warm"},
        // Times, PIDs and addresses will vary.
        {{"09:15:02.120 idle"}, "23:59:59.999 idle", "09:15:02.120 dead"},
        {{"2026-03-02T10:15:42Z [INFO] poll"},
         "2027-12-31T23:00:00Z [INFO] poll",
         "2026-03-02T10:15:42Z [ERROR] poll"},
        {{"Mar 12 10:15:42 db cron[7]: poll"},
         "Apr  1 00:00:01 db cron[812]: poll",
         "Mar 12 10:15:42 db cron[7]: halt"},
        {{"I0312 09:15:02.120 77 a.cc:12] poll"},
         "I1130 23:00:00.000  8123 a.cc:12] poll",
         "E0312 09:15:02.120 77 a.cc:12] poll"},
        {{"I/Radio(  77): poll"}, "I/Radio(12345): poll", "E/Radio(  77): poll"},
        {{"[    5.120] usb reset"}, "[12345.678] usb reset", "[    5.120] usb gone"},
        {{"lease 10.0.0.1 idle"}, "lease 192.168.17.250 idle", "lease 10.0.0.1 refused"},
        {{"freed 0x7f3a5c001230"}, "freed 0x7ffdEADbeef0", "double freed 0x7f3a5c001230"},
        {{"link 00:1a:2b:3c:4d:5e up"}, "link aa:bb:cc:dd:ee:ff up", "link 00:1a:2b:3c:4d:5e down"},
        {{"job 123e4567-e89b-12d3-a456-426614174000 queued"},
         "job deadbeef-cafe-4bad-beef-abcdefabcdef queued",
         "job 123e4567-e89b-12d3-a456-426614174000 failed"},
        // What varied takes only its own kind.
        {{"Skipped 4 configs", "Skipped 5 configs"}, "Skipped 1024 configs", "Skipped -1 configs"},
        {{"gain=-4", "gain=1.5"}, "gain=17.25", "gain=-inf"},
        {{"loss 0.25", "loss 1.5e-05"}, "loss 3.0", "loss nan"},
        {{"waited 3s.", "waited 0.5s."}, "waited 17s.", "waited 3h."},
        {{"freed id_12", "freed id_-7"}, "freed id_-900", "freed id_none"},
        {{"rack R01-N1 idle", "rack R02-NC idle"}, "rack R77-NF idle", "rack lost idle"},
        {{"commit 3f2a9c1d is old", "commit 77aa01bc is old"},
         "commit 00000000 is old",
         "commit 3f2a9c1d is bad"},
        {{"open /data/a", "open b.tif"}, "open ../b-2/ü.tiff", "open failed."},
        {{"user ann left", "user bob left"}, "user eve left", "user eve failed"},
        {{"10:00:00 INFO [main] poll", "10:00:01 INFO [pool 2 worker] poll"},
         "10:00:02 INFO [timer] poll",
         "10:00:02 WARN [main] poll"},
        {{"10:00:00 [main] INFO poll", "10:00:01 [pool 2 worker] INFO poll"},
         "10:00:02 [timer] INFO poll",
         "10:00:02 [main] WARN poll"},
        {{"view.offset:12 set", "view.offset:-1 set"},
         "view.offset:-80 set",
         "view.offset:nan set"},
        {{"got r6---sn-a.example.com", "got t1.example.com"}, "got r7---b.example.org", "got none"},
        {{"show org.mail/.Inbox", "show org.maps/.ui.Route"}, "show a.b/.C", "show nothing"},
        // A value that only some lines have is optional.
        {{"a.exe *64 - sent 1", "b.exe - sent 2"}, "c.exe - sent 3", "a.exe *32 - sent 1"},
        {{"10:00:00 77 INFO poll", "10:00:01 INFO poll"}, "10:00:02 8 INFO poll", "10:00:02 poll"},
        {{"the cache was filled again (2)", "the cache was filled again"},
         "the cache was filled again",
         "the cache was filled again (-1)"},
        // A level is told from a letter or a number like it.
        {{"[I312 09:15:02.120 a.cpp:12] poll", "[I313 09:15:03.120 a.cpp:12] poll"},
         "[I1130 23:00:00.000 a.cpp:12] poll",
         "[E312 09:15:02.120 a.cpp:12] poll"},
        {{"2026-03-02T10:15:42Z stderr F poll"},
         "2027-12-31T23:00:00Z stderr F poll",
         "2026-03-02T10:15:42Z stderr F halt"},
        {{"10:15:42 app: A client came"}, "23:00:00 app: A client came", "10:15:42 app: A crash"},
        {{"app: <6>poll", "app: <7>poll"}, "app: <6>poll", "app: <3>poll"},
        {{"%LINK-5-POLL: port 1", "%LINK-6-POLL: port 2"},
         "%LINK-5-POLL: port 9",
         "%LINK-3-POLL: port 1"},
        // A status is listed.
        {{"GET /a 200 3ms", "GET /b 304 4ms"}, "GET /c 200 90ms", "GET /a 500 3ms"},
        {{"job.status:0 in 1", "job.status:0 in 2"}, "job.status:0 in 3", "job.status:1 in 1"},
        {{"link 1 state 2", "link 2 state 3"}, "link 9 state 3", "link 1 state 4"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *const *lines = cases[i].today;
        const char *today = repeated(formatted("%s\n%s\n", lines[0], lines[1] ?: lines[0]), 2);
        const Bytes rules = suggest_for(bytes_of(today));
        const char *log = formatted("%s%s\n%s\n", today, cases[i].tomorrow, cases[i].other);
        assert_text(filtered(bytes_of(log)), formatted("%s\n", cases[i].other));
        assert_int_equal(count_text(rules, ACTIVE_RULE), 1);
    }
}

static void errors_of_every_style_stay(void **state) {
    (void)state;
    static const char *const errors[] = {
        "2026-03-02 10:15:42,120 ERROR [main] org.app.Store: segment 7 set aside",
        "Mar 12 10:15:42 db daemon.err store[7]: segment 7 set aside",
        "<3>segment 7 set aside",
        "E0312 09:15:02.120000 77 store.cc:12] segment 7 set aside",
        "F20260312 09:15:02.120000 77 store.cc:12] segment 7 set aside",
        "03-12 09:15:02.120  77  78 E Store: segment 7 set aside",
        "E/Store(   77): segment 7 set aside",
        "- 1772446542 2026.03.02 R02-M1-N0 RAS KERNEL FATAL segment 7 set aside",
        "[Mon Mar 02 10:15:42 2026] [crit] segment 7 set aside",
        "level=error msg=\"segment 7 set aside\"",
        "Mar 2, 2026 9:15:02 AM org.app.Store run\nSEVERE: segment 7 set aside",
        "10:15:42 ERROR store stopped\nsegment 7 set aside",
        "java.io.IOException: store\n\tat org.app.Store.run(Store.java:12)",
        "worker exited with status 3",
        "worker.status:-11",
        "10.0.0.1 - - [02/Mar/2026:10:15:42 +0000] \"GET /pay HTTP/1.1\" 503 17",
        "open /data/a: No such file or directory",
        "[E312 09:15:02.120000 store.cpp:12] segment 7 set aside",
        "[rank0]:C0312 09:15:02.120000 77 store.py:12] segment 7 set aside",
        "03-12 09:15:02.120  77  78 A Store: segment 7 set aside",
        "2026-03-12 09:15:02.120 77-78 Store org.app A segment 7 set aside",
        "[C 09:15:02.120 Store] segment 7 set aside",
        "2026-03-12 09:15:02 [e] segment 7 set aside",
        "2026-03-12_09:15:02.120-0500: [X] segment 7 set aside",
        "3,17,5120,-;segment 7 set aside",
        "10:15:42 level=3 segment 7 set aside",
        "FATA[0003] segment 7 set aside",
        "Mar 12 10:15:42 db store[7]: <3>segment 7 set aside",
        "Mar 12 10:15:42 db %STORE-3-ASIDE: segment 7 set aside",
        "Mar 12 10:15:42 db store[7]: no free segments",
        "Mar 12 10:15:42 db store[7]: segment 7: Read-only file system",
        "listen tcp :80: bind: address already in use",
    };
    for (size_t i = 0; i < COUNT_OF(errors); i++) {
        const char *log = repeated(formatted("10:15:41 INFO poll\n%s\n", errors[i]), 3);
        assert_has(suggest_for(bytes_of(log)), "Off, as it would take what looks like an error");
        assert_text(filtered(bytes_of(log)), repeated(formatted("%s\n", errors[i]), 3));
    }
}

static void rule_that_would_take_a_rare_error_is_commented_out(void **state) {
    (void)state;
    const Bytes log = bytes_of("wrote /a/b\nwrote /c/d\nwrote /e/f\nwrote /var/crash/core\n");
    assert_has(suggest_for(log), "(\"crash\"):\n  #   wrote /var/crash/core" INACTIVE_RULE);
    assert_bytes(filtered(log), log);
}

static void names_that_vary_make_one_rule_and_outcomes_do_not(void **state) {
    (void)state;
    Buffer log = {0};
    const char *const names[] = {"red", "green", "blue", "grey", "pink", "teal"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        append_text(&log, formatted("sent the report to %s today\n", names[i]));
    }
    assert_int_equal(count_text(suggest_for(log.bytes), ACTIVE_RULE), 1);
    append_text(&log, "sent the report to none today\n");
    suggest_for(log.bytes);
    assert_text(filtered(log.bytes), "sent the report to none today\n");
}

static void word_among_all_kinds_of_paths_is_a_name(void **state) {
    (void)state;
    const char *log = "will run /a/b\nwill run c.out\nwill run sim\n";
    assert_int_equal(count_text(suggest_for(bytes_of(log)), ACTIVE_RULE), 1);
    assert_text(filtered(bytes_of(formatted("%swill run late\n", log))), "will run late\n");
}

static void status_or_value_that_came_once_is_not_optional(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {"job over\n", "job over -1\n"},
        {"job state\n", "job state 4\njob state 4\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Bytes log = bytes_of(formatted("%s%s", repeated(cases[i][0], 3), cases[i][1]));
        suggest_for(log);
        assert_text(filtered(log), cases[i][1]);
    }
}

static void stray_space_ties_no_line_to_the_one_above(void **state) {
    (void)state;
    const Bytes log = bytes_of(repeated("tick\n steps 7\ntock\n steps 7\ntick\n", 3));
    const Bytes rules = suggest_for(log);
    assert_lacks(rules, "block = {");
    assert_int_equal(count_text(rules, ACTIVE_RULE), 3);
    assert_text(filtered(log), "");
}

static void messages_of_several_lines_go_or_stay_whole(void **state) {
    (void)state;
    static const struct {
        const char *noise;
        const char *other;
    } cases[] = {
        {"Warning: In /src/a.cxx, line 82\nthis call is deprecated\n\n",
         "Warning: In /src/a.cxx, line 82\nError reading data\n\n"},
        {"tuning the kernel\n  with 4 threads\n", "tuning the kernel\n  ran out of memory\n"},
        {"----------\nslow path in use\n\nsee the manual\n----------\n",
         "----------\nslow path in use\n\nthe job will abort\n----------\n"},
        {"WARNING: slow path\n in use\n", "WARNING: slow path\n has crashed\n"},
        {"stack:\n  one\n  one\n  one\n", "stack:\n  failure\n  one\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *noise = repeated(cases[i].noise, 3);
        assert_has(suggest_for(bytes_of(noise)), "block = {");
        const char *log = formatted("%s%s%sdone\n", noise, cases[i].other, noise);
        assert_text(filtered(bytes_of(log)), formatted("%sdone\n", cases[i].other));
    }
}

static void block_comes_before_the_rule_for_its_first_line(void **state) {
    (void)state;
    const Bytes log =
        bytes_of(formatted("%s%s", repeated("tuning\n", 9), repeated("tuning\n  slowly\n", 3)));
    assert_has(suggest_for(log), "remove 15 of 15 lines");
    assert_text(filtered(log), "");
}

static void many_blocks_with_one_heading_remove_what_the_file_says(void **state) {
    (void)state;
    Buffer log = {0};
    for (int i = 0; i < 200; i++) {
        const char *word = formatted("k%c%c", 'g' + i / 20, 'g' + i % 20);
        append_text(&log,
                    repeated(formatted("warning: heading:\n  %s %s\n  %s\n", word, word, word), 3));
    }
    const Bytes rules = suggest_for(log.bytes);
    const size_t removed = 1800 - count_text(filtered(log.bytes), "\n");
    assert_int_not_equal(removed, 0);
    assert_has(rules, formatted("remove %zu of 1800 lines", removed));
}

static void file_is_written_for_people(void **state) {
    (void)state;
    const char *png = "libpng warning: iCCP: known incorrect sRGB profile\n";
    const char *line = "10:15:42 INFO [main] store: the fallback allocator is in use\n";
    const Bytes log = bytes_of(formatted("%s%sdone\n", png, repeated(line, 3)));
    const Bytes rules = suggest_for(log);
    assert_has(rules, "\nreplay = true;\n");
    assert_has(rules, "# The preset libpng takes 1 line.\npresets = [ \"libpng\" ];\n\nrules = (");
    assert_has(rules, "name = \"store-fallback-allocator-use\"");
    assert_has(rules, "contains = \"INFO [main] store: the fallback allocator is in use\";");
    assert_matches(rules, "\n# The active rules remove 4 of 5 lines \\(80%\\)\\.\n$");
    assert_text(filtered(log), "done\n");
}

static void sentence_inside_another_line_is_anchored(void **state) {
    (void)state;
    const char *line = "INFO the fallback allocator is in use";
    const char *longer = formatted("%s by nobody\n", line);
    const Bytes log = bytes_of(formatted("%s%s", repeated(formatted("%s\n", line), 3), longer));
    assert_lacks(suggest_for(log), "contains = ");
    assert_text(filtered(log), longer);
}

static void options_choose_the_lines_and_the_rules(void **state) {
    (void)state;
    const char *png = "libpng warning: iCCP: known incorrect sRGB profile\n";
    write_file("log", formatted("%stwice\ntwice\n%s", png, repeated("tick\ntock\nit failed\n", 3)));
    write_file("old.conf", "rules = ({ contains = \"tock\"; action = \"keep\"; first = 1; });");
    const Bytes rest = suggest(QUIET("suggest", "-p", "libpng", "-p", "floods", "-d", "^tick", "-c",
                                     "old.conf", "log"))
                           .out;
    assert_lacks(rest, "presets");
    assert_lacks(rest, ACTIVE_RULE);
    assert_int_equal(count_text(rest, INACTIVE_RULE), 1);

    const Bytes all = suggest(QUIET("suggest", "--all", "--min-count", "2", "log")).out;
    assert_int_equal(count_text(all, ACTIVE_RULE), 4);
    assert_text(filtered(read_file("log")), "");

    Result invalid = run((Command){.argv = QUIET("suggest", "-d", "(", "log")});
    assert_exited(invalid, 1);
    assert_text(invalid.out, "");
}

static void rule_with_many_wildcards_does_not_give_up(void **state) {
    (void)state;
    const char *const rows[][2] = {
        {"job12345678x ", "run87654321y "},
        {"job1,0.12345678,b/x.c,", "run2,1.5e-05,d/y.h,"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const char *one = repeated(rows[i][0], 12);
        const char *other = repeated(rows[i][1], 12);
        const char *log = repeated(formatted("row %s 1 left\nrow %s 2 left\n", one, other), 2);
        suggest_for(bytes_of(log));
        const char *unlike = formatted("row %s no left\n", one);
        assert_text(filtered(bytes_of(formatted("%s%s", log, unlike))), unlike);
    }
}

static void noisiest_come_first_and_rare_lines_get_no_rule(void **state) {
    (void)state;
    const char *log = formatted("once\ntwice 1\ntwice 2\n%s%s%s", repeated("low\n", 3),
                                repeated("high\n", 9), repeated("\033[33mmid\033[0m\r\n", 5));
    const Bytes rules = suggest_for(bytes_of(log));
    assert_matches(rules, "# 9 lines.*\"high\" ].*# 5 lines.*\"mid\" ].*# 3 lines.*\"low\" ]");
    assert_text(filtered(bytes_of(log)), "once\ntwice 1\ntwice 2\n");
}

static void outcome_counts_every_line_that_a_rule_takes(void **state) {
    (void)state;
    write_file("log", formatted("%s%skept\n", repeated("will tune /a/b\n", 4),
                                repeated("will tune x.onnx\n", 3)));
    Result result = suggest(QUIET("suggest", "log"));
    assert_has(result.err, "7 of 8 lines");
    assert_int_equal(count_text(result.out, ACTIVE_RULE), 1);
    assert_has(suggest(QUIET("suggest", "/dev/null")).err, "no line came 3 times");
}

static void unsafe_rules_are_commented_out(void **state) {
    (void)state;
    const Bytes log = bytes_of(repeated("{\"id\": 1}\n42\n\n", 3));
    assert_int_equal(count_text(suggest_for(log), INACTIVE_RULE), 2);
    assert_bytes(filtered(log), log);
}

static unsigned random_below(uint64_t *seed, size_t limit) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)((*seed >> 33) % limit);
}

// No piece ends a line or starts an escape sequence.
static void append_awkward_piece(Buffer *line, uint64_t *seed) {
    static const char *const pieces[] = {"\"",
                                         "'",
                                         "`",
                                         "\\",
                                         "\\n",
                                         "\\x41",
                                         "\\E",
                                         "“",
                                         "”",
                                         "‘",
                                         "#",
                                         "//",
                                         "/*",
                                         "*/",
                                         "\xff",
                                         "\xc3",
                                         "é",
                                         "\t",
                                         " ",
                                         "  ",
                                         "(",
                                         ")",
                                         "@include",
                                         "[",
                                         "]",
                                         "{",
                                         "}",
                                         "|",
                                         "$",
                                         "^",
                                         "*",
                                         "+",
                                         "?",
                                         ".",
                                         ",",
                                         ":",
                                         ";",
                                         "-",
                                         "=",
                                         "/",
                                         "7",
                                         "0x",
                                         "1e",
                                         "-3",
                                         "2.5",
                                         "::",
                                         "ab",
                                         "Mar",
                                         "a.txt",
                                         "/usr/lib",
                                         "\f",
                                         "\x7f",
                                         "\xef\xbb\xbf",
                                         "No such file or directory",
                                         "deadbeef",
                                         "word"};
    const unsigned choice = random_below(seed, COUNT_OF(pieces) + 2);
    if (choice < COUNT_OF(pieces)) {
        append_text(line, pieces[choice]);
    } else if (choice == COUNT_OF(pieces)) {
        append_bytes(line, "\0x", 2);
    } else {
        append_text(line, repeated(pieces[random_below(seed, COUNT_OF(pieces))],
                                   random_below(seed, 8) == 0 ? 20000 : 40));
    }
}

// Each line starts with a word, so that none is blank or indented.
static Bytes awkward_log(uint64_t seed) {
    Buffer log = {0};
    for (int kind = 0; kind < 20; kind++) {
        Buffer line = {0};
        append_text(&line, "saw ");
        for (unsigned pieces = random_below(&seed, 12); pieces > 0; pieces--) {
            append_awkward_piece(&line, &seed);
        }
        append_text(&line, "\n");
        for (int copy = 0; copy < 3; copy++) {
            append_bytes(&log, line.bytes.data, line.bytes.size);
        }
    }
    return log.bytes;
}

static void rules_drop_their_lines_whatever_those_hold(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 40; seed++) {
        const Bytes log = awkward_log(seed);
        suggest(QUIET("suggest", "--all", write_file_bytes("today.log", log)));
        check_bytes(filtered(log), bytes_of(""), "seed", (int)seed);
    }
}

static void suggestion_passes_the_check_whatever_the_bytes(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 40; seed++) {
        uint64_t random = seed;
        Buffer part = {0};
        append_text(&part, "\n");
        for (int i = 0; i < 200; i++) {
            const char *const breaks[] = {"\n", "\n", "\r", "\033", "\033[", "\033]"};
            const char any_byte = (char)random_below(&random, 256);
            append_awkward_piece(&part, &random);
            append_bytes(&part, &any_byte, random_below(&random, 8) == 0);
            if (random_below(&random, 3) == 0) {
                append_text(&part, breaks[random_below(&random, COUNT_OF(breaks))]);
            }
        }
        const char *log = write_file_bytes("log", part.bytes);
        assert_has(suggest(QUIET("suggest", "--all", log, log, log)).out, ACTIVE_RULE);
    }
}

// Two words of letters, as numbers or a single name would make the lines one kind.
static void print_distinct_line(FILE *log, unsigned serial) {
    char word[16] = "";
    for (size_t length = 0; serial > 0; serial /= 16) {
        word[length++] = (char)('g' + serial % 16);
    }
    fprintf(log, "%s is a message that no other line of this log is like, %s\n", word, word);
}

static long peak_kilobytes_with_steady_noise(unsigned kinds) {
    FILE *log = fopen("big.log", "w");
    assert_non_null(log);
    // Each comes twice, so that early lines outnumber a noise line that has only just appeared.
    for (unsigned serial = 1; serial <= kinds; serial++) {
        print_distinct_line(log, serial);
        print_distinct_line(log, serial);
        if (serial > kinds / 2 && serial % 5000 == 0) {
            fprintf(log, "steady noise %u\n", serial);
        }
    }
    assert_return_code(fclose(log), errno);
    Result result = suggest(QUIET("suggest", "big.log"));
    assert_int_equal(count_text(result.out, ACTIVE_RULE), 1);
    assert_has(result.out, "^steady noise ");
    return result.peak_kilobytes;
}

static void many_distinct_lines_fill_no_memory_and_hide_no_noise(void **state) {
    (void)state;
    const long for_few = peak_kilobytes_with_steady_noise(60000);
    const long for_many = peak_kilobytes_with_steady_noise(300000);
    assert_in_range(for_many, 1, for_few + 4096);
}

static void progress_is_only_for_a_terminal(void **state) {
    (void)state;
    Command command = {.argv = QUIET("suggest"), .input = "line\n"};
    assert_lacks(run(command).err, "\r");
    command.err = TO_TERMINAL;
    Result result = run(command);
    assert_matches(result.err, "^\rquiet: read [^\r]*\r +\rquiet: [^\r]*$");
    assert_lacks(result.out, "\r");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        // First, since a child's peak memory counts what this program had when it forked.
        E2E_TEST(many_distinct_lines_fill_no_memory_and_hide_no_noise),
        E2E_TEST(silences_libtiff_and_leaves_the_application),
        E2E_TEST(pythons_prints_are_the_applications),
        E2E_TEST(banner_and_callback_go_and_results_stay),
        E2E_TEST(librarys_rules_hold_for_the_next_input_and_release),
        E2E_TEST(librarys_blank_lines_go_with_their_message),
        E2E_TEST(what_continues_an_error_gets_no_active_rule),
        E2E_TEST(quoted_input_goes_with_its_message),
        E2E_TEST(line_that_comes_in_slow_pieces_gets_a_rule),
        E2E_TEST(hidden_lines_are_replayed_after_a_failure),
        E2E_TEST(job_with_ten_libraries_gives_a_short_file),
        E2E_TEST(only_takes_the_named_message_whole),
        E2E_TEST(only_takes_no_other_status_and_no_new_failure),
        E2E_TEST(only_keeps_its_text_and_offers_nothing_else),
        E2E_TEST(launcher_is_not_taken_for_its_children),
        E2E_TEST(command_sees_its_childrens_output_unmarked),
        E2E_TEST(lines_of_a_static_program_get_no_active_rule),
        E2E_TEST(server_that_is_stopped_still_gets_its_rules),
        E2E_TEST(what_is_no_log_is_refused_with_advice),
        E2E_TEST(rules_hold_tomorrow_and_take_no_other_message),
        E2E_TEST(errors_of_every_style_stay),
        E2E_TEST(rule_that_would_take_a_rare_error_is_commented_out),
        E2E_TEST(names_that_vary_make_one_rule_and_outcomes_do_not),
        E2E_TEST(word_among_all_kinds_of_paths_is_a_name),
        E2E_TEST(status_or_value_that_came_once_is_not_optional),
        E2E_TEST(stray_space_ties_no_line_to_the_one_above),
        E2E_TEST(messages_of_several_lines_go_or_stay_whole),
        E2E_TEST(block_comes_before_the_rule_for_its_first_line),
        E2E_TEST(many_blocks_with_one_heading_remove_what_the_file_says),
        E2E_TEST(file_is_written_for_people),
        E2E_TEST(sentence_inside_another_line_is_anchored),
        E2E_TEST(options_choose_the_lines_and_the_rules),
        E2E_TEST(rule_with_many_wildcards_does_not_give_up),
        E2E_TEST(noisiest_come_first_and_rare_lines_get_no_rule),
        E2E_TEST(outcome_counts_every_line_that_a_rule_takes),
        E2E_TEST(unsafe_rules_are_commented_out),
        E2E_TEST(rules_drop_their_lines_whatever_those_hold),
        E2E_TEST(suggestion_passes_the_check_whatever_the_bytes),
        E2E_TEST(progress_is_only_for_a_terminal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
