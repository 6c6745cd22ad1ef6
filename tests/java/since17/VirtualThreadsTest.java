import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import jdk.jfr.Event;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingStream;

/** JDK 21 and later. Reflection lets it compile with JDK 17. */
class VirtualThreadsTest {
    static final int THREADS = 20_000;

    static class Hop extends Event {
        int number;
        boolean resumed;
        long threadId = Thread.currentThread().getId();
        String text;
    }

    static Thread startVirtual(String name, Runnable task) throws Exception {
        Class<?> builder = Class.forName("java.lang.Thread$Builder");
        Object named = builder.getMethod("name", String.class)
                           .invoke(Thread.class.getMethod("ofVirtual").invoke(null), name);
        return (Thread) builder.getMethod("start", Runnable.class).invoke(named, task);
    }

    static void commit(int number, boolean resumed) {
        Hop event = new Hop();
        event.number = number;
        event.resumed = resumed;
        event.text = "a string that is pooled, number " + number / 50;
        event.commit();
    }

    /** After parking, most of its frames are still on the heap. */
    static void descend(int number, int depth) {
        if (depth > 0) {
            descend(number, depth - 1);
            return;
        }
        commit(number, false);
        LockSupport.parkNanos(1_000_000);
        commit(number, true);
    }

    static void check(RecordedEvent event, BitSet seen) {
        int number = event.getInt("number");
        int index = 2 * number + (event.getBoolean("resumed") ? 1 : 0);
        Check.that(!seen.get(index), "twice");
        seen.set(index);
        Check.equal("virtual " + number, event.getThread().getJavaName());
        Check.equal(event.getLong("threadId"), event.getThread().getJavaThreadId());
        Check.equal(true, event.getThread().getBoolean("virtual"));
        Check.equal("a string that is pooled, number " + number / 50, event.getString("text"));
        List<String> frames = Recordings.frames(event);
        Check.equal(number % 20 + 1L, frames.stream().filter(frame -> frame.contains(".descend:")).count());
        Check.that(frames.stream().noneMatch(frame -> frame.contains("ForkJoin")), frames);
    }

    static void testEachHasItsOwnThreadAndStack() throws Exception {
        AtomicInteger count = new AtomicInteger();
        AtomicReference<Throwable> failure = new AtomicReference<>();
        BitSet seen = new BitSet();
        try (RecordingStream stream = new RecordingStream()) {
            stream.onEvent(Hop.class.getName(), event -> {
                try {
                    check(event, seen);
                } catch (Throwable e) {
                    failure.compareAndSet(null, new AssertionError(event.toString(), e));
                }
                count.incrementAndGet();
            });
            stream.startAsync();
            for (int i = 0; i < THREADS; i++) {
                int number = i;
                startVirtual("virtual " + i, () -> descend(number, number % 20));
                if (i % 500 == 0)
                    Recordings.rotateTwice();
            }
            Check.eventually("all events", () -> count.get() >= 2 * THREADS || failure.get() != null);
        }
        if (failure.get() != null)
            throw new AssertionError(failure.get());
        Check.equal(2 * THREADS, count.get());
    }

    /** In a loop, each finds its key and its writer without the library. */
    static void testFewThatWriteMuchAcrossChunks() throws Exception {
        int threads = 8, each = 10_000;
        Path file = Recordings.recordToFile(recording -> {
            recording.enable(Hop.class).withoutStackTrace();
            List<Thread> all = new ArrayList<>();
            for (int i = 0; i < threads; i++)
                all.add(startVirtual("writer " + i, () -> writeAndYield(each)));
            for (Thread thread : all)
                thread.join();
        });
        int count = 0;
        for (Path chunk : Recordings.split(file)) {
            for (RecordedEvent event : Recordings.read(chunk, Hop.class.getName())) {
                Check.equal(event.getLong("threadId"), event.getThread().getJavaThreadId());
                count++;
            }
        }
        Check.equal(threads * each, count);
    }

    static void writeAndYield(int count) {
        for (int i = 0; i < count; i++) {
            new Hop().commit();
            if (i % 7 == 0)
                Thread.yield();
            if (i == count / 2)
                Recordings.rotateTwice();
        }
    }

    /** More arguments than registers, so that compiled frames overlap. */
    static long wide(Random random, int depth, long a, long b, long c, long d, long e, long f, double g) {
        return wander(random, depth - 1) + a + b + c + d + e + f + (long) g;
    }

    static long wander(Random random, int depth) {
        if (depth <= 0 || random.nextInt(8) == 0) {
            Thread.yield();
            commit(depth, true);
        }
        if (depth <= 0)
            return 0;
        long sum =
            random.nextBoolean() ? wander(random, depth - 1) : wide(random, depth, 1, 2, 3, 4, 5, 6, 7);
        if (random.nextInt(8) == 0)
            commit(depth, false);
        return sum;
    }

    static void wanderOften(int seed) {
        Random random = new Random(seed);
        for (int round = 0; round < 300; round++) {
            wander(random, random.nextInt(80));
            if (round % 100 == seed) // which makes the next frames go into a new chunk
                System.gc();
        }
    }

    /**
     * Frames of every tier, in several chunks and deeper than is recorded. The option stacks=verify compares
     * each walk with JVMTI's. Only a walk of jfrcore's own knows the frames' types.
     */
    static void testFramesOnTheHeapAreWalked() throws Exception {
        List<RecordedEvent> events = Recordings.record(Hop.class, recording -> {
            List<Thread> all = new ArrayList<>();
            for (int seed : List.of(1, 20, 40, 60))
                all.add(startVirtual("wanderer", () -> wanderOften(seed)));
            for (Thread thread : all)
                thread.join();
        });
        Check.that(events.size() > 10_000, events.size());
        Check.skipIf(!System.getProperty("os.arch").equals("amd64"), "JVMTI walks those frames");
        long own = events.stream()
                       .filter(event -> !event.getStackTrace().getFrames().get(0).getType().equals("Unknown"))
                       .count();
        Check.that(own > events.size() * 0.99, own);
    }

    static void setExcluded(boolean excluded) {
        try {
            Class<?> jvm = Class.forName("jdk.jfr.internal.JVM");
            Object receiver = Check.JDK == 21 ? jvm.getMethod("getJVM").invoke(null) : null;
            jvm.getMethod(excluded ? "exclude" : "include", Thread.class)
                .invoke(receiver, Thread.currentThread());
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static void commitAroundExclusion() {
        for (int number = 0; number < 12; number++) {
            if (number == 4 || number == 8)
                setExcluded(number == 4);

            commit(number, false);
        }
    }

    static void testOneThatIsExcludedOnceItIsKnown() throws Exception {
        Runnable task = VirtualThreadsTest::commitAroundExclusion;
        List<RecordedEvent> events =
            Recordings.record(Hop.class, recording -> startVirtual("first", task).join());
        events.sort(Comparator.comparing(event -> event.getInt("number")));
        Check.equal(List.of(0, 1, 2, 3, 8, 9, 10, 11), Recordings.column(events, "number"));
    }

    static void testAnEventLargerThanTheBuffer() throws Exception {
        String large = "z".repeat(1 << 20);
        List<RecordedEvent> events = Recordings.record(Hop.class, recording -> startVirtual("large", () -> {
                                                                                   Hop event = new Hop();
                                                                                   event.text = large;
                                                                                   event.commit();
                                                                                   commit(1, false);
                                                                               }).join());
        Check.equal(List.of(0, 1), Recordings.column(events, "number"));
        Check.equal(large, events.get(0).getString("text"));
    }
}
