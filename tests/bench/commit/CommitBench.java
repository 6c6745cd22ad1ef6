import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.FutureTask;
import java.util.function.IntConsumer;
import jdk.jfr.Event;
import jdk.jfr.Recording;
import jdk.jfr.StackTrace;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;

/**
 * Prints "CASE NANOSECONDS" for one commit() in a disk recording. Fails unless every event reads back right.
 * With the argument `turns`, each round waits for a line of input and prints its own figure.
 */
public class CommitBench {
    static final int ROUNDS = 24;
    static final int PATH_BITS = 10;
    static final int DEPTH = 30;
    static final String[] NAMES = {"inventory/reserve-item", "payments/authorise-card",
                                   "shipping/print-label"};

    static final String[] SHORT_NAMES = {"reserve-item", "authorise-card", "print-label"};

    static boolean takesTurns;

    @StackTrace(false)
    static class Numbers extends Event {
        long id;
        int amount;
    }

    @StackTrace(false)
    static class Named extends Event {
        long id;
        String name;
    }

    static class Stacked extends Event { long id; }

    interface Judge {
        boolean accepts(RecordedEvent event, int id);
    }

    static void numbers(int count) {
        for (int id = 0; id < count; id++) {
            Numbers event = new Numbers();
            event.id = id;
            event.amount = id % 1000;
            event.commit();
        }
    }

    static void pooled(int count) {
        for (int id = 0; id < count; id++) {
            Named event = new Named();
            event.id = id;
            event.name = NAMES[id % NAMES.length];
            event.commit();
        }
    }

    static void unpooled(int count) {
        for (int id = 0; id < count; id++) {
            Named event = new Named();
            event.id = id;
            event.name = SHORT_NAMES[id % SHORT_NAMES.length];
            event.commit();
        }
    }

    static void stacked(int count) {
        for (int id = 0; id < count; id++)
            descend(0, id);
    }

    /** The low bits of the id choose between two call sites at each level, which gives 1,024 stacks. */
    static void descend(int level, int id) {
        if (level == DEPTH) {
            Stacked event = new Stacked();
            event.id = id;
            event.commit();
        } else if (level < PATH_BITS && (id >> level & 1) == 1) {
            descend(level + 1, id);
        } else {
            descend(level + 1, id);
        }
    }

    static boolean hasItsAmount(RecordedEvent event, int id) {
        return event.getInt("amount") == id % 1000;
    }

    static boolean hasItsOwnStack(RecordedEvent event, int id) {
        var frames = event.getStackTrace().getFrames();
        int zeroLine = frames.get(1).getLineNumber(), path = 0;
        for (int level = 0; level < PATH_BITS; level++)
            path |= frames.get(DEPTH - level).getLineNumber() == zeroLine ? 0 : 1 << level;
        return path == id % (1 << PATH_BITS);
    }

    static void measure(String name, int count, IntConsumer work, Judge judge) throws Exception {
        Path file = Files.createTempFile("commit", ".jfr");
        double best = Double.MAX_VALUE;
        try (Recording recording = new Recording()) {
            recording.setDestination(file);
            recording.start();
            for (int call = 0; call < 1000; call++) // many short calls, so that whole methods are compiled
                work.accept(count / 250);
            for (int round = 0; round < ROUNDS; round++) {
                if (takesTurns)
                    System.in.read();
                else
                    Thread.sleep(20);
                long start = System.nanoTime();
                work.accept(count);
                double cost = (System.nanoTime() - start) / (double) count;
                best = Math.min(best, cost);
                if (takesTurns)
                    System.out.println(name + " " + cost);
            }
            recording.stop();
        }
        long right = 0;
        try (RecordingFile in = new RecordingFile(file)) {
            while (in.hasMoreEvents()) {
                RecordedEvent event = in.readEvent();
                right += event.hasField("id") && judge.accepts(event, (int) event.getLong("id")) ? 1 : 0;
            }
        }
        Files.delete(file);
        if (right != (ROUNDS + 4L) * count)
            throw new AssertionError(name + ": only " + right + " events are right");
        if (!takesTurns)
            System.out.println(name + " " + best);
    }

    public static void main(String[] args) throws Exception {
        takesTurns = args.length > 0;
        measure("numbers", 100_000, CommitBench::numbers, CommitBench::hasItsAmount);
        measure("string", 100_000, CommitBench::pooled,
                (event, id) -> NAMES[id % NAMES.length].equals(event.getString("name")));
        measure("stack", 5_000, CommitBench::stacked, CommitBench::hasItsOwnStack);
        if (takesTurns)
            return;
        measure("short-string", 100_000, CommitBench::unpooled,
                (event, id) -> SHORT_NAMES[id % SHORT_NAMES.length].equals(event.getString("name")));
        if (Runtime.version().feature() >= 21) {
            FutureTask<Void> task = new FutureTask<>(CommitBench::measureOnVirtualThread);
            Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task);
            task.get();
        }
    }

    /** A round follows a sleep, after which the frames of this method and its callers are on the heap. */
    static Void measureOnVirtualThread() throws Exception {
        measure("virtual", 100_000, CommitBench::numbers, CommitBench::hasItsAmount);
        measure("virtual-stack", 5_000, CommitBench::stacked, CommitBench::hasItsOwnStack);
        return null;
    }
}
