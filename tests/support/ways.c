#include "tests/support/ways.h"

#include "tests/support/baseline.h"
#include "tests/support/e2e.h"

Result filter_by(Way way, const char *const *options, Command command) {
    const char *const *const starts[] = {
        [BY_SHIM] = LIST((QUIET_COMMAND), "run"),
        [BY_RELAY] = LIST((QUIET_COMMAND), "run", "--relay"),
        [BY_FILTER] = LIST((QUIET_COMMAND), "filter"),
    };
    const char *const *program = LIST("cat");
    command.argv = options != NULL ? joined(starts[way], options) : starts[way];
    command.argv = way != BY_FILTER ? joined(command.argv, program) : command.argv;
    return run(command);
}

void check_every_way(const char *rules, const char *input, const char *out, const char *err,
                     const char *file, int line) {
    for (Way way = BY_SHIM; way < WAY_COUNT; way++) {
        const Result result = filter_by(way, NULL, (Command){.rules = rules, .input = input});
        check_output(result, out, err, file, line);
    }
}
