#include "base/glob.h"

#include <fnmatch.h>
#include <locale.h>

bool glob_matches(const char *glob, const char *name) {
    // In a multibyte locale fnmatch may allocate. glibc's "C" locale is a static object.
    const locale_t hosts = uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
    const bool matches = fnmatch(glob, name, 0) == 0;
    uselocale(hosts);
    return matches;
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
