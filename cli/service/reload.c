// quiet reload. It hands the files' text over, as a process may be unable to read them again.
#include "cli/check/examples.h"
#include "cli/printable.h"
#include "cli/report.h"
#include "cli/service/commands.h"
#include "cli/service/find.h"
#include "cli/service/output.h"
#include "cli/service/proc.h"
#include "service/configs.h"
#include "service/packing.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

// The rule files of one shard's running processes, as they are now: read once, and checked under
// each of the configs that use them.
struct snapshot {
    struct buffer files;                // a list, as packing.h has them
    struct text roots_files;            // the same; a worker that gave up root may not read them
    struct ruleset *rules[MAX_CONFIGS]; // NULL for a config without processes
    struct config config;               // the one that is being loaded
    bool has_foreign_file;
};

// Whether the path leads to the same file here as it does for the config's processes. They may be
// in another container, and an editor may have replaced the file since they read it.
static bool is_services_file(const struct config *config, const char *path) {
    const struct location here = location_of(path);
    struct location at_start = {0};
    const struct text recorded = find_packed_file(config->locations, path);
    const bool was_read = recorded.length == sizeof at_start;
    if (was_read) {
        memcpy(&at_start, recorded.bytes, sizeof at_start);
        if (file_id_equals(here.file, at_start.file)) {
            return true;
        }
    }
    struct process_set users = {0};
    process_set_add(&users, &config->refcount);
    struct stat there;
    if (users.visible > 0 && stat(proc_path(users.pids[0], "root%s", path).text, &there) == 0) {
        return file_id_equals(here.file, file_id_of(&there));
    }
    // No process can be inspected, or it has changed its root. A file that is new to the config is
    // trusted if the config leads to it, but not as a default.
    return was_read ? file_id_equals(here.folder, at_start.folder) : config->request.config != NULL;
}

static void keep_file(void *context, const struct rule_file *file) {
    struct snapshot *snapshot = context;
    const bool is_roots = find_packed_file(snapshot->roots_files, file->path).bytes != NULL;
    if (!snapshot->has_foreign_file && !is_roots &&
        !is_services_file(&snapshot->config, file->path)) {
        report_error("%s is not the file that the service has at this path; run this command in "
                     "the service's container or mount namespace",
                     file->path);
        snapshot->has_foreign_file = true;
    }
    if (find_packed_file(buffer_text(&snapshot->files), file->path).bytes == NULL) {
        pack_file(file, &snapshot->files);
        require_memory(!snapshot->files.failed);
    }
}

// What has been read is not read again, so every config gets the same version of a file.
static struct ruleset *load_into(struct snapshot *snapshot, struct load_request request) {
    struct buffer supplied = {0};
    struct buffer array = {0};
    buffer_append(&supplied, buffer_text(&snapshot->files));
    buffer_append(&supplied, snapshot->roots_files);
    require_memory(!supplied.failed && unpack_files(buffer_text(&supplied), &array, &request));
    request.report = report_load_error;
    request.note_file = keep_file;
    request.context = snapshot;
    struct ruleset *rules = load_rules(&request);
    buffer_free(&array);
    buffer_free(&supplied);
    return rules;
}

// Runs the examples on the files alone: what a process's variables overrule is no error in them.
static bool examples_hold(struct snapshot *snapshot) {
    struct load_request request = snapshot->config.request;
    request.defaults_after_text &= !load_request_names_rules(&request);
    request.drop = request.drop_library = request.mute = NULL;
    request.show = request.level = request.record = NULL;
    request.with_examples = true;
    struct ruleset *rules = load_into(snapshot, request);
    size_t failures = rules == NULL;
    for (size_t i = 0; rules != NULL && i < rules->count; i++) {
        failures += rules->rules[i].is_from_preset ? 0 : examples_run(rules, &rules->rules[i]);
    }
    ruleset_free(rules);
    return failures == 0;
}

