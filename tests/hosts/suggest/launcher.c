// launcher PREFIX COMMAND
int forward(const char *prefix, const char *command);

int main(int argc, char **argv) {
    return argc == 3 ? forward(argv[1], argv[2]) : 2;
}
