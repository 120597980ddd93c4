#include "core/schedule/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "core/base/memory.h"
#include "core/base/message.h"

#define BAR_DELAY_SECONDS 0.3
#define BAR_SECONDS 0.1
/* Lines in a log start this far apart, and thin out to the limit as the phase goes on. */
#define LINE_SECONDS 10.0
#define LINE_SECONDS_LIMIT 300.0

enum { BAR_WIDTH = 20, USUAL_COLUMNS = 80 };

static double measure(const struct progress *progress, struct progress_amount amount)
{
    return (double)(progress->total.bytes ? amount.bytes : amount.tasks);
}

static double fraction_done(const struct progress *progress)
{
    return measure(progress, progress->done) / MAX(measure(progress, progress->total), 1);
}

void progress_describe(const struct progress *progress, size_t workers, double now,
                       struct buffer *out)
{
    double done = measure(progress, progress->done);
    double rate = (done - measure(progress, progress->reused)) / (now - progress->start);
    buffer_format(out, "%d%%, %" PRIu64 " of %" PRIu64 " task%s",
                  (int)(100 * fraction_done(progress)), progress->done.tasks, progress->total.tasks,
                  plural(progress->total.tasks));
    if (rate > 0) {
        if (progress->total.bytes)
            buffer_format(out, ", %s/s", size_text((uint64_t)rate).text);
        else
            buffer_format(out, ", %.*f/s", rate < 10 ? 2 : 0, rate);
        buffer_format(out, ", %s left",
                      duration_text((measure(progress, progress->total) - done) / rate).text);
    }
    buffer_format(out, ", %zu worker%s", workers, plural(workers));
}

/* Cut to the terminal's width, since a line that wraps cannot be drawn over. */
static void bar_draw(struct progress *progress, const char *figures)
{
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    int columns = window.ws_col ? window.ws_col : USUAL_COLUMNS;
    int room = columns - (int)(strlen(progress->label) + strlen(figures) + sizeof " [] ");
    int width = MIN(MAX(room, BAR_WIDTH / 4), BAR_WIDTH);
    char bar[BAR_WIDTH + 1] = {0};
    for (int i = 0; i < width; i++)
        bar[i] = i + 1 <= fraction_done(progress) * width ? '#' : '-';
    char *line = string_format("%s [%s] %s", progress->label, bar, figures);
    fprintf(stderr, "\r%.*s\033[K", columns - 1, line);
    free(line);
    progress->is_drawn = true;
}

void progress_start(struct progress *progress, double now)
{
    progress->is_terminal = isatty(STDERR_FILENO);
    progress->start = now;
    progress->next_show = now + (progress->is_terminal ? BAR_DELAY_SECONDS : LINE_SECONDS);
}

void progress_show(struct progress *progress, size_t workers, double now)
{
    if (now < progress->next_show)
        return;
    struct buffer figures = {0};
    progress_describe(progress, workers, now, &figures);
    if (progress->is_terminal) {
        bar_draw(progress, buffer_string(&figures));
        progress->next_show = now + BAR_SECONDS;
    } else {
        message_print("%s: %s", progress->label, buffer_string(&figures));
        progress->next_show =
            now + MIN(MAX((now - progress->start) / 4, LINE_SECONDS), LINE_SECONDS_LIMIT);
    }
    buffer_release(&figures);
}

void progress_end(struct progress *progress)
{
    if (progress->is_drawn)
        fputs("\r\033[K", stderr);
    progress->is_drawn = false;
}
