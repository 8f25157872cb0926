# `make` builds the library and the command. It installs nothing: scripts/setup does that.

VERSION := 0.1.0
BUILD ?= build
CFLAGS ?= -O2 -g
OBJCOPY ?= objcopy

# With STATIC=1, the command is linked statically.
STATIC ?=

# Point these at your own builds to relink with another libconfig or PCRE2.
LIBCONFIG_A ?= $(shell $(CC) -print-file-name=libconfig.a)
PCRE2_A ?= $(shell $(CC) -print-file-name=libpcre2-8.a)

# The oldest symbol version of the compiler's glibc: see shim/hooks/messages.c.
LIBC := $(wildcard $(shell $(CC) -print-file-name=libc.so.6))
LIBC_BASE := $(if $(LIBC),$(shell readelf -W --dyn-syms $(LIBC) | sed -n 's/.* warnx@@//p'))
ARCHITECTURE := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))

WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -DPCRE2_CODE_UNIT_WIDTH=8 -DQUIET_VERSION='"$(VERSION)"' \
            -DLIBC_BASE='"$(LIBC_BASE)"' -Ishim -Iinclude -I. -include base/compat.h
# Fortified headers would rename the very functions that the hooks define.
COMPILE = $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -U_FORTIFY_SOURCE -MMD -MP
PRODUCT := -fPIC -fvisibility=hidden -fno-plt -fasynchronous-unwind-tables
# TLS descriptors, which are arm64's default. Preloaded, they need no lock or malloc, and unlike
# initial-exec TLS they cannot make a late dlopen fail.
PRODUCT += $(if $(filter x86_64,$(ARCHITECTURE)),-mtls-dialect=gnu2)
# The `rep stos` with which gcc clears a struct is slower to start than a call to memset.
PRODUCT += $(if $(filter x86_64,$(ARCHITECTURE)),-mstringop-strategy=libcall)
# A line passes through many small functions, and inlining more of them saves a tenth of its cost.
LTO ?= -flto=auto --param=inline-unit-growth=100 --param=max-inline-insns-auto=80

# The core hooks nothing, so the command and the unit tests link it too.
QUEUE_SOURCES := $(patsubst %,shim/output/%.c,queue writer ending interruption outgoing policy \
                                              segments)
