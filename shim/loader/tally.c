#include "loader/tally.h"

static struct tally *add_tally(struct loading *loading, const char *name) {
    struct tally *tally = checked(loading, ruleset_allocate(loading->set, sizeof *tally));
    if (tally == NULL || checked(loading, tally_init(tally) ? tally : NULL) == NULL) {
        return NULL;
    }
    tally->name = name;
    *loading->next_tally = tally;
    loading->next_tally = &tally->next;
    return tally;
}

struct tally *tally_named(struct loading *loading, const char *name) {
    struct buffer *index = &loading->named_tallies;
    const size_t entry = sizeof(struct tally *);
    if (checked(loading, buffer_reserve(index, entry) ? index : NULL) == NULL) {
        return NULL;
    }
    struct tally **sorted = (struct tally **)index->bytes;
    size_t low = 0;
    size_t high = index->length / entry;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        const int order = strcmp(name, sorted[middle]->name);
        if (order == 0) {
            return sorted[middle];
        }
        low = order > 0 ? middle + 1 : low;
        high = order < 0 ? middle : high;
    }
    struct tally *tally = add_tally(loading, name);
    if (tally != NULL) {
        memmove(sorted + low + 1, sorted + low, index->length - low * entry);
        sorted[low] = tally;
        index->length += entry;
    }
    return tally;
}

struct tally *tally_for_line(struct loading *loading, unsigned line) {
    struct buffer name = {0};
    buffer_append_string(&name, basename(loading->source.name));
    buffer_append_byte(&name, ':');
    buffer_append_number(&name, line);
    const char *copy = name.failed ? NULL : ruleset_copy(loading->set, buffer_text(&name));
    buffer_free(&name);
    return checked(loading, (void *)copy) != NULL ? add_tally(loading, copy) : NULL;
}
