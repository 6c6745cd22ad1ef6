#include "sql/options.h"

bool take_dataset_option(struct dataset *dataset, int option)
{
    if (option == 'H')
        option_text("--host", &dataset->host);
    else if (selection_option(dataset->selection, option))
        put_format(&dataset->selection_text, "%d=%s\n", option, optarg);
    else
        return false;
    return true;
}

bool take_layout_option(struct listing *listing, int option)
{
    if (option != 'c' && option != 'j')
        return false;
    enum layout layout = option == 'c' ? LAYOUT_CSV : LAYOUT_JSON;
    if (listing->layout != LAYOUT_TABLE && listing->layout != layout)
        usage_error("give --csv or --json, not both");
    listing->layout = layout;
    return true;
}
