/* The flame graph as a picture. It has no script; pointing at a frame shows its name and share. */
#include <xxhash.h>

#include "profile/profile.h"
#include "render/amounts.h"
#include "support/escape.h"
#include "support/output.h"

enum {
    WIDTH_PX = 1200,
    MARGIN_PX = 10,
    ROW_PX = 17,
    HEADING_PX = 34,
    CHARACTER_PX = 7,
};

/* Its place and width are weights. */
struct box {
    const char *name;
    size_t level;
    uint64_t left;
    uint64_t width;
};

static double pixels(const struct profile *profile, uint64_t weight)
{
    uint64_t total = profile->samples.weight;
    return (WIDTH_PX - 2 * MARGIN_PX) * (total ? (double)weight / (double)total : 0);
}

/* The stacks are sorted, so a box ends at the first stack that does not share its path. Returns the height.
 */
static size_t lay_out(const struct profile *profile, struct buffer *boxes)
{
    struct buffer path = {0}; /* of struct box */
    size_t depth = 0;
    size_t height = 1;
    uint64_t left = 0;
    for (size_t i = 0; i <= profile->stacks.count; i++) {
        size_t count = 0;
        const struct frame *frames =
            i < profile->stacks.count ? stack_frames(profile->stacks.entries[i], &count) : NULL;
        struct tally_entry *const *methods = profile->samples.methods.entries;
        struct box *open = buffer_item(&path, 0, (count + 1) * sizeof *open);
        size_t shared = 0;
        while (shared < count && shared < depth && open[shared].name == methods[frames[shared].method]->key)
            shared++;
        for (; depth > shared; depth--) {
            open[depth - 1].width = left - open[depth - 1].left;
            if (pixels(profile, open[depth - 1].width) < 0.5)
                continue;
            put_bytes(boxes, &open[depth - 1], sizeof *open);
            height = depth + 1 > height ? depth + 1 : height;
        }
        for (; depth < count; depth++)
            open[depth] = (struct box){methods[frames[depth].method]->key, depth + 1, left, 0};
        left += frames ? profile->stacks.entries[i]->counts[STACK_WEIGHT] : 0;
    }
    buffer_free(&path);
    return height;
}

static void put_xml(struct buffer *out, const char *text)
{
    put_escaped(out, ESCAPE_XML, text, strlen(text));
}

static void put_weight(struct buffer *out, const struct profile *profile, uint64_t weight)
{
    put_amount(out, weight, profile->samples.dimension);
    put(out, profile->query.weight ? "" : " samples");
}

/* Each box is a picture of its own, which clips its text. */
static void put_box(struct buffer *out, const struct profile *profile, const struct box *box, size_t height)
{
    double width_px = pixels(profile, box->width);
    unsigned hash = (unsigned)XXH3_64bits(box->name, strlen(box->name));
    put_format(out, "<svg x=\"%.1f\" y=\"%zu\" width=\"%.1f\" height=\"%d\"><title>",
               MARGIN_PX + pixels(profile, box->left), HEADING_PX + (height - 1 - box->level) * ROW_PX,
               width_px, ROW_PX - 1);
    put_xml(out, box->name);
    put(out, ": ");
    put_weight(out, profile, box->width);
    put_format(out, " (%.2f%%)</title><rect width=\"100%%\" height=\"100%%\" stroke=\"#fff\" ",
               100 * width_px / (WIDTH_PX - 2 * MARGIN_PX));
    if (box->level == 0 || box->name[0] == '[')
        put(out, "fill=\"#c3c8cf\"/>");
    else
        put_format(out, "fill=\"#f5%02x%02x\"/>", 130 + hash % 70, 70 + (hash >> 8) % 50);
    /* Where the package would crowd out the method, only the class and method are shown. */
    const char *shown = box->name;
    for (const char *dot; (double)(strlen(shown) * CHARACTER_PX) > width_px && shown[0] != '[' &&
                          (dot = strchr(shown, '.')) && strchr(dot + 1, '.');)
        shown = dot + 1;
    if (width_px >= 3 * CHARACTER_PX) {
        put(out, "<text x=\"3\" y=\"12\">");
        put_xml(out, shown);
        put(out, "</text>");
    }
    put(out, "</svg>\n");
}

void write_svg(const struct profile *profile)
{
    struct buffer boxes = {0};
    put_bytes(&boxes, &(struct box){"all", .width = profile->samples.weight}, sizeof(struct box));
    size_t height = lay_out(profile, &boxes);
    struct buffer out = {0};
    put_format(
        &out,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" font-family=\"sans-serif\" "
        "font-size=\"12\">\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
        "<text x=\"%d\" y=\"22\" font-size=\"15\">",
        WIDTH_PX, HEADING_PX + height * ROW_PX + MARGIN_PX, MARGIN_PX);
    put_xml(&out, profile->title);
    put(&out, ": ");
    put_xml(&out, profile->query.event);
    put(&out, ", ");
    put_weight(&out, profile, profile->samples.weight);
    put(&out, "</text>\n");
    for (size_t i = 0; i < boxes.size / sizeof(struct box); i++) {
        put_box(&out, profile, buffer_item(&boxes, i, sizeof(struct box)), height);
        output_drain(&out);
    }
    put(&out, "</svg>\n");
    output_flush(&out);
    buffer_free(&out);
    buffer_free(&boxes);
}
