import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import jdk.jfr.Timespan;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedFrame;
import jdk.jfr.consumer.RecordedThread;
import jdk.jfr.consumer.RecordingFile;

/**
 * Selections FILE: makes selections that suit the recording, and applies them with the JDK's reader. Prints
 * each as "--" and its options, with tabs between, and then a line for each event that passes.
 */
public class Selections {
    static final List<RecordedEvent> events = new ArrayList<>();

    static void show(Predicate<RecordedEvent> filter, String... options) {
        StringBuilder out = new StringBuilder("--\t" + String.join("\t", options) + "\n");
        events.stream().filter(filter).forEach(
            event -> out.append(typeOf(event) + " " + event.getStartTime() + " " + javaId(event) + "\n"));
        System.out.print(out);
    }

    static String typeOf(RecordedEvent event) {
        return event.getEventType().getName();
    }

    /** The JDK takes every duration for ticks, though a profiler may declare another unit. */
    static Instant endOf(RecordedEvent event) {
        Timespan unit = event.hasField("duration")
                            ? event.getEventType().getField("duration").getAnnotation(Timespan.class)
                            : null;
        return unit == null || unit.value().equals(Timespan.TICKS)
            ? event.getEndTime()
            : event.getStartTime().plus(event.getDuration("duration"));
    }

    static RecordedThread threadOf(RecordedEvent event) {
        for (String name : List.of("sampledThread", "eventThread", "thread")) {
            if (event.hasField(name))
                return event.getValue(name) instanceof RecordedThread ? event.getThread(name) : null;
        }
        return null;
    }

    static long javaId(RecordedEvent event) {
        return threadOf(event) == null ? 0 : Math.max(threadOf(event).getJavaThreadId(), 0);
    }

    static boolean isSameThread(RecordedThread a, RecordedThread b) {
        if (a == null || b == null || Math.max(a.getJavaThreadId(), 0) != Math.max(b.getJavaThreadId(), 0))
            return false;
        return a.getJavaThreadId() > 0 || (a.getOSThreadId() > 0 && a.getOSThreadId() == b.getOSThreadId());
    }

    static boolean hasThread(RecordedEvent event, Predicate<String> name) {
        RecordedThread thread = threadOf(event);
        return thread != null && ((thread.getJavaName() != null && name.test(thread.getJavaName())) ||
                                  (thread.getOSName() != null && name.test(thread.getOSName())));
    }

    static List<String> methodsOf(RecordedEvent event) {
        List<String> names = new ArrayList<>();
        if (event.hasField("stackTrace") && event.getStackTrace() != null) {
            for (RecordedFrame frame : event.getStackTrace().getFrames())
                names.add(frame.getMethod() == null ? null : frame.getMethod().getName());
        }
        return names;
    }

    static List<String> commonest(Function<RecordedEvent, String> key, int count) {
        Map<String, Long> counts =
            events.stream()
                .map(key)
                .filter(Objects::nonNull)
                .collect(Collectors.groupingBy(Function.identity(), TreeMap::new, Collectors.counting()));
        return counts.keySet()
            .stream()
            .sorted(Comparator.comparing(name -> - counts.get(name)))
            .limit(count)
            .collect(Collectors.toList());
    }

    /** In the widest gap near that share of the events, since chunks' clocks differ by a little. */
    static Instant quietMoment(List<Instant> ends, double share) {
        int best = (int) (ends.size() * share);
        for (int i = best, last = Math.min(best + ends.size() / 5, ends.size() - 2); i <= last; i++) {
            if (Duration.between(ends.get(i), ends.get(i + 1))
                    .compareTo(Duration.between(ends.get(best), ends.get(best + 1))) > 0)
                best = i;
        }
        return ends.get(best).plus(Duration.between(ends.get(best), ends.get(best + 1)).dividedBy(2));
    }

