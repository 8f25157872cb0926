// quiet: picks the command, and gives help.
#include "cli/commands.h"
#include "cli/report.h"
#include "cli/service/commands.h"

#include <errno.h>
#include <locale.h>
#include <stdlib.h>

static const char OVERVIEW[] =
    "Usage: quiet COMMAND [OPTIONS]\n"
    "Drops or reroutes the lines that libraries print, and keeps every line whole.\n"
    "\n"
    "  run      run a program under the rules\n"
    "  suggest  write a rule file for the repeated lines of a program or a log\n"
    "  check    find the mistakes in rule files, and run their examples\n"
    "  filter   apply the rules to a saved log or to stdin\n"
    "  presets  list the built-in rule sets, or print one\n"
    "\n"
    "For a service, which is started with `quiet run --service NAME`:\n"
    "  status   show what each rule has matched, dropped and routed\n"
    "  tail     show the latest dropped messages\n"
    "  reload   check the rule files, and apply them without a restart\n"
    "  pause    let every line pass, and go on counting\n"
    "  resume   apply the rules again\n"
    "  forget   free what an ended service holds\n"
    "\n"
    "  quiet run -p alsa -- app\n"
    "  quiet suggest -- app > my.conf\n"
    "  quiet run -c my.conf -- app\n"
    "\n"
    "See also `quiet COMMAND --help`, `quiet --version`, quiet(1) and quiet.conf(5).\n";

static const struct command {
    struct syntax syntax;
    int (*run)(const struct options *options);
} COMMANDS[] = {
    {{"run", "[OPTIONS] -- CMD [ARG...]", "Checks the rules, then runs CMD under them.",
      TAKES_RULES | TAKES_RELAY | TAKES_ONLY_A_COMMAND},
     command_run},
    {{"check", "[OPTIONS] [FILE...]",
      "Reports mistakes and rules that can never apply, and runs the rules' examples.\n"
      "Each FILE is checked by itself; -c, -p and -d are checked together, as `run` loads them.",
      TAKES_RULES},
     command_check},
    {{"filter", "[OPTIONS] [LOG...]", "Applies the rules to each LOG, or to stdin.",
      TAKES_RULES | TAKES_ORIGIN},
     command_filter},
    {{"suggest", "[OPTIONS] [LOG...]\n       quiet suggest [OPTIONS] -- CMD [ARG...]",
      "Prints a rule file for the lines that repeat in each LOG, in stdin, or in CMD's output.\n"
      "With CMD it names the library behind each, and comments out the application's own.",
      TAKES_RULES | TAKES_LOGS_OR_A_COMMAND},
     command_suggest},
    {{"presets", "[NAME]", "Lists the built-in rule sets, or prints one.", 0}, command_presets},
    {{"status", "[OPTIONS] [SERVICE]",
      "Shows each service, its running processes, and what every rule has done.", TAKES_STATUS},
     command_status},
    {{"tail", "[OPTIONS] SERVICE",
      "Shows the latest dropped messages, each with its time, process and rule.", TAKES_FOLLOW},
     command_tail},
    {{"reload", "SERVICE",
      "Checks the service's rule files. If they are right, every process applies them from its\n"
      "next line. If not, nothing changes.",
      0},
     command_reload},
    {{"pause", "SERVICE", "Lets every line of the service pass. They are still counted.", 0},
     command_pause},
    {{"resume", "SERVICE", "Ends a pause.", 0}, command_resume},
    {{"forget", "SERVICE", "Frees the counts and messages of a service that has ended.", 0},
     command_forget},
};

static int run_command(const struct command *command, int argc, char **argv) {
    static struct options options;
    if (!options_parse(&command->syntax, argc, argv, &options)) {
        return EXIT_USAGE;
    }
    if (options.help) {
        options_print_help(&command->syntax);
        return EXIT_SUCCESS;
    }
    return command->run(&options);
}

static const struct command *find_command(const char *word) {
    for (size_t i = 0; i < sizeof COMMANDS / sizeof *COMMANDS; i++) {
        if (strcmp(word, COMMANDS[i].syntax.command) == 0) {
            return &COMMANDS[i];
        }
    }
    if (*word == '-') {
        report_error("a command comes before \"%s\", as in `quiet run -p alsa -- app`", word);
    } else {
        report_error("unknown command \"%s\"; use run, suggest, check, filter or presets, or for a "
                     "service status, tail, reload, pause, resume or forget",
                     word);
    }
    return NULL;
}

static int give_help(const char *topic) {
    if (topic == NULL) {
        fputs(OVERVIEW, stdout);
        return EXIT_SUCCESS;
    }
    const struct command *command = find_command(topic);
    if (command == NULL) {
        return EXIT_USAGE;
    }
    options_print_help(&command->syntax);
    return EXIT_SUCCESS;
}

static int dispatch(int argc, char **argv) {
    if (argc < 2) {
        fputs(OVERVIEW, stderr);
        return EXIT_USAGE;
    }
    const char *word = argv[1];
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0) {
        return give_help(argv[2]);
    }
    if (strcmp(word, "--version") == 0) {
        puts("quiet " QUIET_VERSION);
        return EXIT_SUCCESS;
    }
    const struct command *command = find_command(word);
    return command != NULL ? run_command(command, argc - 1, argv + 1) : EXIT_USAGE;
}

int main(int argc, char **argv) {
    // Logs and rule files are shown as UTF-8, whatever the user's locale is.
    setlocale(LC_CTYPE, "C.UTF-8");
    const int status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        report_error("cannot write to stdout: %s", strerror(errno));
        return status != EXIT_SUCCESS ? status : EXIT_FAILURE;
    }
    return status;
}
