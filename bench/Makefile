# The programs that the benchmark runs. scripts/bench builds them in a folder of their own.

ROOT := $(abspath $(dir $(MAKEFILE_LIST))/..)

all: host measure bad_input vendor.so

libvendor.so: $(ROOT)/bench/vendor.cpp $(ROOT)/bench/vendor.h
	$(CXX) -O2 -shared -fPIC -o $@ $<

host: $(ROOT)/bench/host.cpp libvendor.so
	$(CXX) -O2 -std=c++17 -pthread -o $@ $< -L. -lvendor -Wl,-rpath,$(CURDIR) \
	    -isystem $$(llvm-config --includedir) \
	    $$(llvm-config --link-static --ldflags --libs support) -ltinfo

measure: $(ROOT)/bench/measure.c
	$(CC) -O2 -D_GNU_SOURCE -o $@ $<

bad_input: $(ROOT)/tests/hosts/safety/bad_input.c
	$(CC) -O2 -D_GNU_SOURCE -pthread -o $@ $<

vendor.so: $(ROOT)/tests/python/vendor.c
	$(CC) -O2 -shared -fPIC -pthread -o $@ $< $$(pkg-config --cflags python3)
