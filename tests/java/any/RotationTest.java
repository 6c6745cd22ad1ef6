import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import jdk.jfr.Event;
import jdk.jfr.consumer.RecordedEvent;

/** Every event appears once, and every chunk stands alone, however rotations and writers interleave. */
class RotationTest {
    static final int WRITERS = 8;
    static final int ROTATIONS = Check.EMULATED ? 60 : 500;
    static final int EVENTS_PER_ROTATION = Check.ZERO ? 4 : 250; // for each writer
    static final Class<?>[] TYPES = {String.class, int[].class, RotationTest.class, Map.Entry.class,
                                     Thread.class};

    static class Numbered extends Event {
        int writer;
        int number;
        String text;
        Class<?> type;
    }

    /** All writers meet each new string at about the same time, and race to define it. */
    static String textFor(int number) {
        return "a string that is pooled, number " + number / 3;
    }

    static void emit(int writer, int number, int depth) {
        if (depth > 0) {
            emit(writer, number, depth - 1);
            return;
        }
        Numbered event = new Numbered();
        event.writer = writer;
        event.number = number;
        event.text = textFor(number);
        event.type = TYPES[number % TYPES.length];
        event.commit();
    }

    static Thread start(int writer, int count, Semaphore permits, Semaphore taken) {
        Thread thread = new Thread(() -> {
            for (int number = 0; number < count; number++) {
                if (permits != null && number % EVENTS_PER_ROTATION == 0) {
                    permits.acquireUninterruptibly();
                    taken.release();
                }
                emit(writer, number, number % 7);
            }
        }, "writer " + writer + " of " + count);
        thread.start();
        return thread;
    }

    static void testEightThreadsThroughRotations() throws Exception {
        Path file = Recordings.recordToFile(recording -> {
            Semaphore permits = new Semaphore(0), taken = new Semaphore(0);
            List<Thread> threads = new ArrayList<>();
            for (int writer = 0; writer < WRITERS; writer++)
                threads.add(start(writer, ROTATIONS * EVENTS_PER_ROTATION, permits, taken));
            for (int rotation = 0; rotation < ROTATIONS; rotation += 2) {
                permits.release(2 * WRITERS);
                for (int i = 0; i < 4; i++)
                    threads.add(start(threads.size(), 1 + rotation % 5, null, null));
                Recordings.rotateTwice();
                // Writers that saved their permits up would meet no rotation, and could fill the pool.
                taken.acquire(2 * WRITERS);
            }
            for (Thread thread : threads)
                thread.join();
        });
        // On the default VM, where reading is quick, and with no agent.
        String result = Child.defaultJava("RotationTest", file.toString()).finish(0);
        Check.contains(result, WRITERS + 2 * ROTATIONS + " writers");
        Check.that(Integer.parseInt(result.split(" ")[0]) > ROTATIONS, result);
    }

    static void check(RecordedEvent event, Map<String, BitSet> seen) {
        Check.equal(Numbered.class.getName(), event.getEventType().getName());
        int number = event.getInt("number");
        String thread = event.getThread().getJavaName();
        Check.that(thread.startsWith("writer " + event.getInt("writer") + " "), event);
        Check.equal("main", event.getThread().getThreadGroup().getName());
        Check.equal(textFor(number), event.getString("text"));
        Check.equal(TYPES[number % TYPES.length].getName(), event.getClass("type").getName());
        BitSet numbers = seen.computeIfAbsent(thread, name -> new BitSet());
        Check.that(!numbers.get(number), "twice");
        numbers.set(number);
    }

    /** Checks a file, and prints its counts of chunks and of writers. */
    public static void main(String[] args) throws Exception {
        Map<String, BitSet> seen = new HashMap<>();
        List<Path> chunks = Recordings.split(Path.of(args[0]));
        for (Path chunk : chunks) {
            Map<Object, Long> depths = new IdentityHashMap<>();
            Recordings.forEach(chunk, event -> {
                check(event, seen);
                long depth =
                    depths.computeIfAbsent(event.getStackTrace(),
                                           stack
                                           -> Recordings.frames(event)
                                                  .stream()
                                                  .filter(frame -> frame.startsWith("RotationTest.emit:"))
                                                  .count());
                Check.equal(event.getInt("number") % 7 + 1L, depth);
            });
        }
        seen.forEach(
            (thread, numbers) -> Check.equal(thread.split(" ")[3], String.valueOf(numbers.cardinality())));
        System.out.println(chunks.size() + " chunks, " + seen.size() + " writers");
    }
}
