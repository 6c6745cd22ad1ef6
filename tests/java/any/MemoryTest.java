import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import jdk.jfr.Event;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;

/** Recordings that stay in memory. This runs with memorysize=256k. */
class MemoryTest {
    static final int MEMORY_BYTES = 256 << 10;

    static class Numbered extends Event {
        int number;
        String pooled;
        String filler = "f".repeat(16);
        Class<?> type = MemoryTest.class;
    }

    static String textFor(int number) {
        return "a string that is pooled, number " + number / 1000;
    }

    static void commit(int from, int to) {
        for (int number = from; number < to; number++) {
            Numbered event = new Numbered();
            event.number = number;
            event.pooled = textFor(number);
            event.commit();
        }
    }

    static Recording inMemory() {
        Recording recording = new Recording();
        recording.setToDisk(false);
        recording.start();
        return recording;
    }

    /** Returns the first number. */
    static int checkRunUpTo(int end, Path file) throws Exception {
        List<RecordedEvent> events = Recordings.read(file, Numbered.class.getName());
        int number = end - events.size();
        for (RecordedEvent event : events) {
            Check.equal(number, event.getInt("number"));
            Check.equal(textFor(number++), event.getString("pooled"));
            Check.equal("MemoryTest", event.getClass("type").getName());
            Check.that(event.getThread() != null &&
                           Recordings.frames(event).get(0).startsWith("MemoryTest.commit"),
                       event);
        }
        Check.equal(List.of(), Recordings.read(file, "jdk.DataLoss"));
        return end - events.size();
    }

    static void testKeepsTheNewestWithinTheSize() throws Exception {
        try (Recording recording = inMemory()) {
            commit(0, 20_000);
            Path file = Recordings.dump(recording);
            Check.that(checkRunUpTo(20_000, file) > 0, "nothing was evicted");
            long bytes = Files.size(file) - Files.size(Recordings.dump(recording)); // less the metadata
            Check.that(bytes > MEMORY_BYTES * 0.9 && bytes < MEMORY_BYTES * 1.1, bytes + " bytes");
        }
    }

    static void testEachDumpTakesWhatIsNew() throws Exception {
        try (Recording recording = inMemory()) {
            commit(0, 10);
            Check.equal(0, checkRunUpTo(10, Recordings.dump(recording)));
            commit(10, 20);
            Check.equal(10, checkRunUpTo(20, Recordings.dump(recording)));
        }
    }

    static void testDestinationIsWrittenAtTheStop() throws Exception {
        Path file = Recordings.scratch("destination.jfr");
        try (Recording recording = inMemory()) {
            recording.setDestination(file);
            commit(0, 100);
            recording.stop();
        }
        Check.equal(0, checkRunUpTo(100, file));
    }

    static void testEndedThreadsCostTheirEventsNotTheirBuffers() throws Exception {
        try (Recording recording = inMemory()) {
            for (int i = 0; i < 1000; i++) {
                int number = i;
                Thread thread = new Thread(() -> commit(number, number + 1));
                thread.start();
                thread.join();
            }
            Thread.sleep(1000); // some epochs, in which their constants must not be freed
            Check.equal(0, checkRunUpTo(1000, Recordings.dump(recording)));
        }
    }
}
