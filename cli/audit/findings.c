#include "cli/audit/findings.h"

#include "cli/check/reach.h"
#include "cli/printable.h"
#include "cli/report.h"
#include "cli/suggest/merge.h"
#include "cli/suggest/pattern.h"
#include "engine/json.h"
#include "loader/builtin.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    SHOWN_GROUPS = 5, // of each library
    SHOWN_LINES = 3,  // of each message
};

struct audit_findings *findings_create(const struct ruleset *rules) {
    struct audit_findings *findings = calloc(1, sizeof *findings);
    require_memory(findings != NULL);
    findings->rules = rules;
    findings->is_used = calloc(rules->count + 1, sizeof *findings->is_used);
    findings->unused.items = calloc(rules->count + 1, sizeof *findings->unused.items);
    require_memory(findings->is_used != NULL && findings->unused.items != NULL);
    for (size_t i = 0; i < STREAM_COUNT; i++) {
        findings->messages[i].table = &findings->table;
    }
    return findings;
}

void findings_free(struct audit_findings *findings) {
    template_table_free(&findings->table);
    free(findings->is_used);
    free(findings->unused.items);
    free(findings);
}

void findings_add(void *context, const struct recorded_line *line) {
    struct audit_findings *findings = context;
    const struct ruleset *rules = findings->rules;
    bool is_known = line->rule_from_end > 0;
    // A higher number is that of a rule which the application has added.
    if (is_known && line->rule_from_end <= rules->count) {
        const size_t index = rules->count - line->rule_from_end;
        findings->is_used[index] = true;
        is_known = !rules->rules[index].is_fallback;
    }
    struct messages *messages = &findings->messages[line->origin->stream];
    if (is_known || line->is_repeat || !origin_shows_library(line->origin)) {
        messages_finish(messages);
    } else {
        line->origin->emitter->lines += line->text.length > 0;
        messages_add(messages, line->origin, line->text);
    }
}

// Returns what the user typed for a rule that has no name of its own, or else its name.
static const char *label_of(const struct rule *rule) {
    if (rule->mute != NULL) {
        return rule->mute;
    }
    if (strcmp(rule->file, "QUIET_DROP") == 0) {
        return regex_pattern(rule->pattern);
    }
    return strcmp(rule->file, "QUIET_DROP_LIBRARY") == 0 ? rule->library : rule->tally->name;
}

// Rules of one name count as one, and are reported at the first of them.
static bool is_unused(const struct audit_findings *findings, const struct rule *rule) {
    const struct ruleset *rules = findings->rules;
    if (rule_is_from_preset(rule) || rule->file == builtin_default.name ||
        rule->action == ACTION_REMEMBER) {
        return false;
    }
    for (size_t i = 0; i < rules->count; i++) {
        const struct rule *other = &rules->rules[i];
        if (other->tally == rule->tally && (findings->is_used[i] || other < rule) &&
            strcmp(label_of(other), label_of(rule)) == 0) {
            return false;
        }
    }
    return true;
}

void findings_finish(struct audit_findings *findings) {
    for (size_t i = 0; i < STREAM_COUNT; i++) {
        messages_finish(&findings->messages[i]);
    }
    merge_groups(&findings->table);
    findings->libraries = origin_libraries();
    for (size_t i = 0; i < findings->rules->count; i++) {
        if (is_unused(findings, &findings->rules->rules[i])) {
            findings->unused.items[findings->unused.count++] = label_of(&findings->rules->rules[i]);
        }
    }
}

static bool is_message_of(const struct group *group, const struct emitter *library) {
    return group->count > 0 && group->origin->emitter == library;
}

