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

static const char MUTE_COMMENT[] =
    "# In place of its rules, `mute` hides all that a library prints, except its errors.\n";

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

static void print_count(FILE *out, uint64_t count, const char *unit, const char *note,
                        const struct emitter *emitter) {
    static const char *const KINDS[] = {
        [EMITTER_UNKNOWN] = " from code that could not be told from the application",
        [EMITTER_APPLICATION] = " from the application itself, ",
        [EMITTER_LIBRARY] = " from the library ",
        [EMITTER_CALLBACK] = " from the application, when called by ",
    };
    fprintf(out, "# %" PRIu64 " %s%s%s", count, unit, plural_s(count), note);
    if (emitter != NULL) {
        fputs(KINDS[emitter->kind], out);
        printable_write(out, text_of(emitter->name));
    }
    fputs(".\n", out);
}

// Two libraries have the same value if they are builds of one.
static bool gets_mute(const struct emitter *library) {
    const struct emitter *earlier = origin_libraries();
    while (strcmp(earlier->mute, library->mute) != 0) {
        earlier = earlier->next_library;
    }
    return earlier == library && !library->prints_for_others;
}

static void print_mutes(FILE *out, bool are_active) {
    const struct emitter *first = origin_libraries();
    fputs(first != NULL ? "\n" : "", out);
    for (const struct emitter *library = first; library != NULL; library = library->next_library) {
        print_count(out, library->lines, "line", " in all", library);
    }
    size_t count = 0;
    for (const struct emitter *library = first; library != NULL; library = library->next_library) {
        if (gets_mute(library)) {
            if (count == 0) {
                fprintf(out, "%s%smute = [", MUTE_COMMENT, are_active ? "" : "# ");
            }
            fprintf(out, "%s \"%s\"", count++ > 0 ? "," : "", library->mute);
        }
    }
    fputs(count > 0 ? " ];\n" : "", out);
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

// A job may have a hundred rules for its libraries, so their counts stand beside them.
static void print_rules(FILE *out, const struct suggestions *suggestions, bool from_command) {
    fputs("\nrules = (\n", out);
    bool was_compact = false;
    for (size_t i = 0; i < suggestions->count; i++) {
        const struct group *group = suggestions->items[i].group;
        const bool is_compact = origin_shows_library(group->origin);
        fputs(i > 0 && !(is_compact && was_compact) ? "\n" : "", out);
        if (is_compact) {
            print_rule(out, &suggestions->items[i]);
        }
        fputs("  ", out);
        print_count(out, group->count, group->line_count > 1 ? "message" : "line", "",
                    from_command ? group->origin->emitter : NULL);
        if (!is_compact) {
            print_rule(out, &suggestions->items[i]);
            fputc('\n', out);
        }
        was_compact = is_compact;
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
