// quiet check
#include "base/environment.h"
#include "cli/check/examples.h"
#include "cli/check/reach.h"
#include "cli/commands.h"
#include "cli/report.h"
#include "cli/show.h"

#include <stdlib.h>

static const char *plural(size_t count) {
    return count == 1 ? "" : "s";
}

static bool has_only_presets(const struct ruleset *rules) {
    for (size_t i = 0; i < rules->count; i++) {
        if (!rules->rules[i].is_from_preset) {
            return false;
        }
    }
    return true;
}

// A user's rules may overrule part of a preset, so beside them a preset is examined only as a
// whole.
static bool check_rules(struct ruleset *rules, const char *title, size_t warnings) {
    const bool only_presets = has_only_presets(rules);
    size_t examined = 0;
    size_t examples = 0;
    size_t failures = 0;
    reach_prepare(rules);
    for (size_t i = 0; i < rules->count; i++) {
        struct rule *rule = &rules->rules[i];
        if (only_presets || !rule->is_from_preset) {
            examined++;
            warnings += reach_warn(rules, rule);
            examples += rule->examples.count + rule->counterexamples.count;
            failures += examples_run(rules, rule);
        }
    }
    warnings += reach_warn_of_presets(rules);
    printf("%s: %s, %zu rule%s, %zu example%s", title, failures == 0 ? "ok" : "failed", examined,
           plural(examined), examples, plural(examples));
    if (warnings > 0) {
        printf(", %zu warning%s", warnings, plural(warnings));
    }
    putchar('\n');
    return failures == 0;
}

struct findings {
    size_t warnings;
    char *first_file;
};

static void note_advice(void *context, const struct load_error *advice) {
    struct findings *findings = context;
    findings->warnings++;
    report_advice(advice);
}

static void note_file(void *context, const struct rule_file *file) {
    struct findings *findings = context;
    if (findings->first_file == NULL) {
        findings->first_file = strdup(file->path);
    }
}

// Without a title, the rules are the default ones, and are called by their file if they have one.
static bool check(struct load_request request, const char *title) {
    struct findings findings = {0};
    request.with_examples = true;
    request.show = NULL;
    request.report = report_load_error;
    request.load_warn = note_advice;
    request.note_file = note_file;
    request.context = &findings;
    struct ruleset *rules = load_rules(&request);
    bool passed = false;
    if (rules != NULL) {
        show_note_rules(rules);
        passed = check_rules(rules, title ?: (findings.first_file ?: "default rules"),
                             findings.warnings);
    }
    ruleset_free(rules);
    free(findings.first_file);
    return passed;
}

static bool check_file(const char *path) {
    struct options alone = {0};
    const bool passed =
        options_add_source(&alone, false, path) &&
        check((struct load_request){.config = alone.config.bytes, .home = environment_get("HOME")},
              path);
    buffer_free(&alone.config);
    return passed;
}

static const char *title_of(const struct load_request *request) {
    if (request->config != NULL) {
        return request->config;
    }
    if (request->drop != NULL) {
        return "QUIET_DROP";
    }
    if (request->drop_library != NULL) {
        return "QUIET_DROP_LIBRARY";
    }
    return request->mute != NULL ? "QUIET_MUTE" : NULL;
}

int command_check(const struct options *options) {
    bool passed = true;
    if (options->operands[0] == NULL || options->config.length > 0 || options->drop != NULL ||
        options->drop_library.length > 0 || options->mute.length > 0) {
        const struct load_request request = options_request(options);
        passed = check(request, title_of(&request));
    }
    for (char *const *path = options->operands; *path != NULL; path++) {
        passed &= check_file(*path);
    }
    show_warn();
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