static void print_group(FILE *out, const struct group *group) {
    const bool colours = wants_colour(out) && group->level == LEVEL_ERROR;
    const int indent = fprintf(out, "%9" PRIu64 "  ", group->count) + (int)strlen("error  ");
    fprintf(out, "%s%-7s%s", colour_code(colours, COLOUR_RED),
            LEVEL_NAMES[group->level ?: LEVEL_INFO], colour_code(colours, COLOUR_NONE));
    size_t shown = 0;
    for (size_t i = 0; i < group->line_count && shown < SHOWN_LINES; i++) {
        const struct text line = group_line_at(group, i).text;
        if (line.length > 0) {
            fprintf(out, "%*s", shown++ > 0 ? indent : 0, "");
            printable_write_line(out, line);
        }
    }
}

static void print_library(FILE *out, const struct template_table *table,
                          const struct emitter *library) {
    const bool colours = wants_colour(out);
    fprintf(out, "\n  %s", colour_code(colours, COLOUR_BOLD));
    printable_write(out, text_of(library->name));
    fprintf(out, "%s: %" PRIu64 " line%s%s\n", colour_code(colours, COLOUR_NONE), library->lines,
            plural_s(library->lines),
            library->kind == EMITTER_CALLBACK ? ", through the application's callback" : "");
    size_t groups = 0;
    size_t errors = 0;
    for (size_t i = 0; i < table->count; i++) {
        if (is_message_of(table->groups[i], library)) {
            errors += table->groups[i]->level == LEVEL_ERROR;
            if (groups++ < SHOWN_GROUPS) {
                print_group(out, table->groups[i]);
            }
        }
    }
    if (groups > SHOWN_GROUPS) {
        fprintf(out, "           and %zu more, which --json lists\n", groups - SHOWN_GROUPS);
    }
    fprintf(out, "    To hide: --mute '%s'\n", library->mute);
    if (errors > 0) {
        fputs("    That leaves its errors. For a rule that takes one, use `quiet suggest --only "
              "TEXT`.\n",
              out);
    }
}

void findings_print(FILE *out, const struct audit_findings *findings) {
    fputs(findings->libraries != NULL
              ? "\nquiet: new output from libraries, which no rule took:\n"
              : "quiet: libraries printed nothing that the rules do not know\n",
          out);
    for (const struct emitter *library = findings->libraries; library != NULL;
         library = library->next_library) {
        print_library(out, &findings->table, library);
    }
    if (findings->table.has_forgotten) {
        fputs("\nThere were too many different messages, so some rare ones are missing.\n", out);
    }
    if (findings->unused.count > 0) {
        fprintf(out, "%squiet: unused rules, which matched nothing:\n",
                findings->libraries != NULL ? "\n" : "");
    }
    for (size_t i = 0; i < findings->unused.count; i++) {
        fputs("  ", out);
        printable_write_line(out, text_of(findings->unused.items[i]));
    }
}

static void print_json_string(FILE *out, const char *before, struct text text) {
    struct buffer escaped = {0};
    json_append_escaped(&escaped, text);
    require_memory(!escaped.failed);
    fprintf(out, "%s\"%.*s\"", before, (int)escaped.length, buffer_text(&escaped).bytes);
    buffer_free(&escaped);
}

void findings_print_json(FILE *out, const struct audit_findings *findings, int status) {
    fprintf(out, "{\"status\": %d, \"unused\": [", status);
    for (size_t i = 0; i < findings->unused.count; i++) {
        print_json_string(out, i > 0 ? ", " : "", text_of(findings->unused.items[i]));
    }
    fputs("],\n \"new\": [", out);
    const char *separator = "";
    for (const struct emitter *library = findings->libraries; library != NULL;
         library = library->next_library) {
        for (size_t i = 0; i < findings->table.count; i++) {
            const struct group *group = findings->table.groups[i];
            if (is_message_of(group, library)) {
                fputs(separator, out);
                print_json_string(out, "{\"library\": ", text_of(library->name));
                fprintf(out, ", \"mute\": \"%s\", \"level\": \"%s\", \"count\": %" PRIu64,
                        library->mute, LEVEL_NAMES[group->level ?: LEVEL_INFO], group->count);
                print_json_string(out, ", \"example\": ", group->example);
                fputc('}', out);
                separator = ",\n         ";
            }
        }
    }
    fputs("]}\n", out);
}
