import java.nio.file.Path;
import java.util.Arrays;
import jdk.jfr.Event;
import jdk.jfr.Name;
import jdk.jfr.Recording;
import jdk.jfr.StackTrace;

/**
 * Rotation COUNT FILE: prints percentiles of the commits that overlap a rotation. The writer pauses for a
 * microsecond after each, so that neither recorder falls behind.
 */
public class Rotation {
    @Name("bench.Sample")
    @StackTrace(false)
    static class Sample extends Event {
        long id;
    }

    static final int[] nanos = new int[1 << 23];
    static volatile boolean isRotating, isDone;
    static int timed;
    static long committed;

    static void commitBatch() {
        for (int i = 0; i < 100; i++) {
            Sample event = new Sample();
            event.id = committed++;
            boolean wasRotating = isRotating;
            long start = System.nanoTime();
            event.commit();
            long end = System.nanoTime();
            if ((wasRotating | isRotating) && timed < nanos.length)
                nanos[timed++] = (int) Math.min(end - start, Integer.MAX_VALUE);
            while (System.nanoTime() - end < 1000)
                continue;
        }
    }

    /** A second recording ends one chunk when it starts and another when it stops. */
    static void rotate(int count) throws InterruptedException {
        for (int done = 0; done < count; done += 2) {
            Thread.sleep(10);
            try (Recording other = new Recording()) {
                isRotating = true;
                other.start();
                other.stop();
                isRotating = false;
            }
        }
    }

    public static void main(String[] args) throws Exception {
        int firstTimed;
        try (Recording recording = new Recording()) {
            recording.start();
            Thread writer = new Thread(() -> {
                while (!isDone)
                    commitBatch();
            });
            writer.start();
            rotate(40);
            Thread.sleep(100);
            firstTimed = timed; // the writer leaves it alone between rotations
            rotate(Integer.parseInt(args[0]));
            isDone = true;
            writer.join();
            recording.stop();
            recording.dump(Path.of(args[1]));
        }
        int[] sorted = Arrays.stream(nanos, firstTimed, timed).sorted().toArray();
        int last = sorted.length - 1;
        System.out.printf("committed %d%ntimed %d%np50 %d%np99.9 %d%np99.99 %d%nlongest %d%n", committed,
                          sorted.length, sorted[last / 2], sorted[last - last / 1000],
                          sorted[last - last / 10_000], sorted[last]);
    }
}
