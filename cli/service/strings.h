// Lists of strings that the service commands build. The commands are brief, and never free them.
#pragma once

#include "cli/report.h"

#include <stdlib.h>

// Appends a copy, and keeps a NULL behind the last item, as argv has.
static inline void strings_append(struct string_list *list, const char *string) {
    list->items = reallocarray(list->items, list->count + 2, sizeof *list->items);
    require_memory(list->items != NULL);
    list->items[list->count] = strdup(string);
    require_memory(list->items[list->count] != NULL);
    list->items[++list->count] = NULL;
}

static inline bool strings_have(struct string_list list, const char *wanted) {
    for (size_t i = 0; i < list.count; i++) {
        if (strcmp(list.items[i], wanted) == 0) {
            return true;
        }
    }
    return false;
}

static inline void strings_append_once(struct string_list *list, const char *string) {
    if (!strings_have(*list, string)) {
        strings_append(list, string);
    }
}
