// The manual's examples print what they show, its rule files pass the check, and its links lead
// somewhere. A block of code is used according to its tag:
//
//   console  Each line after "$ " is typed into a shell on a terminal, and must print the lines
//            below it. A page has one shell.
//   conf     A rule file. If its first line is "# NAME", it is saved under that name.
#include <glob.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/service.h"

// The shell prints this line after each command.
#define DONE "(the command has ended)"

typedef struct {
    const char *tag;
    const char *text;
} Block;

typedef struct {
    Process *process;
    int commands;
    size_t lines_read;
} Shell;

// Finds the next block of code, and moves `rest` past it.
static bool next_block(const char **rest, Block *block) {
    const char *fence = strstr(*rest, "\n```");
    if (fence == NULL) {
        return false;
    }
    const char *tag = fence + strlen("\n```");
    const char *text = strchr(tag, '\n') + 1;
    const char *end = strstr(text, "```");
    assert_non_null(end);
    block->tag = formatted("%.*s", (int)(text - 1 - tag), tag);
    block->text = formatted("%.*s", (int)(end - text), text);
    *rest = end;
    return true;
}

static Bytes edited(const char *text, const char *script) {
    return run((Command){.argv = LIST("sed", "-E", script), .input = text}).out;
}

static Bytes without_what_varies(const char *text) {
    return edited(text, "s/.*\\r//\n" // text that a terminal would overwrite
                        "s/[-0-9]{10}T[0-9:.]{12}Z( [0-9]+)?/TIME/\n"
                        "s/(\"[pt]id\":|^  photos )[0-9]+/\\1ID/g\n"
                        "s/[0-9]+s ago */AGO/\n"
                        "s/user [^ ]+ \\(rules: [^)]*\\//USER AND FOLDER/\n"
                        "s/\\.so\\.[0-9]+/.so/");
}

static Shell start_shell(void) {
    const char *path =
        formatted("PATH=%s:%s", dirname(formatted("%s", QUIET_COMMAND)), getenv("PATH"));
    return (Shell){.process = start((Command){.argv = LIST("bash"),
                                              .env = LIST(path, "NO_COLOR=1"),
                                              .interactive = true,
                                              .out = TO_TERMINAL,
                                              .merged = true})};
}

// Returns what the command printed. The guide's service prints some time after it is given a job,
// so then this also waits for as many lines as are expected.
static const char *type_command(Shell *shell, const char *command, size_t expected_lines) {
    shell->commands++;
    send_input(shell->process,
               formatted("{ %s\n} </dev/null; status=$?; echo '" DONE " %d'; (exit $status)\n",
                         command, shell->commands));
    Bytes all = await_out(shell->process, formatted(DONE " %d\n", shell->commands));
    const bool feeds_a_job = strstr(command, ">> jobs") != NULL;
    while (feeds_a_job &&
           count_text(all, "\n") < shell->lines_read + shell->commands + expected_lines) {
        all = read_for(shell->process, 10).out;
    }
    const Lines lines = split_lines(lines_without(all, DONE));
    const char *printed = "";
    while (shell->lines_read < lines.count) {
        printed = formatted("%s%s\n", printed, lines.line[shell->lines_read++]);
    }
    return printed;
}

static bool is_command(const char *line) {
    return strncmp(line, "$ ", 2) == 0;
}

static void assert_session_is_true(Shell *shell, const char *shown) {
    const Lines lines = split_lines(bytes_of(shown));
    const char *actual = "";
    for (size_t at = 0, next = 1; at < lines.count; at = next++) {
        while (next < lines.count && !is_command(lines.line[next])) {
            next++;
        }
        assert_true(is_command(lines.line[at]));
        const char *printed = type_command(shell, lines.line[at] + 2, next - at - 1);
        actual = formatted("%s%s\n%s", actual, lines.line[at], printed);
    }
    if (strcmp(without_what_varies(actual).data, without_what_varies(shown).data) != 0) {
        fail_test("The page shows:\n%s\nBut this happens:\n%s", shown, actual);
    }
}

static void build_demo(const char *targets) {
    const char *make = formatted("make -s -f '" SOURCE_DIR "/demo/Makefile' %s", targets);
    assert_output(run((Command){.shell = make}), "", "");
}

static void assert_page_is_true(const char *page) {
    build_demo("photos logo.png");
    // Another run of this test may have a service at the same time.
    const char *rest =
        edited(read_file(page).data, formatted("s/gallery/%s/g", service_name())).data;
    Shell shell = start_shell();
    for (Block block; next_block(&rest, &block);) {
        if (strcmp(block.tag, "console") == 0) {
            assert_session_is_true(&shell, block.text);
        } else if (strcmp(block.tag, "conf") == 0 && block.text[0] == '#') {
            write_file(split_lines(bytes_of(block.text)).line[0] + strlen("# "), block.text);
        }
    }
    assert_true(shell.commands > 0);
}

static void readme_is_true(void **state) {
    (void)state;
    assert_page_is_true(SOURCE_DIR "/README.md");
    assert_has(read_file("tiff.log"), "Unknown field");
}

static void guide_is_true(void **state) {
    (void)state;
    assert_page_is_true(SOURCE_DIR "/docs/guide.md");
}

static void troubleshooting_is_true(void **state) {
    (void)state;
    const char *solver = build_library("rules/solver.f90", "libsolver.so", NULL);
    const char *const *copy = LIST(
        "cp", build_host("docs/solve.c", solver),
        build((Host){.source = "docs/hello.c", .flags = "-static", .name = "static-app"}),
        build((Host){.source = "docs/hello.c", .compiler = "musl-gcc", .name = "musl-app"}), ".");
    assert_output(run((Command){.argv = copy}), "", "");
    assert_page_is_true(SOURCE_DIR "/docs/troubleshooting.md");
}

