import java.lang.invoke.MethodHandles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.Phaser;
import java.util.function.Function;
import jdk.jfr.Event;
import jdk.jfr.Recording;
import jdk.jfr.StackTrace;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedFrame;
import jdk.jfr.consumer.RecordingFile;

/**
 * Scale threads|stacks|classes|strings VARIETY EVENTS PASSES: marks before the variety is first used, after
 * the warm-up, and after each pass of EVENTS. Fails unless all events, and all the variety, read back.
 */
public class Scale {
    static final int WARM_UP_PASSES = 2;
    static final int DEPTH = 16;

    @StackTrace(false)
    static class Plain extends Event {
        int id;
        Class<?> type;
        String name;
    }

    static class Stacked extends Event { int id; }

    static class Blank {}

    static Class<?>[] types = {null};
    static String[] names = {null};

    static void plain(int id) {
        Plain event = new Plain();
        event.id = id;
        event.type = types[id % types.length];
        event.name = names[id % names.length];
        event.commit();
    }

    /** Each bit of the path chooses between two call sites. */
    static void descend(int level, int path, int id) {
        if (level == DEPTH) {
            Stacked event = new Stacked();
            event.id = id;
            event.commit();
        } else if ((path >> level & 1) == 1) {
            descend(level + 1, path, id);
        } else {
            descend(level + 1, path, id);
        }
    }

    /** No stack is taken if `stacks` is 0. */
    static void commit(int count, int stacks) {
        for (int id = 0; id < count; id++) {
            if (stacks > 0)
                descend(0, id % stacks, id);
            else
                plain(id);
        }
    }

    /** Returns what runs one pass. */
    static Runnable startWriters(int threads, int events, int stacks) {
        Phaser together = new Phaser(threads + 1);
        for (int i = 0; i < threads; i++) {
            Thread thread = new Thread(() -> {
                while (true) {
                    together.arriveAndAwaitAdvance();
                    commit(events / threads, stacks);
                    together.arriveAndAwaitAdvance();
                }
            });
            thread.setDaemon(true);
            thread.start();
        }
        return () -> {
            together.arriveAndAwaitAdvance();
            together.arriveAndAwaitAdvance();
        };
    }

    /** Makes the variety, and returns what tells one event's from another's. */
    static Function<RecordedEvent, Object> prepare(String kind, int variety) throws Exception {
        switch (kind) {
        case "classes":
            byte[] bytes = Scale.class.getResourceAsStream("Scale$Blank.class").readAllBytes();
            types = new Class<?>[ variety ];
            for (int i = 0; i < variety; i++)
                types[i] = MethodHandles.lookup().defineHiddenClass(bytes, false).lookupClass();
            return event -> event.getClass("type").getId();
        case "strings":
            names = new String[variety];
            for (int i = 0; i < variety; i++)
                names[i] = "inventory/reserve-item/" + i;
            return event -> event.getString("name");
        case "stacks":
            return event
                -> event.getStackTrace()
                       .getFrames()
                       .stream()
                       .map(RecordedFrame::getLineNumber)
                       .toList()
                       .toString();
        default:
            return event -> event.getThread().getJavaThreadId();
        }
    }

    public static void main(String[] args) throws Exception {
        String kind = args[0];
        int variety = Integer.parseInt(args[1]), events = Integer.parseInt(args[2]);
        int passes = WARM_UP_PASSES + Integer.parseInt(args[3]);
        Function<RecordedEvent, Object> distinguish = prepare(kind, variety);
        Runnable pass =
            startWriters(kind.equals("threads") ? variety : 1, events, kind.equals("stacks") ? variety : 0);
        try (Recording warmUp = new Recording()) { // with next to no variety
            warmUp.start();
            for (int call = 0; call < 30_000; call++)
                commit(2, kind.equals("stacks") ? variety : 0);
        }
        Path file = Path.of("a.jfr");
        try (Recording recording = new Recording()) {
            recording.start();
            Marks.mark();
            for (int number = 1; number <= passes; number++) {
                pass.run();
                Thread.sleep(number <= WARM_UP_PASSES ? 100 : 20); // for the compiler and the flusher
                if (number >= WARM_UP_PASSES)
                    Marks.mark();
            }
            recording.stop();
            recording.dump(file);
        }

        long found = 0;
        Set<Object> seen = new HashSet<>();
        try (RecordingFile in = new RecordingFile(file)) {
            while (in.hasMoreEvents()) {
                RecordedEvent event = in.readEvent();
                found += event.hasField("id") ? 1 : 0;
                if (seen.size() < variety && event.hasField("id"))
                    seen.add(distinguish.apply(event));
            }
        }
        Files.delete(file);
        if (found != (long) passes * events || seen.size() != variety)
            throw new AssertionError("found " + found + " events with " + seen.size() + " " + kind);
        System.out.println("events " + events);
    }
}
