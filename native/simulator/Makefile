# Builds the simulated libdcmi, the control library behind npusim, and the npu-smi front end.
CFLAGS ?= -O1 -g0
FLAGS := -std=c11 -D_GNU_SOURCE -fPIC -Wall -Wextra -Werror -I..
CORE := $(patsubst src/%.c,build/%.o,$(filter-out src/control.c src/npu_smi.c src/api_%.c,$(wildcard src/*.c)))
API := build/api_v1.o build/api_v2.o

# Outputs are renamed into place, so that a node being created never copies half a file.
LINK = $(CC) -shared -Wl,-soname,$(@F),-z,defs,--version-script=$< -o $@.new $(filter %.o,$^) -ldl && mv $@.new $@

all: build/libdcmi.so build/libcontrol.so build/npu-smi

build/%.o: src/%.c src/sim.h src/state.h ../dcmi.h
	@mkdir -p build
	$(CC) $(FLAGS) $(CFLAGS) -c -o $@ $<

build/libdcmi.so: src/libdcmi.map $(CORE) $(API)
	$(LINK)

# A library that lacks some symbols; npusim writes the map.
build/variants/%/libdcmi.so: build/variants/%/libdcmi.map $(CORE) $(API)
	$(LINK)

build/libcontrol.so: src/libcontrol.map $(CORE) build/control.o
	$(LINK)

build/npu-smi: build/npu_smi.o build/libdcmi.so
	$(CC) -o $@.new $^ -Wl,-z,lazy,-rpath,'$$ORIGIN/../lib64/driver' && mv $@.new $@

clean:
	rm -rf build

.PHONY: all clean
