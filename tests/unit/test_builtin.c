// A built-in file is not parsed, and its regexes are not checked, when a process starts. So that is
// done here.
#include "base/memory.h"
#include "loader/builtin.h"
#include "loader/loader.h"
#include "loader/syntax.h"
#include "unit.h"

static bool is_example(const config_setting_t *setting) {
    const char *name = config_setting_name(setting);
    return name != NULL && (strcmp(name, "examples") == 0 || strcmp(name, "counterexamples") == 0);
}

static void assert_same_string(const char *actual, const char *expected) {
    assert_string_equal(actual ?: "(none)", expected ?: "(none)");
}

static void assert_same_tree(const config_setting_t *actual, const config_setting_t *expected) {
    assert_same_string(config_setting_name(actual), config_setting_name(expected));
    assert_int_equal(config_setting_type(actual), config_setting_type(expected));
    assert_same_string(config_setting_get_string(actual), config_setting_get_string(expected));
    assert_int_equal(config_setting_get_int64(actual), config_setting_get_int64(expected));
    assert_int_equal(config_setting_get_bool(actual), config_setting_get_bool(expected));
    assert_true(config_setting_get_float(actual) == config_setting_get_float(expected));
    if (config_setting_name(expected) != NULL || config_setting_is_group(expected)) {
        assert_int_equal(config_setting_source_line(actual), config_setting_source_line(expected));
    }
    unsigned kept = 0;
    for (int i = 0; i < config_setting_length(expected); i++) {
        const config_setting_t *child = config_setting_get_elem(expected, (unsigned)i);
        if (!is_example(child)) {
            assert_in_range(kept + 1, 1, config_setting_length(actual));
            assert_same_tree(config_setting_get_elem(actual, kept++), child);
        }
    }
    assert_int_equal(config_setting_length(actual), kept);
}

static void check_tree(const struct builtin_file *file) {
    struct loading loading = {.request = &(struct load_request){0}, .source.text = file->text};
    config_t config;
    assert_true(parse_source(&loading, &config));
    config_setting_t *tree = builtin_tree_create(file);
    assert_same_tree(tree, config_root_setting(&config));
    memory_free(tree);
    libconfig_finish();
}

static void settings_are_those_that_libconfig_reads(void **state) {
    (void)state;
    check_tree(&builtin_default);
    for (size_t i = 0; i < builtin_preset_count; i++) {
        check_tree(&builtin_presets[i]);
    }
}

static void assert_same_regex(struct regex *trusted, struct regex *checked) {
    assert_int_equal(trusted == NULL, checked == NULL);
    if (checked != NULL) {
        assert_string_equal(regex_pattern(trusted), regex_pattern(checked));
        assert_true(regex_group_count(trusted) >= regex_group_count(checked));
        assert_int_equal(regex_name_count(trusted), regex_name_count(checked));
        assert_true(regex_could_be_anchored(trusted) || !regex_could_be_anchored(checked));
    }
}

static void every_preset_passes_the_checks_of_a_users_file(void **state) {
    (void)state;
    for (size_t i = 0; i < builtin_preset_count; i++) {
        struct buffer entry = {0};
        buffer_printf(&entry, "%c%s", PRESET_MARK, builtin_presets[i].name);
        struct ruleset *trusted =
            load_rules(&(struct load_request){.config = buffer_string(&entry)});
        struct ruleset *checked =
            load_rules(&(struct load_request){.text = builtin_presets[i].text});
        assert_non_null(trusted);
        assert_non_null(checked);
        assert_int_equal(trusted->count, checked->count);
        for (size_t rule = 0; rule < checked->count; rule++) {
            assert_same_regex(trusted->rules[rule].pattern, checked->rules[rule].pattern);
        }
        ruleset_free(trusted);
        ruleset_free(checked);
        buffer_free(&entry);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(settings_are_those_that_libconfig_reads),
        cmocka_unit_test(every_preset_passes_the_checks_of_a_users_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