    static void showTimes() {
        List<Instant> ends = events.stream().map(Selections::endOf).sorted().collect(Collectors.toList());
        Instant from = ends.size() > 5 ? quietMoment(ends, 0.3) : ends.get(0);
        Instant to = ends.size() > 5 ? quietMoment(ends, 0.7) : from.plusNanos(1);
        show(event -> !endOf(event).isBefore(from), "--from", from.toString());
        show(event
             -> !endOf(event).isBefore(from) && endOf(event).isBefore(to),
             "--from", from.toString(), "--to", to.toString());
    }

    static void showDuring(Predicate<RecordedEvent> isSpan, String list) {
        List<RecordedEvent> spans = events.stream().filter(isSpan).collect(Collectors.toList());
        show(event
             -> spans.stream().anyMatch(span
                                        -> !event.getStartTime().isBefore(span.getStartTime()) &&
                                               !endOf(event).isAfter(endOf(span)) &&
                                               isSameThread(threadOf(span), threadOf(event))),
             "--during", list);
    }

    static void showDurations(String type) {
        Predicate<RecordedEvent> isType = event -> typeOf(event).equals(type);
        long[] lengths = events.stream()
                             .filter(isType)
                             .mapToLong(e -> e.getDuration("duration").toNanos())
                             .sorted()
                             .toArray();
        long median = lengths[lengths.length / 2];
        Predicate<RecordedEvent> isLong =
            isType.and(event -> event.getDuration("duration").toNanos() >= median);
        show(isLong, "--events", type + "[duration>=" + median + "ns]");
        show(isType.and(isLong.negate()), "--events", type + "[duration<" + median + "ns]");
        showDuring(isLong, type + "[duration>=" + median + "ns]");
    }

    /** When the ticks of the chunk at that offset were 0, in seconds. */
    static double originOf(ByteBuffer bytes, int at) {
        return bytes.getLong(at + 32) / 1e9 - (double) bytes.getLong(at + 48) / bytes.getLong(at + 56);
    }

    /** The JDK reads a file by one clock, so a chunk that has another goes in a new file. */
    static void readByRuns(Path file) throws Exception {
        ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(file));
        for (int start = 0, at = 0; at < bytes.limit();) {
            at += (int) bytes.getLong(at + 8);
            if (at < bytes.limit() && Math.abs(originOf(bytes, at) - originOf(bytes, start)) < 0.01)
                continue;
            Path run = Files.write(Path.of("run.jfr"), Arrays.copyOfRange(bytes.array(), start, at));
            events.addAll(RecordingFile.readAllEvents(run));
            start = at;
        }
    }

    public static void main(String[] arguments) throws Exception {
        readByRuns(Path.of(arguments[0]));
        show(event -> true, "--events", "*");
        if (events.isEmpty())
            return;
        showTimes();
        for (String name :
             commonest(event -> threadOf(event) == null ? null : threadOf(event).getJavaName(), 2)) {
            String start = name.substring(0, Math.min(name.length(), 3));
            show(event -> hasThread(event, own -> own.startsWith(start)), "--thread", start + "*");
            show(event
                 -> event.hasField("eventThread") &&
                        (event.getThread("eventThread") == null ||
                         !name.equals(event.getThread("eventThread").getJavaName())),
                 "--events", "*[eventThread.javaName!='" + name + "']");
        }
        for (String type : commonest(event
                                     -> event.hasField("duration") && threadOf(event) != null &&
                                                event.getDuration().toNanos() > 0
                                            ? typeOf(event)
                                            : null,
                                     3))
            showDurations(type);
        for (String method :
             commonest(event -> methodsOf(event).size() > 1 ? methodsOf(event).get(1) : null, 1)) {
            show(event
                 -> methodsOf(event).contains(method),
                 "--events", "*[stackTrace.frames.method.name='" + method + "']");
        }
        if (events.stream().anyMatch(event -> typeOf(event).equals("web.Request")))
            showDuring(event
                       -> typeOf(event).equals("web.Request") && event.getString("path").equals("/checkout"),
                       "web.Request[path=/checkout]");
    }
}
