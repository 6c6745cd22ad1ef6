import java.nio.file.Files;
import java.nio.file.Path;
import jdk.jfr.Event;
import jdk.jfr.Recording;
import jdk.jfr.StackTrace;

/** Resident memory stays flat. This runs with a heap that is fixed and touched beforehand. */
class FootprintTest {
    static final long SLACK_KIB = 10 << 10; // for the compiler, and for the pool if it fills

    @StackTrace(false)
    static class Plain extends Event {
        long number;
    }

    static class Traced extends Event { Thread thread = Thread.currentThread(); }

    interface Round {
        void run() throws Exception;
    }

    static long residentKib() throws Exception {
        return Long.parseLong(
            Files.readString(Path.of("/proc/self/status")).replaceAll("(?s).*VmRSS:\\s*(\\d+).*", "$1"));
    }

    /** Compares the end of the second of ten rounds with the end of the last. */
    static void checkFlat(String what, Round round) throws Exception {
        try (Recording recording = new Recording()) {
            recording.setMaxSize(50 << 20);
            recording.start();
            long[] resident = new long[10];
            for (int i = 0; i < resident.length; i++) {
                round.run();
                resident[i] = residentKib();
            }
            System.out.println(what + ", KiB after each tenth: " + java.util.Arrays.toString(resident));
            Check.that(resident[9] - resident[1] < SLACK_KIB, "it grew");
        }
    }

    static void testAHundredMillionEvents() throws Exception {
        checkFlat("100 million events", () -> {
            for (int i = 0; i < 10_000_000; i++) {
                Plain event = new Plain();
                event.number = i;
                event.commit();
            }
        });
    }

    static void testAHundredThousandThreads() throws Exception {
        checkFlat("100,000 threads", () -> {
            for (int i = 0; i < 10_000; i++) {
                Thread thread = new Thread(() -> new Traced().commit(), "x".repeat(200) + i);
                thread.start();
                thread.join();
            }
        });
    }
}
