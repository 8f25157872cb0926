#include "cli/audit/findings.h"

#include "cli/printable.h"
#include "cli/report.h"
#include "engine/json.h"

#include <inttypes.h>

enum {
    SHOWN_GROUPS = 5, // of each library
    SHOWN_LINES = 3,  // of each message
};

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
        const struct text line = group_line(group, i);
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
    if (errors < groups) {
        fprintf(out, "    To hide: --mute '%s'%s\n", library->mute,
                library->prints_for_others ? " (this hides what others print through it too)" : "");
    }
    if (errors < groups && library->uses_childs_stdout) {
        fputs("    For its lines on a child's stdout, a rule file must also set scope = \"all\".\n",
              out);
    }
    if (errors > 0) {
        fputs("    A mute leaves errors. For a rule that hides one: quiet suggest --only TEXT -- "
              "CMD\n",
              out);
    }
}

void findings_print(FILE *out, const struct findings *findings) {
    if (findings->libraries != NULL) {
        fputs("\nquiet: new output from libraries, which no rule took:\n", out);
    }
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

void findings_print_json(FILE *out, const struct findings *findings, int status) {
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
