/* Turns a touch of a guard page into a record, for guarded.py.
 *
 * The handler notes the first fault and opens the page, so that the kernel runs on and returns. A jump out of the
 * handler would not do: the fault may be in any of the library's threads, and it may hold locks.
 */
#define _DEFAULT_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))

/* A mapping of which all is forbidden but the tensor's pages in the middle. */
typedef struct {
    uintptr_t start, end;
    const char *name;
} Region;

static const Region *regions;
static int region_count;
static uintptr_t page_size;
static struct sigaction outer_segv, outer_bus;

static _Atomic uintptr_t first_address;
static _Atomic(pthread_t) first_thread;
static atomic_int first_was_write;

static void say(const char *text) {
    if (write(STDERR_FILENO, text, strlen(text)) < 0) return;
}

static void restore_handlers(void) {
    sigaction(SIGSEGV, &outer_segv, NULL);
    sigaction(SIGBUS, &outer_bus, NULL);
}

/* The first page opens for reading alone. If the same access then faults again, it is a write. */
static int record(uintptr_t address) {
    uintptr_t earlier = 0;
    if (atomic_compare_exchange_strong(&first_address, &earlier, address)) {
        first_thread = pthread_self();
        return PROT_READ;
    }
    if (earlier == address && pthread_equal(first_thread, pthread_self())) first_was_write = 1;
    return PROT_READ | PROT_WRITE;
}

static void on_fault(int number, siginfo_t *info, void *context) {
    uintptr_t address = (uintptr_t)info->si_addr, page = address & ~(page_size - 1);
    for (const Region *region = regions; region < regions + region_count; region++) {
        if (address < region->start || address >= region->end) continue;
        /* The outermost pages never open, or a runaway loop would go on into the process's own memory. */
        int outermost = page == region->start || page + page_size == region->end;
        if (!outermost && mprotect((void *)page, page_size, record(address)) == 0) return;
        say(page == region->start ? "the kernel ran far before the start of " : "the kernel ran far past the end of ");
        say(region->name);
        say("\n");
    }
    /* Not a fault to recover from here. It may be one that the library handles, or that a sanitizer reports. */
    const struct sigaction *outer = number == SIGSEGV ? &outer_segv : &outer_bus;
    if (outer->sa_flags & SA_SIGINFO) {
        outer->sa_sigaction(number, info, context);
    } else {
        restore_handlers();
        raise(number);
    }
}

EXPORT void opconform_watch(const Region *watched, int count) {
    regions = watched;
    region_count = count;
}

EXPORT void opconform_arm(void) {
    struct sigaction action = {.sa_flags = SA_SIGINFO | SA_ONSTACK};
    action.sa_sigaction = on_fault;
    sigemptyset(&action.sa_mask);
    page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
    first_address = 0;
    first_was_write = 0;
    sigaction(SIGSEGV, &action, &outer_segv);
    sigaction(SIGBUS, &action, &outer_bus);
}

/* Returns the first forbidden address that was touched, or 0. */
EXPORT uintptr_t opconform_disarm(int *was_write) {
    restore_handlers();
    region_count = 0;
    *was_write = first_was_write;
    return first_address;
}
