#include "tools/kiln/stream/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "tools/kiln/calling/duration.h"

static const double SECONDS_BETWEEN_DRAWINGS = 0.1;
static const char CLEAR_REST_OF_LINE[] = "\033[K";
enum { USUAL_COLUMNS = 80, WIDEST_BAR = 30, NARROWEST_BAR = 5 };

typedef struct Phrase {
    char text[48];
} Phrase;

/* As in "1,234,567 rows". */
static Phrase count_of(int64_t count, const char *noun)
{
    Phrase phrase;
    char digits[24], *at = phrase.text;
    int length = snprintf(digits, sizeof digits, "%" PRId64, count);
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *at++ = ',';
        *at++ = digits[i];
    }
    snprintf(at, sizeof phrase.text - (size_t)(at - phrase.text), " %s%s", noun, count == 1 ? "" : "s");
    return phrase;
}

static Phrase rate_of(const KilnStreamProgress *progress)
{
    Phrase phrase;
    double rate = (double)progress->rows / progress->seconds;
    int scale = rate >= 1e9 ? 3 : rate >= 1e6 ? 2 : rate >= 1e3;
    snprintf(phrase.text, sizeof phrase.text, "%.1f%s rows/s", rate / (double[]){1, 1e3, 1e6, 1e9}[scale],
             (const char *[]){"", "k", "M", "G"}[scale]);
    return phrase;
}

static Phrase duration_of(double seconds)
{
    Phrase phrase;
    TimeUnit unit = time_unit_for(seconds);
    snprintf(phrase.text, sizeof phrase.text, "%.1f %s", seconds * unit.in_a_second, unit.name);
    return phrase;
}

/* As in "1:05" or "2:01:05". */
static Phrase clock_of(double seconds)
{
    enum { LONGEST = 1000 * 3600 - 1 };
    Phrase phrase;
    int whole = seconds < LONGEST ? (int)(seconds + 0.5) : LONGEST;
    if (whole < 3600)
        snprintf(phrase.text, sizeof phrase.text, "%d:%02d", whole / 60, whole % 60);
    else
        snprintf(phrase.text, sizeof phrase.text, "%d:%02d:%02d", whole / 3600, whole / 60 % 60, whole % 60);
    return phrase;
}

ProgressBar start_bar(void)
{
    const char *terminal = getenv("TERM");
    return (ProgressBar){.is_wanted = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0)};
}

static int terminal_columns(void)
{
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : USUAL_COLUMNS;
}

void draw_bar(ProgressBar *bar, const KilnStreamProgress *progress)
{
    if (!bar->is_wanted || (bar->is_shown && progress->seconds < bar->drawn_at + SECONDS_BETWEEN_DRAWINGS))
        return;
    bar->is_shown = true;
    bar->drawn_at = progress->seconds;

    double share = progress->share;
    char figures[200], cells[WIDEST_BAR + 1] = "", line[sizeof figures + sizeof cells + 16];
    double shown_seconds = share > 0 ? progress->seconds * (1 - share) / share : progress->seconds;
    int length = snprintf(figures, sizeof figures, "%s  %s  %s %s", count_of(progress->rows, "row").text,
                          rate_of(progress).text, clock_of(shown_seconds).text, share > 0 ? "left" : "so far");
    /* A line that wrapped could not be drawn over. */
    int columns = terminal_columns() - 1, width = columns - length - (int)strlen("100% [] ");
    width = width < WIDEST_BAR ? width : WIDEST_BAR;
    for (int i = 0; i < width; i++)
        cells[i] = i + 1 <= share * width ? '#' : '-';
    if (share >= 0 && width >= NARROWEST_BAR)
        snprintf(line, sizeof line, "%3d%% [%s] %s", (int)(100 * share), cells, figures);
    else
        snprintf(line, sizeof line, "%s", figures);
    fprintf(stderr, "\r%.*s%s", columns, line, CLEAR_REST_OF_LINE);
}

void erase_bar(ProgressBar *bar)
{
    if (bar->is_shown)
        fprintf(stderr, "\r%s", CLEAR_REST_OF_LINE);
    bar->is_shown = false;
}

void print_summary(const KilnStreamProgress *progress)
{
    fprintf(stderr, "%s in %s took %s (%s).", count_of(progress->rows, "row").text,
            count_of(progress->steps, "step").text, duration_of(progress->seconds).text, rate_of(progress).text);
    if (progress->dropped_rows)
        fprintf(stderr, " --drop-remainder dropped %s.", count_of(progress->dropped_rows, "row").text);
    /* The two sides overlap, so the stream goes at the pace of the slower. */
    bool is_starved = progress->reading_seconds + progress->decoding_seconds > progress->calling_seconds;
    fprintf(stderr, "\nIt was held back by %s: reading took %s, decoding %s and the steps %s, which waited %s.\n",
            is_starved ? "input" : "compute", duration_of(progress->reading_seconds).text,
            duration_of(progress->decoding_seconds).text, duration_of(progress->calling_seconds).text,
            duration_of(progress->waiting_seconds).text);
}
