#include "loader/destination.h"

#include <sys/un.h>

// In the order of enum destination_kind.
static const char *const KINDS[] = {"stdout", "stderr", "file", "syslog", "journal", "host", NULL};
static const char *const SPELLINGS[] = {"stdout",  "stderr", "file:PATH", "syslog",
                                        "journal", "host",   NULL};

static const char *default_path(enum destination_kind kind) {
    if (kind == TO_SYSLOG) {
        return "/dev/log";
    }
    return kind == TO_JOURNAL ? "/run/systemd/journal/socket" : "";
}

static bool has_unknown_field(const char *path) {
    for (const char *brace = strchr(path, '{'); brace != NULL; brace = strchr(brace + 1, '{')) {
        const struct text rest = text_of(brace);
        if (!text_starts_with(rest, "{pid}") && !text_starts_with(rest, "{program}")) {
            return true;
        }
    }
    return false;
}

static bool has_control_character(const char *string) {
    while (*string != '\0' && (unsigned char)*string >= ' ') {
        string++;
    }
    return *string != '\0';
}

static const char *error_in(const struct destination *to, bool has_colon) {
    if (to->kind == TO_STDOUT || to->kind == TO_STDERR) {
        return has_colon ? "a stream takes no path; use file:PATH for a file" : NULL;
    }
    if (to->kind == TO_HOST) {
        const bool is_word =
            *to->path != '\0' && !has_control_character(to->path) && strchr(to->path, ' ') == NULL;
        return has_colon && !is_word ? "the tag after host: must be one word" : NULL;
    }
    if (*to->path == '\0') {
        return "the path is missing; write it after a colon, as in file:/var/log/vendor.log";
    }
    if (has_control_character(to->path)) {
        return "the path holds a control character; use / between folders";
    }
    if (to->kind == TO_FILE) {
        return has_unknown_field(to->path) ? "a path can only hold {pid} and {program}" : NULL;
    }
    if (strlen(to->folder) + strlen(to->path) >= sizeof((struct sockaddr_un){0}).sun_path) {
        return "the socket's path is longer than 107 bytes; use a shorter one";
    }
    return NULL;
}

static const struct destination *intern(struct loading *loading, struct destination wanted) {
    struct ruleset *set = loading->set;
    for (const struct destination *known = set->destinations; known != NULL; known = known->next) {
        if (known->kind == wanted.kind && strcmp(known->path, wanted.path) == 0 &&
            strcmp(known->folder, wanted.folder) == 0) {
            return known;
        }
    }
    struct destination *added = checked(loading, ruleset_allocate(set, sizeof *added));
    if (added != NULL) {
        *added = wanted;
        added->index = set->destination_count++;
        added->next = set->destinations;
        set->destinations = added;
        set->has_destinations |=
            wanted.kind == TO_FILE || wanted.kind == TO_SYSLOG || wanted.kind == TO_JOURNAL;
    }
    return added;
}

const struct destination *stream_destination(struct loading *loading, enum stream stream) {
    const enum destination_kind kind = stream == STREAM_STDOUT ? TO_STDOUT : TO_STDERR;
    return intern(
        loading, (struct destination){.kind = kind, .name = KINDS[kind], .folder = "", .path = ""});
}

// A folder is never expanded, so the whole path stands there.
const struct destination *file_destination(struct loading *loading, const char *path) {
    const char *copy = loading_join(loading, path, "");
    return intern(loading,
                  (struct destination){.kind = TO_FILE, .name = copy, .folder = copy, .path = ""});
}

static void find_start_of_path(struct loading *loading, unsigned line, struct destination *to) {
    const char *home = loading->request->home;
    const bool is_relative = to->kind != TO_HOST && *to->path != '/' && *to->path != '\0';
    to->folder = is_relative ? loading->source.folder : "";
    if (!is_relative || *to->path != '~') {
        return;
    }
    if (to->path[1] != '/') {
        load_warn(loading, line, "only ~/ stands for a home folder; write the whole path");
    } else if (home == NULL || *home != '/') {
        load_warn(loading, line, "~/ stays as it is, since HOME is not set to an absolute path");
    } else {
        to->folder = loading_join(loading, home, "/");
        to->path += 2;
    }
}

const struct destination *read_destination(struct loading *loading,
                                           const config_setting_t *setting) {
    const char *name = read_string(loading, setting);
    if (name == NULL) {
        return NULL;
    }
    const size_t colon = strcspn(name, ":");
    char word[16] = "";
    memcpy(word, name, colon < sizeof word ? colon : sizeof word - 1);
    const int kind = find_word(word, KINDS);
    if (kind < 0 && name[colon] == '\0' && strpbrk(name, "/.") != NULL) {
        load_fail(loading, line_of(setting),
                  "unknown destination \"%.60s\"; for a file, write "
                  "\"file:%.60s\"",
                  name, name);
        return NULL;
    }
    if (kind < 0) {
        fail_on_unknown(loading, line_of(setting), "destination", word,
                        name[colon] == ':' ? KINDS : SPELLINGS);
        return NULL;
    }
    struct destination to = {.kind = (enum destination_kind)kind, .name = name};
    to.path = name[colon] == ':' ? name + colon + 1 : default_path(to.kind);
    find_start_of_path(loading, line_of(setting), &to);
    const char *fault = error_in(&to, name[colon] == ':');
    if (fault != NULL) {
        load_fail(loading, line_of(setting), "destination \"%.80s\": %s", name, fault);
        return NULL;
    }
    return intern(loading, to);
}
