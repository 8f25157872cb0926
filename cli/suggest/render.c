#include "cli/suggest/render.h"

#include "cli/printable.h"
#include "cli/report.h"
#include "cli/suggest/rule_text.h"
#include "loader/builtin.h"
#include "match/line.h"

#include <inttypes.h>

enum {
    LONGEST_QUOTE = 160,
};

// Each follows "it would take".
static const char *const UNSAFE_REASONS[] = {
    [LOOKS_LIKE_ERROR] = "what looks like an error",
    [FOLLOWS_ERROR] = "what seems to be part of an error",
    [FROM_APPLICATION] = "the application's own lines",
    [FROM_UNKNOWN_CODE] = "lines that may be the application's own",
    [FROM_LAUNCHER] = "what a launcher prints for other programs",
    [LOOKS_LIKE_RECORD] = "JSON, which is likely the application's own",
    [LOOKS_LIKE_RESULT] = "what may be results, on stdout",
    [HAS_OPEN_STATUS] = "any status, as there were too many to list",
    [TOO_BROAD] = "more than noise, having no fixed word",
};

static const char *plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

static uint64_t lines_of_presets(const struct analysis *analysis) {
    uint64_t lines = 0;
    for (size_t i = 0; i < builtin_preset_count; i++) {
        lines += analysis->preset_uses[i].lines;
    }
    return lines;
}

static size_t count_presets(const struct analysis *analysis) {
    size_t count = 0;
    for (size_t i = 0; i < builtin_preset_count; i++) {
        count += analysis->preset_uses[i].applies;
    }
    return count;
}

static void print_presets(const struct analysis *analysis) {
    for (size_t i = 0; i < builtin_preset_count; i++) {
        const struct preset_use *use = &analysis->preset_uses[i];
        if (use->applies) {
            printf("# The preset %s takes %" PRIu64 " line%s.\n", builtin_presets[i].name,
                   use->lines, plural(use->lines));
        }
    }
    const char *before = "presets = [ ";
    for (size_t i = 0; i < builtin_preset_count; i++) {
        if (analysis->preset_uses[i].applies) {
            printf("%s\"%s\"", before, builtin_presets[i].name);
            before = ", ";
        }
    }
    puts(" ];\n");
}

static void print_emitter(const struct emitter *emitter) {
    static const char *const KINDS[] = {
        [EMITTER_UNKNOWN] = " from code that could not be told from the application",
        [EMITTER_APPLICATION] = " from the application itself, ",
        [EMITTER_LIBRARY] = " from the library ",
        [EMITTER_CALLBACK] = " from the application, when called by ",
    };
    fputs(KINDS[emitter->kind], stdout);
    printable_write(stdout, text_of(emitter->name));
}

static void print_quote(struct text text) {
    printable_write(stdout,
                    text_slice(text, 0, text.length < LONGEST_QUOTE ? text.length : LONGEST_QUOTE));
    puts(text.length > LONGEST_QUOTE ? "..." : "");
}

static void print_unsafe_reason(const struct suggestion *suggestion) {
    printf("  # %s take %s", suggestion->is_active ? "Beware: it will" : "Off, as it would",
           UNSAFE_REASONS[suggestion->unsafe_reason]);
    if (suggestion->unsafe_reason == LOOKS_LIKE_ERROR) {
        fputs(" (\"", stdout);
        printable_write(stdout, text_of(suggestion->unsafe_group->error_sign));
        fputs("\")", stdout);
    }
    if (suggestion->unsafe_group == suggestion->group) {
        puts(".");
        return;
    }
    const struct line first = line_first(suggestion->unsafe_group->example);
    fputs(":\n  #   ", stdout);
    print_quote(text_slice(first.bytes, 0, first.body));
}

static void print_rule(struct text rule, bool is_active) {
    while (rule.length > 0) {
        const struct text line = line_first(rule).bytes;
        printf("%s%.*s", is_active ? "  " : "  # ", (int)line.length, line.bytes);
        rule = text_from(rule, line.length);
    }
}

