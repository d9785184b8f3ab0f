#ifndef KILN_TOOLS_DURATION_H
#define KILN_TOOLS_DURATION_H

typedef struct TimeUnit {
    const char *name;
    double in_a_second;
} TimeUnit;

/* The largest of which the time is at least one. */
static inline TimeUnit time_unit_for(double seconds)
{
    static const TimeUnit units[] = {{"s", 1}, {"ms", 1e3}, {"us", 1e6}, {"ns", 1e9}};
    const TimeUnit *unit = units;
    while (unit->in_a_second < 1e9 && seconds * unit->in_a_second < 1)
        unit++;
    return *unit;
}

#endif