CORE_SOURCES := $(wildcard shim/base/*.c shim/match/*.c shim/engine/*.c shim/loader/*.c \
                           shim/sinks/*.c shim/service/*.c) $(QUEUE_SOURCES)
SHIM_SOURCES := $(filter-out $(CORE_SOURCES),$(wildcard shim/*/*.c))
CLI_SOURCES := $(wildcard cli/*.c cli/*/*.c) $(if $(STATIC),packaging/static_accounts.c)
PRESETS := $(sort $(wildcard config/presets/*.conf))
RULE_FILES := config/quiet.conf $(PRESETS)

CORE_OBJECTS := $(CORE_SOURCES:%.c=$(BUILD)/obj/%.o) $(BUILD)/obj/builtin_files.o
SHIM_OBJECTS := $(SHIM_SOURCES:%.c=$(BUILD)/obj/%.o)
CLI_OBJECTS := $(CLI_SOURCES:%.c=$(BUILD)/obj/%.o)
VENDOR := $(BUILD)/libconfig.a $(PCRE2_A)
# These are part of libc from glibc 2.34 on.
LDLIBS += -ldl -pthread

.PHONY: all library clean typecheck language-flags FORCE
.SECONDARY:
.DELETE_ON_ERROR:

all: library $(BUILD)/quiet
library: $(BUILD)/libquiet.so

$(BUILD)/libquiet.so: $(CORE_OBJECTS) $(SHIM_OBJECTS) $(VENDOR) $(BUILD)/versions.map
	$(CC) $(CFLAGS) $(PRODUCT) $(LTO) $(LDFLAGS) -shared -static-libgcc -Wl,-soname,$(@F) -o $@ \
	    $(filter %.o %.a,$^) -Wl,--exclude-libs,ALL,--version-script,$(BUILD)/versions.map \
	    -Wl,-z,defs,-z,relro,-z,now,-z,nodelete,--gc-sections $(LDLIBS)

$(BUILD)/quiet: $(CLI_OBJECTS) $(CORE_OBJECTS) $(VENDOR)
	$(CC) $(CFLAGS) $(PRODUCT) $(LTO) $(LDFLAGS) $(if $(STATIC),-static-pie) -o $@ $^ \
	    -Wl,-z,relro,-z,now $(LDLIBS)

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(COMPILE) $(PRODUCT) $(LTO) -c -o $@ $<

# Link-time optimisation loses .symver directives.
$(BUILD)/obj/shim/hooks/messages.o $(BUILD)/obj/shim/hooks/endings.o: LTO :=
# It needs a tail call, whatever the flags.
$(BUILD)/obj/shim/hooks/api_dlopen.o: override LTO := -O2 -fno-lto

$(BUILD)/obj/builtin_files.o: $(BUILD)/builtin_files.c
	@mkdir -p $(@D)
	$(CC) $(COMPILE) $(PRODUCT) -c -o $@ $<

$(BUILD)/builtin_files.c: scripts/embed-rule-files scripts/list-settings.awk $(RULE_FILES) \
                          config/presets
	@mkdir -p $(@D)
	scripts/embed-rule-files $(RULE_FILES) >$@

$(BUILD)/versions.map: shim/hooks/versions.map.in
	@mkdir -p $(@D)
	sed 's/@LIBC_BASE@/$(LIBC_BASE)/' $< >$@

$(BUILD)/libconfig.a: $(LIBCONFIG_A) shim/loader/libconfig.syms
	@mkdir -p $(@D)
	$(OBJCOPY) --redefine-syms=shim/loader/libconfig.syms $< $@

# The compiler answers with the bare name when it cannot find a library.
libconfig.a libpcre2-8.a:
	$(error $@ is missing: run scripts/setup, or install libconfig-dev and libpcre2-dev)

typecheck:
	$(CC) $(LANGUAGE) $(WARNINGS) -Werror -fsyntax-only $(CORE_SOURCES) $(SHIM_SOURCES) $(CLI_SOURCES)

# One flag a line, for clang-tidy.
language-flags:
	@printf '%s\n' $(LANGUAGE)

clean:
	rm -rf $(BUILD)

# Installing

.PHONY: install uninstall deb

PREFIX ?= /usr/local
ROOT = $(DESTDIR)$(PREFIX)
MAN_PAGES := $(BUILD)/quiet.1 $(BUILD)/quiet.conf.5
HEADERS := $(wildcard include/*.h)
INSTALLED := bin/quiet lib/libquiet.so $(HEADERS) lib/pkgconfig/libquiet.pc \
             share/man/man1/quiet.1 share/man/man5/quiet.conf.5 \
             share/bash-completion/completions/quiet share/libquiet share/doc/libquiet

# Where the packages of libconfig and PCRE2 keep their notices, if they came from Debian.
VENDOR_DOCS ?= /usr/share/doc
NOTICES := $(BUILD)/notices
VENDOR_VERSIONS := This build has libconfig LIBCONFIG_VER_MAJOR . LIBCONFIG_VER_MINOR and \
                   PCRE2 PCRE2_MAJOR . PCRE2_MINOR in it.

# The loader finds a bare LD_PRELOAD=libquiet.so in /usr/local/lib only through its cache.
REFRESH_CACHE = if [ "$(ROOT)" = /usr/local ]; then /sbin/ldconfig || true; fi
# A program that links the library from anywhere else has to record where it is.
RUN_PATH := -Wl,-rpath,$${libdir}
RUN_PATH := $(if $(filter /usr /usr/local,$(PREFIX)),,$(RUN_PATH))

$(BUILD)/quiet.1: docs/command.md
$(BUILD)/quiet.conf.5: docs/rules.md
$(MAN_PAGES): packaging/man.awk
	@mkdir -p $(@D)
	awk -v section=$(subst .,,$(suffix $@)) -v version=$(VERSION) -f packaging/man.awk \
	    $(filter %.md,$^) >$@

$(NOTICES): packaging/NOTICE
	rm -rf $@
	install -D -m 644 -t $@ $< $(wildcard /usr/share/common-licenses/LGPL-2.1)
	printf '#include <libconfig.h>\n#include <pcre2.h>\n%s\n' '$(VENDOR_VERSIONS)' | \
	    $(CC) $(CPPFLAGS) -DPCRE2_CODE_UNIT_WIDTH=8 -E -P - | tail -n 1 | sed 's/ \. /./g' >>$@/NOTICE
	for name in libconfig pcre2; do \
	    notice="$(VENDOR_DOCS)/lib$${name#lib}-dev/copyright"; \
	    [ ! -e "$$notice" ] || install -m 644 "$$notice" $@/$$name.copyright; \
	done

install: all $(MAN_PAGES) $(NOTICES)
	install -D -m 755 -t "$(ROOT)/bin" $(BUILD)/quiet
	install -D -m 644 -t "$(ROOT)/lib" $(BUILD)/libquiet.so
	$(if $(HEADERS),install -D -m 644 -t "$(ROOT)/include" $(HEADERS))
	sed -e 's/@VERSION@/$(VERSION)/' -e 's/@RUN_PATH@/$(RUN_PATH)/' packaging/libquiet.pc.in | \
	    install -D -m 644 /dev/stdin "$(ROOT)/lib/pkgconfig/libquiet.pc"
	install -D -m 644 -t "$(ROOT)/share/man/man1" $(BUILD)/quiet.1
	install -D -m 644 -t "$(ROOT)/share/man/man5" $(BUILD)/quiet.conf.5
	install -D -m 644 packaging/quiet.bash "$(ROOT)/share/bash-completion/completions/quiet"
	install -D -m 644 -t "$(ROOT)/share/libquiet/presets" $(PRESETS)
	install -D -m 644 -t "$(ROOT)/share/doc/libquiet" $(NOTICES)/*
	$(REFRESH_CACHE)

uninstall:
	rm -rf $(INSTALLED:%="$(ROOT)/%")
	$(REFRESH_CACHE)

deb: all $(MAN_PAGES) $(NOTICES)
	rm -rf $(BUILD)/deb
	$(MAKE) install DESTDIR=$(BUILD)/deb PREFIX=/usr
	packaging/make-deb $(BUILD)/deb $(VERSION) $(BUILD)

# Downloads. The library runs on every glibc from OLDEST_GLIBC on, and the command is static.
# See docs/platforms.md.

.PHONY: dist source-archive download toolchain-folder version

OLDEST_GLIBC := 2.28
TOOLCHAIN ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/libquiet/toolchain
TAR := tar --sort=name --owner=0 --group=0 --numeric-owner --mode=go-w,a+rX

dist: source-archive dist-x86_64 $(if $(wildcard $(TOOLCHAIN)/aarch64/debian/complete),dist-aarch64)
	python3 -B python/build_backend.py $(BUILD)
	$(if $(filter dist-aarch64,$^),,@echo "Not built for aarch64: run scripts/toolchain aarch64")

# A variable's value if the user gave one, or else the second argument.
given_or = $(if $(filter file,$(origin $1)),$2,$($1))

dist-%: TOOLS = $(TOOLCHAIN)/$*/bin/$*-conda-linux-gnu
dist-%: DEBIAN = $(TOOLCHAIN)/$*/debian
dist-%: DEBIAN_GLIBC = --sysroot=$(DEBIAN)/glibc -B$(DEBIAN)/glibc/usr/lib/$*-linux-gnu \
    -idirafter $(DEBIAN)/glibc/usr/include/$*-linux-gnu
dist-%: SETTINGS = CFLAGS=-O2 OBJCOPY=$(TOOLS)-objcopy CPPFLAGS=-isystem$(DEBIAN)/usr/include \
    LIBCONFIG_A=$(call given_or,LIBCONFIG_A,$(DEBIAN)/usr/lib/$*-linux-gnu/libconfig.a) \
    PCRE2_A=$(call given_or,PCRE2_A,$(DEBIAN)/usr/lib/$*-linux-gnu/libpcre2-8.a)
dist-%: FORCE
	$(if $(wildcard $(DEBIAN)/complete),,$(error No toolchain for $*: run scripts/toolchain))
	$(MAKE) $(BUILD)/dist/$*/static/quiet BUILD=$(BUILD)/dist/$*/static $(SETTINGS) STATIC=1 \
	    LDFLAGS=-s CC='$(TOOLS)-gcc $(DEBIAN_GLIBC)'
	$(MAKE) download BUILD=$(BUILD)/dist/$* DOWNLOADS=$(BUILD) $(SETTINGS) LDFLAGS=-s \
	    CC=$(TOOLS)-gcc DEBIAN=$(DEBIAN) VENDOR_DOCS=$(DEBIAN)/usr/share/doc

# One architecture's. Only dist-% calls this.
download: NAME = libquiet-$(VERSION)-$(ARCHITECTURE)
download: library $(MAN_PAGES) $(NOTICES)
	packaging/check-needs $(OLDEST_GLIBC) $(BUILD)/libquiet.so
	cp $(BUILD)/static/quiet $(BUILD)/quiet
	install -m 644 $(DEBIAN)/glibc/usr/share/doc/libc6-dev/copyright $(NOTICES)/glibc.copyright
	(cd $(DEBIAN)/sources && ls *.dsc) >$(NOTICES)/source-packages
	rm -rf $(BUILD)/$(NAME)
	$(MAKE) install --old-file=$(BUILD)/quiet DESTDIR=$(BUILD) PREFIX=/$(NAME)
	$(TAR) -c -z -f $(DOWNLOADS)/$(NAME).tar.gz -C $(BUILD) $(NAME)
	packaging/check-wheel $(TOOLCHAIN)/tools/bin/auditwheel "$$(python3 -B python/build_backend.py \
	    $(BUILD) manylinux_$(subst .,_,$(OLDEST_GLIBC))_$(ARCHITECTURE) $(DOWNLOADS))"

# All that the LGPL asks to go with the downloads: see packaging/NOTICE.
source-archive: NAME = libquiet-$(VERSION)-source
source-archive: VENDOR_SOURCES = $(wildcard $(TOOLCHAIN)/*/debian/sources/*)
source-archive:
	$(if $(VENDOR_SOURCES),,$(error No toolchain: run scripts/toolchain))
	rm -rf $(BUILD)/dist/$(NAME)
	mkdir -p $(BUILD)/dist/$(NAME)/vendor
	cp -R Makefile *.md pyproject.toml bench cli config demo docs include packaging python \
	    scripts shim tests $(BUILD)/dist/$(NAME)
	for file in $(VENDOR_SOURCES); do cp $$file $(BUILD)/dist/$(NAME)/vendor; done
	$(TAR) -c -z -f $(BUILD)/$(NAME).tar.gz -C $(BUILD)/dist --exclude=__pycache__ $(NAME)

version:
	@echo $(VERSION)

toolchain-folder:
	@echo $(abspath $(TOOLCHAIN))

# Tests

.PHONY: test test-e2e test-python test-attached test-slow-paths
.PHONY: test-programs e2e-programs fuzzers

SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all -DQUIET_CHECKED
TEST_FLAGS = $(LANGUAGE) -Wall -Wextra -O1 -g -MMD -MP \
             -DSOURCE_DIR='"$(CURDIR)"' -DBUILD_DIR='"$(abspath $(BUILD))"' \
             $(if $(TESTED_PREFIX),-DTESTED_PREFIX='"$(abspath $(TESTED_PREFIX))"')

# Sanitizers only see memory that comes from malloc, so their builds swap the allocator.
CHECKED_SOURCES := $(filter-out shim/base/memory.c,$(CORE_SOURCES)) tests/unit/checked/memory.c
UNIT_SUPPORT := $(filter-out tests/unit/test_%,$(wildcard tests/unit/*.c))
E2E_SUPPORT := $(wildcard tests/support/*.c)

UNIT_TESTS := $(patsubst %.c,%,$(wildcard tests/unit/test_*.c))
E2E_TESTS ?= $(patsubst %.c,%,$(wildcard tests/e2e/test_*.c))
# The slowest start first, so that no core is left idle at the end.
SLOW_TESTS := $(patsubst %,tests/e2e/test_%,install races real_libraries foreign_hosts \
                                            output_calls differential bad_input)
E2E_PROGRAMS := $(addprefix $(BUILD)/,$(filter $(E2E_TESTS),$(SLOW_TESTS)) \
                                      $(filter-out $(SLOW_TESTS),$(E2E_TESTS)))
TEST_PROGRAMS := $(E2E_PROGRAMS) $(UNIT_TESTS:%=$(BUILD)/asan/%) $(UNIT_TESTS:%=$(BUILD)/%)
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/fuzz_*.c))

test-programs: all $(BUILD)/checked/libquiet.so $(TEST_PROGRAMS)
e2e-programs: $(E2E_PROGRAMS)
fuzzers: $(FUZZERS)

test: test-programs
	@scripts/run-tests $(TEST_PROGRAMS)

# With TESTED_PREFIX, they test the library and command that are installed or unpacked there.
test-e2e: $(if $(TESTED_PREFIX),,all $(BUILD)/checked/libquiet.so) $(E2E_PROGRAMS)
	@scripts/run-tests $(E2E_PROGRAMS)

# Debian's Python, as another may come first in PATH. With WHEEL, they test that wheel.
test-python: all
	BUILD=$(BUILD) /usr/bin/python3 -B -m pytest -q tests/python

# The end-to-end tests again, with the library opened by dlopen instead of preloaded.
test-attached: $(BUILD)/attacher.so
	@TEST_PRELOAD=$(abspath $<) TEST_SKIPS=$(CURDIR)/tests/attached.skips $(MAKE) test-e2e

$(BUILD)/attacher.so: tests/hosts/api/attacher.c include/quiet.h
	$(CC) -I. -shared -fPIC -o $@ $< -ldl

# The end-to-end tests again, with every output call sent down the general path.
test-slow-paths: $(BUILD)/checked/libquiet.so
	@TEST_PRELOAD=$(abspath $<) QUIET_NO_FAST_PATHS=1 $(MAKE) test-e2e

# The library with its invariants asserted.
$(BUILD)/checked/libquiet.so: FORCE
	@$(MAKE) --no-print-directory BUILD=$(@D) LTO= CFLAGS='-O1 -g -DQUIET_CHECKED' library

# Rewritten only when the value changes, which rebuilds the tests.
$(BUILD)/tested-prefix: FORCE
	@mkdir -p $(@D)
	@echo '$(TESTED_PREFIX)' | cmp -s - $@ || echo '$(TESTED_PREFIX)' >$@

$(BUILD)/obj/tests/%.o: tests/%.c $(BUILD)/tested-prefix
	@mkdir -p $(@D)
	$(CC) $(TEST_FLAGS) -c -o $@ $<

$(BUILD)/asan/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(TEST_FLAGS) $(SANITIZE) -c -o $@ $<

$(BUILD)/fuzz/obj/%.o: %.c
	@mkdir -p $(@D)
	clang $(TEST_FLAGS) $(SANITIZE) -fsanitize=fuzzer-no-link -c -o $@ $<

$(BUILD)/tests/e2e/%: $(BUILD)/obj/tests/e2e/%.o $(E2E_SUPPORT:%.c=$(BUILD)/obj/%.o)
	@mkdir -p $(@D)
	$(CC) -pthread -o $@ $^ -lcmocka -Wl,--wrap=_cmocka_run_group_tests

# The parts of the command, as archives from which a test takes what it needs.
$(BUILD)/obj/cli.a $(BUILD)/asan/obj/cli.a $(BUILD)/fuzz/obj/cli.a: %/cli.a: \
    $(addprefix %/,$(patsubst %.c,%.o,$(filter-out cli/main.c,$(CLI_SOURCES))))
	rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/tests/unit/%: $(BUILD)/obj/tests/unit/%.o $(UNIT_SUPPORT:%.c=$(BUILD)/obj/%.o) \
                       $(BUILD)/obj/cli.a $(BUILD)/obj/core.o $(VENDOR)
	@mkdir -p $(@D)
	$(CC) -pthread -o $@ $^ -lcmocka

# Optimised once, instead of at the link of each unit test.
$(BUILD)/obj/core.o: $(CORE_OBJECTS)
	$(CC) $(CFLAGS) $(PRODUCT) $(if $(LTO),$(LTO) -flinker-output=nolto-rel) -r -nostdlib -o $@ $^

$(BUILD)/asan/tests/unit/%: $(BUILD)/asan/obj/tests/unit/%.o \
                            $(patsubst %.c,$(BUILD)/asan/obj/%.o,$(UNIT_SUPPORT) $(CHECKED_SOURCES)) \
                            $(BUILD)/asan/obj/cli.a $(BUILD)/obj/builtin_files.o $(VENDOR)
	@mkdir -p $(@D)
	$(CC) $(SANITIZE) -pthread -o $@ $^ -lcmocka

$(BUILD)/tests/fuzz/%: $(BUILD)/fuzz/obj/tests/fuzz/%.o \
                       $(patsubst %.c,$(BUILD)/fuzz/obj/%.o,$(UNIT_SUPPORT) $(CHECKED_SOURCES)) \
                       $(BUILD)/fuzz/obj/cli.a $(BUILD)/obj/builtin_files.o $(VENDOR)
	@mkdir -p $(@D)
	clang $(SANITIZE) -fsanitize=fuzzer -o $@ $^ -lcmocka

-include $(shell find $(BUILD)/obj $(BUILD)/asan $(BUILD)/fuzz/obj -name '*.d' 2>/dev/null)
