KILN := $(shell command -v kiln)
CFLAGS = -O2
CPPFLAGS = -I.
LDLIBS = -lm
VPATH = ../crf

train: main.o libcrf.a
	$(CC) $(LDFLAGS) $^ $(LDLIBS) -o $@

main.o: crf.h

# Make knows that one run of a pattern rule writes all of its targets, so this is safe with -j.
lib%.a %.h: %.mlir $(KILN)
	kiln compile $< -o lib$*.a --depfile $*.d

-include $(wildcard *.d)
