#include "stats/series.h"

#include <math.h>
#include <stdlib.h>

static const struct {
    const char *name;
    uint64_t per_thousand;
} percentiles[PERCENTILE_COUNT] = {{"p50", 500}, {"p90", 900}, {"p99", 990}, {"p99.9", 999}};

void series_add(struct series *series, const struct series *more)
{
    if (more->values.size > 0) {
        series->least = series->values.size ? fminl(series->least, more->least) : more->least;
        series->most = series->values.size ? fmaxl(series->most, more->most) : more->most;
        series->sum += more->sum;
        put_bytes(&series->values, more->values.data, more->values.size);
    }
    series->event_count += more->event_count;
    series->dimension = more->dimension;
}

static void swap(double *a, double *b)
{
    double kept = *a;
    *a = *b;
    *b = kept;
}

/* Quickselect: puts the value of that rank at its index, and no greater one before it. */
static double value_of_rank(double *values, size_t low, size_t high, size_t rank)
{
    for (size_t count; (count = high - low) > 1;) {
        double pivot = values[low + (size_t)random() % count];
        size_t below = low;
        size_t above = high;
        for (size_t at = low; at < above;) {
            if (values[at] < pivot)
                swap(&values[below++], &values[at++]);
            else if (values[at] > pivot)
                swap(&values[at], &values[--above]);
            else
                at++;
        }
        if (rank >= below && rank < above)
            return pivot;
        *(rank < below ? &high : &low) = rank < below ? below : above;
    }
    return values[rank];
}

const char *figure_name(size_t index)
{
    static const char *const first[] = {"sum", "mean", "min"};
    return index < 3 ? first[index] : index + 1 < FIGURE_COUNT ? percentiles[index - 3].name : "max";
}

bool series_figures(struct series *series, long double figures[FIGURE_COUNT])
{
    size_t count = series->values.size / sizeof(double);
    if (count == 0)
        return false;
    figures[0] = series->sum;
    figures[1] = series->sum / (long double)count;
    figures[2] = series->least;
    for (size_t i = 0, low = 0; i < PERCENTILE_COUNT; i++) {
        size_t rank = (count * percentiles[i].per_thousand + 999) / 1000 - 1;
        figures[3 + i] = value_of_rank((double *)(void *)series->values.data, low, count, rank);
        low = rank;
    }
    figures[FIGURE_COUNT - 1] = series->most;
    return true;
}
