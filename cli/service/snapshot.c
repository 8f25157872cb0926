#include "cli/service/snapshot.h"

#include "cli/check/examples.h"
#include "cli/report.h"
#include "cli/service/processes.h"
#include "loader/builtin.h"
#include "service/configs.h"
#include "service/packing.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <unistd.h>

// Whether the path leads to the same file here as it does for the config's processes. They may be
// in another container, and an editor may have replaced the file since they read it.
static bool is_services_file(const struct config *config, const char *path) {
    const struct location here = location_of(path);
    struct location at_start;
    const bool was_read = configs_find_location(config, path, &at_start);
    if (was_read && file_id_equals(here.file, at_start.file)) {
        return true;
    }
    struct buffer found = {0};
    find_attached(config->refcount_id, &found);
    const pid_t pid = found.length > 0 ? ((const struct member *)found.bytes)->pid : 0;
    buffer_free(&found);
    struct stat there;
    if (stat(proc_root_path(pid, path).text, &there) == 0) {
        return file_id_equals(here.file, file_id_of(&there));
    }
    // No process can be inspected, or it has changed its root. A file that is new to the config is
    // trusted if the config leads to it, but not as a default.
    return was_read ? file_id_equals(here.folder, at_start.folder) : config->request.config != NULL;
}

// The loading of one config.
struct config_load {
    const struct config *config;
    struct snapshot *snapshot;
    struct text known; // files that root's shard has read
    bool has_foreign_file;
};

static void keep_file(void *context, const struct rule_file *file) {
    struct config_load *load = context;
    if (!load->has_foreign_file && !has_packed_file(load->known, file->path) &&
        !is_services_file(load->config, file->path)) {
        report_error("%s is not the file that the service has at this path; run this command in "
                     "the service's container or mount namespace",
                     file->path);
        load->has_foreign_file = true;
    }
    struct buffer *files = &load->snapshot->files;
    if (!has_packed_file(buffer_text(files), file->path)) {
        pack_file(file, files);
        require_memory(!files->failed);
    }
}

// What has been read is not read again, so every config gets the same version of a file.
static struct ruleset *load_config(struct load_request request, struct config_load *load) {
    struct buffer supplied = {0};
    struct buffer array = {0};
    buffer_append(&supplied, buffer_text(&load->snapshot->files));
    buffer_append(&supplied, load->known);
    require_memory(!supplied.failed && unpack_files(buffer_text(&supplied), &array, &request));
    request.report = report_load_error;
    request.note_file = keep_file;
    request.context = load;
    struct ruleset *rules = load_rules(&request);
    buffer_free(&array);
    buffer_free(&supplied);
    return rules;
}

static bool is_from_preset(const struct rule *rule) {
    const struct builtin_file *preset = builtin_preset_named(rule->file);
    return preset != NULL && preset->name == rule->file;
}

// Runs the examples on the files alone: what a process's variables overrule is no error in them.
static bool examples_hold(struct config_load *load) {
    struct load_request request = load->config->request;
    request.defaults_after_text &= !load_request_names_rules(&request);
    request.drop = request.drop_library = request.mute = NULL;
    request.show = request.level = request.record = NULL;
    request.with_examples = true;
    struct ruleset *rules = load_config(request, load);
    size_t failures = rules == NULL;
    for (size_t i = 0; rules != NULL && i < rules->count; i++) {
        failures += is_from_preset(&rules->rules[i]) ? 0 : examples_run(rules, &rules->rules[i]);
    }
    ruleset_free(rules);
    return failures == 0;
}

static bool read_configs(struct snapshot *snapshot, const struct shard *shard,
                         const struct snapshot *known) {
    for (size_t index = 0; index < MAX_CONFIGS; index++) {
        struct config config;
        if (!configs_read(shard->control, shard->user, index, &config)) {
            continue;
        }
        bool is_ok = true;
        if (config.processes > 0) {
            struct config_load load = {
                &config, snapshot, known != NULL ? buffer_text(&known->files) : text_of(""), false};
            snapshot->configs |= 1ULL << index;
            snapshot->rules[index] = load_config(config.request, &load);
            is_ok =
                snapshot->rules[index] != NULL && !load.has_foreign_file && examples_hold(&load);
        }
        buffer_free(&config.packed);
        if (!is_ok) {
            return false;
        }
    }
    if (snapshot->files.length > PUBLICATION_BYTES) {
        report_error("the rule files are larger than %d MiB together; shorten them, or restart",
                     PUBLICATION_BYTES / (1024 * 1024));
        return false;
    }
    return true;
}

static bool become(uid_t user, gid_t group) {
    const struct passwd *account = getpwuid(user);
    const int grouped = account != NULL ? initgroups(account->pw_name, group) : setgroups(0, NULL);
    if (grouped != 0 || setegid(group) != 0 || seteuid(user) != 0) {
        report_error("cannot read the rule files as user %u: %s; run this command as that user",
                     user, strerror(errno));
        return false;
    }
    return true;
}

bool snapshot_read(struct snapshot *snapshot, const struct shard *shard,
                   const struct snapshot *known) {
    *snapshot = (struct snapshot){0};
    const uid_t own = geteuid();
    if (shard->user == own) {
        return read_configs(snapshot, shard, known);
    }
    const bool is_ok = become(shard->user, shard->group) && read_configs(snapshot, shard, known);
    return seteuid(own) == 0 && is_ok;
}

void snapshot_free(struct snapshot *snapshot) {
    for (size_t i = 0; i < MAX_CONFIGS; i++) {
        ruleset_free(snapshot->rules[i]);
    }
    buffer_free(&snapshot->files);
}
