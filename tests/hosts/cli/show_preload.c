// Prints its LD_PRELOAD. It includes nothing, so that it builds for 32 bits with only that libc.
char *getenv(const char *name);
int puts(const char *line);
void exit(int status);
void show_preload(void);

void show_preload(void) {
    puts(getenv("LD_PRELOAD") ?: "unset");
    exit(7);
}

int main(void) {
    show_preload();
}
