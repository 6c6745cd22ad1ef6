import java.nio.file.Path;
import java.time.Duration;
import jdk.jfr.Event;
import jdk.jfr.Name;
import jdk.jfr.Recording;

/**
 * Mixed LIBRARY [FILE]: records events from Java, C and the VM into FILE, or without one is killed. It
 * enables no event that describes the machine.
 */
public class Mixed {
    @Name("compat.Java")
    static class Sample extends Event {
        int number;
        boolean odd;
        char letter;
        long wide;
        double real;
        String text;
        Class<?> type;
        Thread owner;
    }

    static native void prepare();

    static native void commitTenInC(int first);

    static native void die();

    static void commitTen(int first) {
        for (int n = first; n < first + 10; n++) {
            Sample event = new Sample();
            event.begin();
            event.number = n;
            event.odd = n % 2 == 1;
            event.letter = (char) ('A' + n % 10);
            event.wide = -n;
            event.real = n + 0.25;
            event.text = n % 2 == 1 ? "long enough to be pooled, caf\u00e9" : null;
            event.type = String.class;
            event.owner = Thread.currentThread();
            event.commit();
        }
        commitTenInC(first);
    }

    public static void main(String[] args) throws Exception {
        System.load(args[0]);
        prepare();
        Recording recording = new Recording();
        recording.enable("jdk.ThreadStart").withStackTrace();
        recording.enable("jdk.GarbageCollection").withThreshold(Duration.ZERO);
        recording.start();
        commitTen(0);
        try (Recording rotation = new Recording()) {
            rotation.start();
        }
        Thread worker = new Thread(() -> commitTen(10), "java-worker");
        worker.start();
        worker.join();
        System.gc();
        Thread.sleep(1500); // so that the open chunk has been flushed, and only the last ten need the box
        commitTen(20);
        if (args.length == 1)
            die();
        recording.dump(Path.of(args[1]));
    }
}