static void readme_python_example_hides_the_warning(void **state) {
    (void)state;
    build_demo("logo.png");
    const char *copy = "cp -R '" SOURCE_DIR "/python/libquiet' . && cp \"$LIBQUIET\" libquiet";
    assert_output(run((Command){.shell = copy}), "", "");
    const Command python = {.argv = LIST("/usr/bin/python3", "-c",
                                         edited(read_file(SOURCE_DIR "/README.md").data,
                                                "/^```python/,/^```$/!d; /^```/d")
                                             .data)};
    assert_output(run(python), "(1, 64, 3)\n", "");
    Command switched_off = python;
    switched_off.env = LIST("QUIET_OFF=1");
    assert_has(run(switched_off).err, "libpng warning");
}

static void demo_shows_noise_and_then_none(void **state) {
    (void)state;
    build_demo("all");
    Shell shell = start_shell();
    const Bytes shown = bytes_of(type_command(&shell, "'" SOURCE_DIR "/demo/show'", 0));
    assert_int_equal(count_text(shown, "libpng warning"), 1);
    assert_int_equal(count_text(shown, "\n{\"file\":\"logo.png\""), 2);
    assert_matches(shown, "Skipped .*\n\\$ quiet [^\n]*\n(\\{\"event\":[^\n]*\\}\n){6}\n");
}

static void glob_that_is_half_a_name_gets_a_hint(void **state) {
    (void)state;
    assert_has(run((Command){.argv = LIST((QUIET_COMMAND), "check", "--mute", "via:libpng")}).err,
               "write 'via:libpng*'");
    const char *right = "libpng*,libz.so.1,app";
    assert_text(run((Command){.argv = LIST((QUIET_COMMAND), "check", "--mute", right)}).err, "");
}

static void every_option_in_the_help_is_in_the_manual(void **state) {
    (void)state;
    const Bytes manual = read_file(SOURCE_DIR "/docs/command.md");
    const char *list = "quiet() { '" QUIET_COMMAND "' \"$@\"; }\n"
                       "for command in $(quiet --help | sed -nE 's/^  ([a-z]+)  .*/\\1/p'); do\n"
                       "    quiet $command --help | grep -oE -- '--[a-z-]+'\n"
                       "done";
    const Lines options = split_lines(run((Command){.shell = list}).out);
    assert_true(options.count > 40);
    for (size_t i = 0; i < options.count; i++) {
        assert_has(manual, formatted("`%s", options.line[i]));
    }
}

// The man page has a term and its meaning, and would lose a third column.
static void tables_of_the_man_pages_have_two_columns(void **state) {
    (void)state;
    assert_lacks(read_file(SOURCE_DIR "/docs/command.md"), "|---|---|---|");
    assert_lacks(read_file(SOURCE_DIR "/docs/rules.md"), "|---|---|---|");
}

static glob_t all_pages(void) {
    glob_t pages;
    assert_int_equal(glob(SOURCE_DIR "/{.,docs}/*.md", GLOB_BRACE, NULL, &pages), 0);
    return pages;
}

static void rule_files_pass_the_check(void **state) {
    (void)state;
    glob_t pages = all_pages();
    size_t checked = 0;
    for (size_t i = 0; i < pages.gl_pathc; i++) {
        const char *rest = read_file(pages.gl_pathv[i]).data;
        for (Block block; next_block(&rest, &block);) {
            if (strcmp(block.tag, "conf") == 0) {
                const char *file = write_file("doc.conf", block.text);
                Result result = run((Command){.argv = LIST(QUIET_COMMAND, "check", file)});
                assert_text(result.err, "");
                assert_exited(result, 0);
                checked++;
            }
        }
    }
    globfree(&pages);
    assert_true(checked > 6);
}

// Each heading as a link names it, such as "#my-own-output", on a line of its own.
static Bytes anchors_of(const char *page) {
    return edited(read_file(page).data,
                  "/^#+ /!d; s/^#+ //; s/[^-_ [:alnum:]]//g; s/ /-/g; s/.*/#\\L&/");
}

static bool link_leads_somewhere(const char *page, const char *link) {
    const char *anchor = strchrnul(link, '#');
    const char *folder = dirname(formatted("%s", page));
    const char *file =
        anchor == link ? page : formatted("%s/%.*s", folder, (int)(anchor - link), link);
    return file_exists(file) &&
           (*anchor == '\0' || has_text(anchors_of(file), formatted("%s\n", anchor)));
}

static void links_lead_somewhere(void **state) {
    (void)state;
    glob_t pages = all_pages();
    size_t dead = 0;
    for (size_t i = 0; i < pages.gl_pathc; i++) {
        const char *page = pages.gl_pathv[i];
        for (const char *rest = read_file(page).data; (rest = strstr(rest, "](")) != NULL;) {
            rest += strlen("](");
            const char *link = formatted("%.*s", (int)strcspn(rest, ")"), rest);
            if (strstr(link, "://") == NULL && !link_leads_somewhere(page, link)) {
                print_message("%s has a dead link: %s\n", page, link);
                dead++;
            }
        }
    }
    globfree(&pages);
    assert_int_equal(dead, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        E2E_TEST(readme_is_true),
        SERVICE_TEST(guide_is_true),
        E2E_TEST(troubleshooting_is_true),
        E2E_TEST(readme_python_example_hides_the_warning),
        E2E_TEST(demo_shows_noise_and_then_none),
        E2E_TEST(glob_that_is_half_a_name_gets_a_hint),
        E2E_TEST(every_option_in_the_help_is_in_the_manual),
        E2E_TEST(tables_of_the_man_pages_have_two_columns),
        E2E_TEST(rule_files_pass_the_check),
        E2E_TEST(links_lead_somewhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
