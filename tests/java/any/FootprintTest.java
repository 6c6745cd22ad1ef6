import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import jdk.jfr.Event;
import jdk.jfr.Recording;
import jdk.jfr.StackTrace;

/** Resident memory stays flat. This runs with a heap that is fixed and touched beforehand. */
class FootprintTest {
    static final int FLAT_ROUNDS = 8;
    static final long FLAT_KIB = 1 << 10;
    static final long WARM_UP_KIB =
        10 << 10; // the most that compilers, caches and the pool take after two rounds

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

    /** Without the falls, behind which a leak could hide. */
    static long rises(List<Long> sizes) {
        long sum = 0;
        for (int i = 1; i < sizes.size(); i++)
            sum += Math.max(0, sizes.get(i) - sizes.get(i - 1));
        return sum;
    }

    /** Runs ten rounds, and more until the last eight have added nothing. A leak never gets there. */
    static void checkFlat(String what, Round round) throws Exception {
        Check.skipIf(Check.EMULATED,
                     "the resident memory is the emulator's, with all the code that it has translated");
        try (Recording recording = new Recording()) {
            recording.setMaxSize(50 << 20);
            recording.start();
            List<Long> resident = new ArrayList<>();
            for (int last = 0;; last++) {
                round.run();
                resident.add(residentKib());
                Check.that(last < 2 || resident.get(last) - resident.get(1) < WARM_UP_KIB && last < 40,
                           "it grows: " + resident);
                if (last > FLAT_ROUNDS && rises(resident.subList(last - FLAT_ROUNDS, last + 1)) < FLAT_KIB)
                    break;
            }
            System.out.println(what + ", KiB after each round: " + resident);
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
