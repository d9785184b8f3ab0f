/* What a stream tells its user on standard error: a bar while it runs, and a summary at the end. */
#ifndef KILN_TOOLS_PROGRESS_H
#define KILN_TOOLS_PROGRESS_H

#include "runtime/stream/stream.h"

typedef struct ProgressBar {
    bool is_wanted, is_shown;
    double drawn_at;
} ProgressBar;

/* It is drawn only on a terminal that can clear a line. */
ProgressBar start_bar(void);
void draw_bar(ProgressBar *bar, const KilnStreamProgress *progress);
void erase_bar(ProgressBar *bar);

void print_summary(const KilnStreamProgress *progress);

#endif