static bool read_files(struct snapshot *snapshot, const struct shard *shard) {
    struct config *config = &snapshot->config;
    for (size_t i = 0; i < MAX_CONFIGS; i++) {
        if (configs_read(shard->control, shard->user, i, config) &&
            config->refcount.status.shm_nattch > 0) {
            snapshot->rules[i] = load_into(snapshot, config->request);
            if (snapshot->rules[i] == NULL || snapshot->has_foreign_file ||
                !examples_hold(snapshot)) {
                return false;
            }
        }
    }
    if (snapshot->files.length > PUBLICATION_BYTES) {
        report_error("the rule files are larger than %d MiB together; shorten them, or restart",
                     PUBLICATION_BYTES / (1024 * 1024));
        return false;
    }
    return true;
}

// The shard's user could name any path, so root must not read with its own rights.
static bool read_files_as_user(struct snapshot *snapshot, const struct shard *shard) {
    const uid_t own = geteuid();
    if (shard->user == own) {
        return read_files(snapshot, shard);
    }
    const struct passwd *account = getpwuid(shard->user);
    const int grouped =
        account != NULL ? initgroups(account->pw_name, shard->group) : setgroups(0, NULL);
    if (grouped != 0 || setegid(shard->group) != 0 || seteuid(shard->user) != 0) {
        report_error("cannot read the rule files as user %u: %s; run this command as that user",
                     shard->user, strerror(errno));
        return false;
    }
    const bool is_read = read_files(snapshot, shard);
    return seteuid(own) == 0 && is_read;
}

// The rules are registered here, so that the status shows them before any process has printed.
static void publish(const struct shard *shard, const struct snapshot *snapshot) {
    struct control *control = shard->control;
    const uint32_t key = control_lock(control);
    struct control_command command;
    command_decode(control->command, &command);
    command.reloads++;
    uint64_t configs = 0;
    const char *named = shard->name;
    for (size_t i = 0; i < MAX_CONFIGS; i++) {
        struct ruleset *rules = snapshot->rules[i];
        if (rules != NULL) {
            counts_register(shard->counts, rules, command.reloads);
            control->slots[i].is_broken = false;
            configs |= 1ULL << i;
            named =
                strcmp(rules->service ?: shard->name, shard->name) != 0 ? rules->service : named;
        }
    }
    control_publish(control, command.reloads, configs, buffer_text(&snapshot->files));
    control_set_command(control, command);
    control_unlock(control, key);
    if (named != shard->name) {
        report_warning("the rules now name the service %s; running processes stay in %s", named,
                       shard->name);
    }
}

static void report_left_out(struct process_set left_out) {
    report_error("these processes keep their rules until they restart, as a service can reload "
                 "only %d different sets of rule files and variables, of up to %d KiB each:",
                 MAX_CONFIGS, CONFIG_BYTES / 1024);
    for (size_t i = 0; i < left_out.visible; i++) {
        fprintf(stderr, "  %d ", left_out.pids[i]);
        printable_write_line(stderr, text_of(proc_program(left_out.pids[i])));
    }
}

int command_reload(const struct options *options) {
    const struct service service = service_from_operand("reload", options, true);
    if (!service_is_valid(&service) || !service_is_running(&service)) {
        return EXIT_FAILURE;
    }
    use_unfiltered_stdout();
    static struct snapshot snapshots[MAX_SHARDS];
    for (size_t i = 0; i < service.shard_count; i++) {
        snapshots[i].roots_files = buffer_text(&snapshots[0].files);
        if (!read_files_as_user(&snapshots[i], &service.shards[i])) {
            service.shards[0].control->reload_failures++;
            report_note("%s keeps the rules that it has", service.label);
            return EXIT_FAILURE;
        }
    }
    struct process_set left_out = {0};
    for (size_t i = 0; i < service.shard_count; i++) {
        const struct shard *shard = &service.shards[i];
        publish(shard, &snapshots[i]);
        const struct segment unlisted = configs_refcount(shard->control, shard->user, MAX_CONFIGS);
        process_set_add(&left_out, &unlisted);
    }
    if (left_out.count > 0) {
        report_left_out(left_out);
        return EXIT_FAILURE;
    }
    printf("%s: reloaded, for %zu process%s\n", service.label, service.processes,
           service.processes == 1 ? "" : "es");
    return EXIT_SUCCESS;
}
