#include "cli/run/preload.h"

#include "cli/report.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static const char LIBRARY_NAME[] = "libquiet.so";

// Where the library may be, from the folder of this program.
static const char *const PLACES[] = {
    ".",           // the build folder
    "../lib",      // an installation under any prefix
    "../libquiet", // pip install --target
    "../data/lib", // a wheel that is unpacked in uv's cache, and linked to from there
};

static bool find_library(char *found) {
    char folder[PATH_MAX];
    if (realpath("/proc/self/exe", folder) == NULL) {
        report_error("cannot find %s without /proc; mount it, or set LD_PRELOAD yourself",
                     LIBRARY_NAME);
        return false;
    }
    *strrchr(folder, '/') = '\0';
    for (size_t i = 0; i < sizeof PLACES / sizeof *PLACES; i++) {
        char path[2 * PATH_MAX];
        snprintf(path, sizeof path, "%s/%s/%s", folder, PLACES[i], LIBRARY_NAME);
        if (realpath(path, found) != NULL) {
            return true;
        }
    }
    report_error("%s is neither in %s nor in ../lib from there; run `make install`, or use --relay",
                 LIBRARY_NAME, folder);
    return false;
}

static void append_to_list(const char *variable, const char *entry) {
    const char *before = getenv(variable) ?: "";
    char *list = NULL;
    require_memory(asprintf(&list, "%s%s%s", before, *before != '\0' ? ":" : "", entry) >= 0 &&
                   setenv(variable, list, 1) == 0);
    free(list);
}

static bool names_the_library(const char *entry) {
    return strcmp(basename(entry), LIBRARY_NAME) == 0;
}

// Two copies would filter every line twice.
static bool is_preloaded(void) {
    char *list = strdup(getenv("LD_PRELOAD") ?: "");
    require_memory(list != NULL);
    bool found = false;
    for (char *rest = list; rest != NULL && !found;) {
        const char *entry = strsep(&rest, ": ");
        const bool is_found_by_loader = strchr(entry, '/') == NULL || strchr(entry, '$') != NULL;
        found = names_the_library(entry) && (is_found_by_loader || access(entry, R_OK) == 0);
    }
    free(list);
    return found;
}

static bool add_library(void) {
    char path[PATH_MAX];
    if (!find_library(path)) {
        return false;
    }
    if (strchr(path, ':') != NULL) {
        report_error("LD_PRELOAD cannot name %s; move it to a folder without ':'", path);
        return false;
    }
    // A space separates the entries of LD_PRELOAD, but not those of LD_LIBRARY_PATH.
    if (strchr(path, ' ') != NULL) {
        char *slash = strrchr(path, '/');
        *slash = '\0';
        append_to_list("LD_LIBRARY_PATH", path);
        append_to_list("LD_PRELOAD", slash + 1);
    } else {
        append_to_list("LD_PRELOAD", path);
    }
    return true;
}

void preload_remove(void) {
    if (!is_preloaded()) {
        return;
    }
    char *list = strdup(getenv("LD_PRELOAD") ?: "");
    require_memory(list != NULL);
    unsetenv("LD_PRELOAD");
    for (char *rest = list; rest != NULL;) {
        const char *entry = strsep(&rest, ": ");
        if (*entry != '\0' && !names_the_library(entry)) {
            append_to_list("LD_PRELOAD", entry);
        }
    }
    free(list);
}

// AddressSanitizer refuses to start behind a preload. The library's own default for this option is
// lost on an application that has defaults of its own.
static void allow_preload_before_sanitizer(void) {
    if (strstr(getenv("ASAN_OPTIONS") ?: "", "verify_asan_link_order") == NULL) {
        append_to_list("ASAN_OPTIONS", "verify_asan_link_order=0");
    }
}

bool preload_prepare(const char *config, const char *drop) {
    require_memory((config == NULL || setenv("QUIET_CONFIG", config, 1) == 0) &&
                   (drop == NULL || setenv("QUIET_DROP", drop, 1) == 0));
    // The command is a new start, whose stdout is the log even under a shimmed parent.
    unsetenv("QUIET_LOG");
    unsetenv("QUIET_REPORTED");
    allow_preload_before_sanitizer();
    return is_preloaded() || add_library();
}
