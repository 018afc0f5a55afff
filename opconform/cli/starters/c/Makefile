CFLAGS ?= -O2 -g -Wall -Wextra
OPCONFORM ?= opconform

libkernels.so: kernels.c opconform.h
	$(CC) $(CFLAGS) -shared -fPIC kernels.c -o $@ -lm

# Add an --op for each new kernel. Without any, operators that have no kernel are reported as unsupported.
test: libkernels.so
	$(OPCONFORM) run --backend native:library=./libkernels.so --op relu

.PHONY: test
