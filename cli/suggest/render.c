#include "cli/suggest/render.h"

#include "cli/printable.h"
#include "cli/report.h"
#include "cli/suggest/draft.h"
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

static uint64_t lines_of_presets(const struct study *study) {
    uint64_t lines = 0;
    for (size_t i = 0; i < builtin_preset_count; i++) {
        lines += study->preset_uses[i].lines;
    }
    return lines;
}

static size_t count_presets(const struct study *study) {
    size_t count = 0;
    for (size_t i = 0; i < builtin_preset_count; i++) {
        count += study->preset_uses[i].applies;
    }
    return count;
}

static void print_presets(const struct study *study) {
    for (size_t i = 0; i < builtin_preset_count; i++) {
        const struct preset_use *use = &study->preset_uses[i];
        if (use->applies) {
            printf("# The preset %s takes %" PRIu64 " line%s.\n", builtin_presets[i].name,
                   use->lines, plural(use->lines));
        }
    }
    const char *before = "presets = [ ";
    for (size_t i = 0; i < builtin_preset_count; i++) {
        if (study->preset_uses[i].applies) {
            printf("%s\"%s\"", before, builtin_presets[i].name);
            before = ", ";
        }
    }
    puts(" ];\n");
}

static void print_printer(const struct printer *printer) {
    static const char *const KINDS[] = {
        [PRINTER_UNKNOWN] = " from code that could not be told from the application",
        [PRINTER_APPLICATION] = " from the application itself, ",
        [PRINTER_LIBRARY] = " from the library ",
        [PRINTER_CALLBACK] = " from the application, when called by ",
    };
    fputs(KINDS[printer->kind], stdout);
    printable_write(stdout, text_of(printer->name));
}

static void print_quote(struct text text) {
    printable_write(stdout,
                    text_slice(text, 0, text.length < LONGEST_QUOTE ? text.length : LONGEST_QUOTE));
    puts(text.length > LONGEST_QUOTE ? "..." : "");
}

static void print_unsafe_reason(const struct proposal *proposal) {
    printf("  # %s take %s", proposal->is_active ? "Beware: it will" : "Off, as it would",
           UNSAFE_REASONS[proposal->unsafe_reason]);
    if (proposal->unsafe_reason == LOOKS_LIKE_ERROR) {
        fputs(" (\"", stdout);
        printable_write(stdout, text_of(proposal->doubted->alarm));
        fputs("\")", stdout);
    }
    if (proposal->doubted == proposal->group) {
        puts(".");
        return;
    }
    const struct line first = line_first(proposal->doubted->example);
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

static void print_proposal(const struct proposal *proposal, const struct policy *policy) {
    const struct group *group = proposal->group;
    printf("  # %" PRIu64 " %s%s", group->count, group->line_count > 1 ? "message" : "line",
           plural(group->count));
    if (group->line_count > 1) {
        printf(" of %zu lines", group->line_count);
    }
    if (policy->from_command) {
        print_printer(group->origin->printer);
    }
    puts(".");
    if (proposal->unsafe_reason != SAFE) {
        print_unsafe_reason(proposal);
    }
    print_rule(buffer_text(&proposal->text), proposal->is_active);
}

static bool gets_library_rule(const struct printer *printer) {
    return printer->lines > 0 && !printer->is_launcher;
}

static void print_library_rules(const struct policy *policy, bool follows_rule) {
    for (const struct printer *printer = origin_printers(); printer; printer = printer->next) {
        if (!gets_library_rule(printer)) {
            continue;
        }
        printf("%s  # %" PRIu64 " line%s in all", follows_rule ? "\n" : "", printer->lines,
               plural(printer->lines));
        print_printer(printer);
        printf(".\n  # %s take that library's errors too.\n",
               policy->all ? "Beware: it will" : "Off, as it would");
        struct buffer rule = {0};
        draft_library_rule(printer, &rule);
        require_memory(!rule.failed);
        print_rule(buffer_text(&rule), policy->all);
        buffer_free(&rule);
        follows_rule = true;
    }
}

static uint64_t lines_removed(const struct study *study, const struct proposals *proposals) {
    return lines_of_presets(study) + proposals->lines_taken;
}

static void print_share(const struct study *study, const struct policy *policy,
                        const struct proposals *proposals) {
    if (study->given != NULL) {
        printf("# The rules that were given decide %" PRIu64
               " line%s, and are not repeated here.\n",
               study->given_lines, plural(study->given_lines));
    }
    const uint64_t removed = lines_removed(study, proposals);
    const bool may_be_more =
        study->template_table.has_forgotten || (policy->all && policy->from_command);
    printf("# The active rules remove %s%" PRIu64 " of %" PRIu64 " lines (%" PRIu64 "%%).\n",
           may_be_more ? "at least " : "", removed, study->lines,
           100 * removed / (study->lines ?: 1));
}

void render_rule_file(const struct study *study, const struct policy *policy,
                      const struct proposals *proposals) {
    puts("# Suggested by quiet, noisiest first. Delete the rules whose lines you want to see, and\n"
         "# remove the # from those that you do not.\n");
    if (count_presets(study) > 0) {
        print_presets(study);
    }
    puts("rules = (");
    for (size_t i = 0; i < proposals->count; i++) {
        fputs(i > 0 ? "\n" : "", stdout);
        print_proposal(&proposals->items[i], policy);
    }
    print_library_rules(policy, proposals->count > 0);
    puts(");\n");
    if (proposals->left_out > 0) {
        printf("# No rule is written for %zu rarer kind%s of line.\n", proposals->left_out,
               plural(proposals->left_out));
    }
    print_share(study, policy, proposals);
}

void render_outcome(const struct study *study, const struct policy *policy,
                    const struct proposals *proposals) {
    const size_t presets = count_presets(study);
    if (proposals->count + proposals->left_out + presets == 0) {
        report_note("no rule, as no line came %" PRIu64 " times or more (lines read: %" PRIu64 ")",
                    policy->min_count ?: FEWEST_REPEATS, study->lines - study->given_lines);
        return;
    }
    report_note("%" PRIu64 " of %" PRIu64
                " lines would be dropped; presets: %zu; rules: %zu, and %zu commented out",
                lines_removed(study, proposals), study->lines, presets, proposals->active,
                proposals->count - proposals->active);
}
