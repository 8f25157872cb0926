#include "base/glob.h"

#include <fnmatch.h>
#include <locale.h>

__attribute__((noinline)) static bool libc_matches(const char *glob, const char *name) {
    // In a multibyte locale fnmatch may allocate. glibc's "C" locale is a static object.
    const locale_t previous = uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
    const bool matches = fnmatch(glob, name, 0) == 0;
    uselocale(previous);
    return matches;
}

// Most globs are text and stars, and switching the locale would cost more than matching those.
bool glob_matches(const char *glob, const char *name) {
    const char *wanted = glob;
    const char *given = name;
    // Most globs start with lowercase letters, all of which sort after the special characters.
    for (; *wanted > '\\' && *wanted == *given; wanted++) {
        given++;
    }
    const char *after_star = NULL;
    const char *star_end = NULL; // how far in the name the latest star reaches
    while (*wanted != '[' && *wanted != '\\' && *wanted != '?') {
        if (*wanted == '*') {
            after_star = ++wanted;
            star_end = given;
            if (*wanted == '\0') {
                return true;
            }
        } else if (*given == '\0') {
            return *wanted == '\0';
        } else if (*wanted == *given) {
            wanted++;
            given++;
        } else if (after_star != NULL) {
            wanted = after_star;
            given = ++star_end;
        } else {
            return false;
        }
    }
    return libc_matches(glob, name);
}

bool glob_list_next(const char **rest, struct text *glob) {
    *rest += strspn(*rest, ", ");
    *glob = (struct text){*rest, strcspn(*rest, ",")};
    *rest += glob->length;
    while (text_ends_with(*glob, ' ')) {
        glob->length--;
    }
    return glob->length > 0;
}
