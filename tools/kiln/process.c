#include "tools/kiln/process.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "compiler/files.h"
#include "runtime/clock.h"
#include "tools/kiln/command.h"

/* Only the pages in use cost anything. */
enum { STACK_BYTES = 128 << 20, SIGNAL_STACK_BYTES = 64 << 10 };
enum { PATIENCE_NANOSECONDS = 1000000000 };

static const int interrupts[] = {SIGINT, SIGTERM, SIGHUP, SIGXCPU};

typedef struct Job {
    int (*body)(int count, char **words);
    int count;
    char **words;
    int status;
} Job;

/* Global, because a signal handler has no other way to find it. */
static struct {
    void (*_Atomic stop)(void *context);
    void *context;
    atomic_int running_handlers;
    _Atomic int64_t first_time;
} deferral;

static void say(const char *text)
{
    ssize_t written = write(STDERR_FILENO, text, strlen(text));
    (void)written;
}

static _Noreturn void give_up(const char *message)
{
    kiln_remove_temporary_files();
    say(message);
    _exit(EXIT_FAILED);
}

static void on_out_of_memory(void)
{
    give_up("kiln: error: out of memory\n");
}

void defer_interrupts(void (*stop)(void *context), void *context)
{
    if (stop)
        deferral.context = context;
    deferral.stop = stop;
    while (deferral.running_handlers)
        sched_yield();
}

/* `timeout`, and a parent that passes on what the terminal has sent already, interrupt twice in a moment. */
static bool has_lost_patience(void)
{
    int64_t now = kiln_nanoseconds(), first = 0;
    return !atomic_compare_exchange_strong(&deferral.first_time, &first, now) && now - first >= PATIENCE_NANOSECONDS;
}

static void on_interrupt(int number, siginfo_t *details, void *machine)
{
    (void)number, (void)details, (void)machine;
    deferral.running_handlers++;
    void (*stop)(void *) = deferral.stop;
    if ((!stop && !deferral.first_time) || has_lost_patience())
        give_up("kiln: error: interrupted\n");
    if (stop)
        stop(deferral.context);
    deferral.running_handlers--;
}

/* Finds the file that is mapped at an address, by system calls alone. A line reads "START-END ... /path". */
static const char *find_mapped_file(uintptr_t address, char *line, size_t size)
{
    int maps = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    for (size_t length = 0; read(maps, line + length, 1) == 1;) {
        if (line[length] != '\n') {
            length += length + 1 < size;
            continue;
        }
        line[length] = '\0';
        length = 0;
        char *dash;
        if (strtoull(line, &dash, 16) <= address && address < strtoull(dash + 1, NULL, 16))
            return strchr(line, '/');
    }
    return NULL;
}

static void on_fault(int number, siginfo_t *details, void *machine)
{
    (void)machine;
    /* Several threads may meet one fault. The first reports it. */
    static atomic_flag is_reported = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&is_reported))
        pause();
    char line[PATH_MAX + 128];
    const char *path = number == SIGBUS && details->si_code == BUS_ADRERR
                           ? find_mapped_file((uintptr_t)details->si_addr, line, sizeof line)
                           : NULL;
    if (path) {
        say("kiln: error: ");
        say(path);
        give_up(": the file shrank while it was being read, or its device failed\n");
    }
    say("kiln: internal error: SIG");
    say(sigabbrev_np(number));
    give_up(". Unless memory ran out or a custom call crashed, this is a bug in kiln.\n");
}

/* Leaves alone a signal that the parent ignores, as nohup does, or that a sanitiser has taken. */
static void handle(int number, void (*handler)(int, siginfo_t *, void *))
{
    struct sigaction action;
    if (sigaction(number, NULL, &action) != 0 || action.sa_handler != SIG_DFL)
        return;
    action = (struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
    sigfillset(&action.sa_mask);
    sigaction(number, &action, NULL);
}

static void handle_signals(void)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT};
    for (int i = 0; i < KILN_COUNT_OF(interrupts); i++)
        handle(interrupts[i], on_interrupt);
    for (int i = 0; i < KILN_COUNT_OF(faults); i++)
        handle(faults[i], on_fault);
    /* These become errors of the write that meets them. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    /* Were this inherited as ignored, the linker's exit status would be lost. */
    signal(SIGCHLD, SIG_DFL);
}

/* Else a file that kiln opens would take a closed one's number, and receive what is printed. Using them still fails. */
static void occupy_closed_streams(void)
{
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

static void *run_job(void *context)
{
    Job *job = context;
    char signal_stack[SIGNAL_STACK_BYTES];
    stack_t before;
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, &before);
    job->status = job->body(job->count, job->words);
    sigaltstack(&before, NULL);
    return NULL;
}

/* The job takes interrupts itself. Ctrl-C also ends whatever feeds it, and that must not be the first it hears. */
static void wait_for_job(pthread_t thread)
{
    sigset_t blocked;
    sigemptyset(&blocked);
    for (int i = 0; i < KILN_COUNT_OF(interrupts); i++)
        sigaddset(&blocked, interrupts[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, NULL);
    pthread_join(thread, NULL);
}

int run_guarded(int (*body)(int count, char **words), int count, char **words)
{
    kiln_on_out_of_memory(on_out_of_memory);
    handle_signals();
    occupy_closed_streams();

    Job job = {body, count, words, EXIT_FAILED};
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    if (pthread_create(&thread, &attributes, run_job, &job) == 0)
        wait_for_job(thread);
    else
        run_job(&job);
    pthread_attr_destroy(&attributes);
    return job.status;
}
