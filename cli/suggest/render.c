#include "cli/suggest/render.h"

#include "cli/printable.h"
#include "cli/report.h"
#include "loader/builtin.h"
#include "match/line.h"

#include <inttypes.h>

static const char INTRODUCTION[] =
    "# Suggested by quiet. Read it before you use it: a warning that matters can look like noise.\n"
    "# Delete the rules for lines that you want to see.\n"
    "\n"
    "# If the program fails, show the last messages that were hidden.\n"
    "replay = true;\n";

static const char HOLD_SETTING[] =
    "\n"
    "# Some lines came in slow pieces, and a rule needs the whole line. Wait this long for it.\n"
    "hold_ms = 10000;\n";

static void print_presets(FILE *out, const struct preset_use *uses) {
    size_t count = 0;
    for (size_t i = 0; i < builtin_preset_count; i++) {
        if (uses[i].applies) {
            fprintf(out, "%s# The preset %s takes %" PRIu64 " line%s.\n", count++ == 0 ? "\n" : "",
                    builtin_presets[i].name, uses[i].lines, plural_s(uses[i].lines));
        }
    }
    for (size_t i = 0, printed = 0; i < builtin_preset_count; i++) {
        if (uses[i].applies) {
            fprintf(out, "%s\"%s\"", printed++ == 0 ? "presets = [ " : ", ",
                    builtin_presets[i].name);
        }
    }
    fputs(count > 0 ? " ];\n" : "", out);
}

// Two libraries have the same glob if they are builds of one.
static bool repeats_earlier_mute(const struct emitter *library) {
    const struct emitter *earlier = origin_libraries();
    while (strcmp(earlier->mute, library->mute) != 0) {
        earlier = earlier->next_library;
    }
    return earlier != library;
}

static void print_mutes(FILE *out, bool are_active) {
    size_t count = 0;
    for (const struct emitter *library = origin_libraries(); library != NULL;
         library = library->next_library) {
        if (library->prints_for_others || repeats_earlier_mute(library)) {
            continue;
        }
        if (count == 0) {
            fputs("\n# In place of its rules, `mute` hides all that a library prints, except its "
                  "errors.\n",
                  out);
            fputs(are_active ? "mute = [" : "# mute = [", out);
        }
        fprintf(out, "%s \"%s\"", count++ > 0 ? "," : "", library->mute);
    }
    fputs(count > 0 ? " ];\n" : "", out);
}

static void print_heading(FILE *out, uint64_t count, const char *unit,
                          const struct emitter *emitter, bool from_command) {
    static const char *const KINDS[] = {
        [EMITTER_UNKNOWN] = " from code that could not be told from the application",
        [EMITTER_APPLICATION] = " from the application itself, ",
        [EMITTER_LIBRARY] = " from the library ",
        [EMITTER_CALLBACK] = " from the application, when called by ",
    };
    fprintf(out, "\n  # %" PRIu64 " %s%s%s", count, unit, plural_s(count),
            from_command ? KINDS[emitter->kind] : "");
    printable_write(out, text_of(emitter->name));
    fputs(".\n", out);
}

static void print_unsafe_reason(FILE *out, const struct suggestion *suggestion) {
    fprintf(out, "  # %s take %s", suggestion->is_active ? "Beware: it will" : "Off, as it would",
            suggestion->unsafe_reason);
    if (suggestion->unsafe_group->error_sign[0] != '\0') {
        fputs(" (\"", out);
        printable_write(out, text_of(suggestion->unsafe_group->error_sign));
        fputs("\")", out);
    }
    if (suggestion->unsafe_group == suggestion->group) {
        fputs(".\n", out);
    } else {
        fputs(":\n  #   ", out);
        printable_write_line(out, group_line(suggestion->unsafe_group, 0));
    }
}

// Leaves the rule's last line open.
static void print_rule(FILE *out, const struct suggestion *suggestion) {
    if (suggestion->unsafe_reason != NULL) {
        print_unsafe_reason(out, suggestion);
    }
    for (struct text rest = text_of(suggestion->text); rest.length > 0;) {
        const struct text line = line_first(rest).bytes;
        fprintf(out, "%s%.*s", suggestion->is_active ? "  " : "  # ", (int)line.length, line.bytes);
        rest = text_from(rest, line.length);
    }
}

static bool is_listed_under_library(const struct origin *origin) {
    return !origin->is_forwarded && emitter_is_library(origin->emitter);
}

static void print_rules_of(FILE *out, const struct emitter *library,
                           const struct suggestions *suggestions) {
    bool has_heading = false;
    for (size_t i = 0; i < suggestions->count; i++) {
        const struct group *group = suggestions->items[i].group;
        if (group->origin->emitter != library || !is_listed_under_library(group->origin)) {
            continue;
        }
        if (!has_heading) {
            print_heading(out, library->lines, "line", library, true);
            has_heading = true;
        }
        print_rule(out, &suggestions->items[i]);
        fprintf(out, "  # %" PRIu64 " time%s\n", group->count, plural_s(group->count));
    }
}

static void print_rules(FILE *out, const struct suggestions *suggestions, bool from_command) {
    fputs("\nrules = (", out);
    for (const struct emitter *library = origin_libraries(); library != NULL;
         library = library->next_library) {
        print_rules_of(out, library, suggestions);
    }
    for (size_t i = 0; i < suggestions->count; i++) {
        const struct group *group = suggestions->items[i].group;
        if (!is_listed_under_library(group->origin)) {
            print_heading(out, group->count, group->line_count > 1 ? "message" : "line",
                          group->origin->emitter, from_command);
            print_rule(out, &suggestions->items[i]);
            fputc('\n', out);
        }
    }
    fputs(");\n\n", out);
}

void render_rule_file(FILE *out, const struct analysis *analysis,
                      const struct suggestions *suggestions) {
    const struct options *options = analysis->options;
    const bool offers_mutes = options->only.count == 0;
    fputs(INTRODUCTION, out);
    fputs(suggestions->has_slow_lines ? HOLD_SETTING : "", out);
    print_presets(out, analysis->preset_uses);
    if (offers_mutes) {
        print_mutes(out, options->all);
    }
    print_rules(out, suggestions, options->after_dashes);
    if (suggestions->left_out > 0) {
        fprintf(
            out,
            "# No rule is written for %zu more kind%s of message. To get one, use --only TEXT.\n",
            suggestions->left_out, plural_s(suggestions->left_out));
    }
    if (analysis->given_lines > 0) {
        fprintf(out,
                "# The rules that were given take %" PRIu64 " line%s, and are not repeated here.\n",
                analysis->given_lines, plural_s(analysis->given_lines));
    }
    const uint64_t removed = analysis->preset_lines + suggestions->lines_taken;
    const bool may_be_more = analysis->table.has_forgotten ||
                             (offers_mutes && options->all && origin_libraries() != NULL);
    fprintf(out, "# The active rules remove %s%" PRIu64 " of %" PRIu64 " lines (%" PRIu64 "%%).\n",
            may_be_more ? "at least " : "", removed, analysis->lines,
            100 * removed / (analysis->lines ?: 1));
}