static void print_suggestion(const struct suggestion *suggestion, const struct policy *policy) {
    const struct group *group = suggestion->group;
    printf("  # %" PRIu64 " %s%s", group->count, group->line_count > 1 ? "message" : "line",
           plural(group->count));
    if (group->line_count > 1) {
        printf(" of %zu lines", group->line_count);
    }
    if (policy->from_command) {
        print_emitter(group->origin->emitter);
    }
    puts(".");
    if (suggestion->unsafe_reason != SAFE) {
        print_unsafe_reason(suggestion);
    }
    print_rule(buffer_text(&suggestion->text), suggestion->is_active);
}

static bool gets_library_rule(const struct emitter *emitter) {
    return emitter->lines > 0 && !emitter->is_launcher;
}

static void print_library_rules(const struct policy *policy, bool follows_rule) {
    for (const struct emitter *emitter = origin_emitters(); emitter; emitter = emitter->next) {
        if (!gets_library_rule(emitter)) {
            continue;
        }
        printf("%s  # %" PRIu64 " line%s in all", follows_rule ? "\n" : "", emitter->lines,
               plural(emitter->lines));
        print_emitter(emitter);
        printf(".\n  # %s take that library's errors too.\n",
               policy->all ? "Beware: it will" : "Off, as it would");
        struct buffer rule = {0};
        rule_text_write_for_library(emitter, &rule);
        require_memory(!rule.failed);
        print_rule(buffer_text(&rule), policy->all);
        buffer_free(&rule);
        follows_rule = true;
    }
}

static uint64_t lines_removed(const struct analysis *analysis,
                              const struct suggestions *suggestions) {
    return lines_of_presets(analysis) + suggestions->lines_taken;
}

static void print_share(const struct analysis *analysis, const struct policy *policy,
                        const struct suggestions *suggestions) {
    if (analysis->given != NULL) {
        printf("# The rules that were given decide %" PRIu64
               " line%s, and are not repeated here.\n",
               analysis->given_lines, plural(analysis->given_lines));
    }
    const uint64_t removed = lines_removed(analysis, suggestions);
    const bool may_be_more =
        analysis->template_table.has_forgotten || (policy->all && policy->from_command);
    printf("# The active rules remove %s%" PRIu64 " of %" PRIu64 " lines (%" PRIu64 "%%).\n",
           may_be_more ? "at least " : "", removed, analysis->lines,
           100 * removed / (analysis->lines ?: 1));
}

void render_rule_file(const struct analysis *analysis, const struct policy *policy,
                      const struct suggestions *suggestions) {
    puts("# Suggested by quiet, noisiest first. Delete the rules whose lines you want to see, and\n"
         "# remove the # from those that you do not.\n");
    if (count_presets(analysis) > 0) {
        print_presets(analysis);
    }
    puts("rules = (");
    for (size_t i = 0; i < suggestions->count; i++) {
        fputs(i > 0 ? "\n" : "", stdout);
        print_suggestion(&suggestions->items[i], policy);
    }
    print_library_rules(policy, suggestions->count > 0);
    puts(");\n");
    if (suggestions->left_out > 0) {
        printf("# No rule is written for %zu rarer kind%s of line.\n", suggestions->left_out,
               plural(suggestions->left_out));
    }
    print_share(analysis, policy, suggestions);
}

void render_outcome(const struct analysis *analysis, const struct policy *policy,
                    const struct suggestions *suggestions) {
    const size_t presets = count_presets(analysis);
    if (suggestions->count + suggestions->left_out + presets == 0) {
        report_note("no rule, as no line came %" PRIu64 " times or more (lines read: %" PRIu64 ")",
                    policy->min_count ?: FEWEST_REPEATS, analysis->lines - analysis->given_lines);
        return;
    }
    report_note("%" PRIu64 " of %" PRIu64
                " lines would be dropped; presets: %zu; rules: %zu, and %zu commented out",
                lines_removed(analysis, suggestions), analysis->lines, presets, suggestions->active,
                suggestions->count - suggestions->active);
}
