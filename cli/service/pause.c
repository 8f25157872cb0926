// quiet pause, resume and forget
#include "cli/report.h"
#include "cli/service/commands.h"
#include "cli/service/output.h"
#include "cli/service/table.h"

#include <stdlib.h>

static void set_paused(const struct service *service, bool paused) {
    for (size_t i = 0; i < service->shard_count; i++) {
        struct control *control = service->shards[i].control;
        const uint32_t key = control_lock(control);
        struct control_command command;
        if (command_decode(control->command, &command)) {
            command.paused = paused;
            control_set_command(control, command);
        }
        control_unlock(control, key);
    }
}

int command_pause(const struct options *options) {
    const struct service service = service_from_operand("pause", options, true);
    if (!service_is_valid(&service) || !service_is_running(&service)) {
        return EXIT_FAILURE;
    }
    set_paused(&service, true);
    use_unfiltered_stdout();
    printf("%s: paused; every line passes, and is still counted\n", service.label);
    return EXIT_SUCCESS;
}

int command_resume(const struct options *options) {
    const struct service service = service_from_operand("resume", options, true);
    if (!service_is_valid(&service) || !service_is_running(&service)) {
        return EXIT_FAILURE;
    }
    set_paused(&service, false);
    const struct service_stats stats = stats_collect(&service);
    const bool has_exceptions = stats.without_rules.count > 0 || stats.with_show.count > 0;
    use_unfiltered_stdout();
    printf("%s: the rules apply%s\n", service.label, has_exceptions ? ", but:" : "");
    print_exceptions(&stats);
    return EXIT_SUCCESS;
}

int command_forget(const struct options *options) {
    const struct service service = service_from_operand("forget", options, true);
    for (size_t i = 0; i < service.shard_count; i++) {
        if (service.processes > 0 || !shard_remove(&service.shards[i])) {
            report_error("%s is still running; `quiet status %s` lists its processes",
                         service.label, service.label);
            return EXIT_FAILURE;
        }
    }
    return EXIT_SUCCESS;
}
