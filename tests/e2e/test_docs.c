// The recipes give the output that they show, and every rule file in the docs passes the check.
#include <glob.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/e2e.h"

// The next block of code with this tag, or NULL. Moves `rest` past it.
static const char *next_block(const char **rest, const char *tag) {
    const char *fence = formatted("```%s\n", tag);
    const char *start = strstr(*rest, fence);
    if (start == NULL) {
        return NULL;
    }
    start += strlen(fence);
    *rest = strstr(start, "```");
    assert_non_null(*rest);
    return copy_bytes((Bytes){start, *rest - start}).data;
}

static const char *block_of(const char *recipe, const char *tag) {
    return next_block(&recipe, tag);
}

static Bytes without_time_and_ids(const char *text) {
    const char *script = "s/\"time\":\"[-0-9T:.]{23}Z\"/TIME/; s/\"(pid|tid)\":[0-9]+/\\1/g";
    return run((Command){.argv = LIST("sed", "-E", script), .input = text}).out;
}

static const char *app_with(const char *source, const char *library_source, const char *library) {
    const char *path = build_library(library_source, library, NULL);
    return build((Host){.source = source, .flags = path, .name = "app"});
}

// All that it prints comes from its library.
static const char *printing_app(void) {
    return app_with("docs/empty.c", "docs/take_turns.c", "libmigraphx_gpu.so");
}

static Result run_commands(const char *script) {
    const char *home = mkdtemp(formatted("%s/home-XXXXXX", scratch_folder()));
    const char *path = formatted("PATH=%s:%s:%s", dirname(formatted("%s", QUIET_COMMAND)),
                                 dirname(formatted("%s", printing_app())), getenv("PATH"));
    return run((Command){.shell = script,
                         .env = LIST(path, formatted("HOME=%s", home), "XDG_CONFIG_HOME=")});
}

static Result run_with_rules(const char *recipe) {
    const char *logged = block_of(recipe, "logged");
    const char *interleaved = block_of(recipe, "interleaved");
    const char *app =
        logged ? app_with("docs/callback.c", "rules/printer.c", "libllama.so") : printing_app();
    const char *rules = write_file("my.conf", block_of(recipe, "conf"));
    return run((Command){
        .argv = LIST((QUIET_COMMAND), "run", "-c", rules, "--", app, interleaved ? "2" : "1"),
        .input = logged ?: interleaved ?: block_of(recipe, "printed")});
}

static void assert_recipe_works(const char *recipe) {
    const char *commands = block_of(recipe, "sh");
    Result result = commands != NULL ? run_commands(commands) : run_with_rules(recipe);
    assert_exited(result, 0);
    assert_text(result.out, block_of(recipe, "stdout"));
    assert_bytes(without_time_and_ids(result.err.data),
                 without_time_and_ids(block_of(recipe, "stderr") ?: ""));
}

static void recipes_give_what_they_show(void **state) {
    (void)state;
    size_t recipes = 0;
    const char *heading = strstr(read_file(SOURCE_DIR "/docs/recipes.md").data, "\n## ");
    for (; heading != NULL; recipes++) {
        const char *next = strstr(heading + 1, "\n## ");
        assert_recipe_works(next ? copy_bytes((Bytes){heading, next - heading}).data : heading);
        heading = next;
    }
    assert_true(recipes >= 18);
}

static void rule_files_in_the_docs_pass_the_check(void **state) {
    (void)state;
    glob_t pages;
    assert_int_equal(glob(SOURCE_DIR "/docs/*.md", 0, NULL, &pages), 0);
    assert_int_equal(glob(SOURCE_DIR "/README.md", GLOB_APPEND, NULL, &pages), 0);
    size_t checked = 0;
    for (size_t i = 0; i < pages.gl_pathc; i++) {
        const char *rest = read_file(pages.gl_pathv[i]).data;
        for (const char *rules; (rules = next_block(&rest, "conf")) != NULL; checked++) {
            Result result =
                run((Command){.argv = LIST(QUIET_COMMAND, "check", write_file("doc.conf", rules))});
            assert_text(result.err, "");
            assert_exited(result, 0);
        }
    }
    globfree(&pages);
    assert_true(checked > 6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        E2E_TEST(recipes_give_what_they_show),
        E2E_TEST(rule_files_in_the_docs_pass_the_check),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
