import java.nio.file.Path;
import jdk.jfr.Event;
import jdk.jfr.Name;
import jdk.jfr.Recording;
import jdk.jfr.StackTrace;

/** Throughput EVENTS FILE: marks before the first event, and when the last chunk is in the repository. */
public class Throughput {
    static final int BATCH = 1000;

    @Name("bench.Sample")
    @StackTrace(false)
    static class Sample extends Event {
        long id;
        int amount;
    }

    static void commitBatch() {
        for (int id = 0; id < BATCH; id++) {
            Sample event = new Sample();
            event.id = id;
            event.amount = id % 100;
            event.commit();
        }
    }

    static void commitOnTwoThreads(int events) throws InterruptedException {
        Runnable half = () -> {
            for (int batch = 0; batch < events / 2 / BATCH; batch++)
                commitBatch();
        };
        Thread other = new Thread(half);
        other.start();
        half.run();
        other.join();
    }

    public static void main(String[] args) throws Exception {
        try (Recording warmUp = new Recording()) {
            warmUp.start();
            for (int pass = 0; pass < 4; pass++) {
                commitOnTwoThreads(500_000);
                Thread.sleep(50);
            }
        }
        try (Recording recording = new Recording()) {
            recording.start();
            Marks.mark();
            commitOnTwoThreads(Integer.parseInt(args[0]));
            recording.stop();
            Marks.mark();
            recording.dump(Path.of(args[1]));
        }
    }
}
