import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import jdk.jfr.Event;
import jdk.jfr.StackTrace;
import jdk.jfr.consumer.RecordedEvent;

class StringPoolTest {
    static final String POOLED = "a string that the front end pools";

    @StackTrace(false)
    static class Text extends Event {
        int number;
        String value;
    }

    static void commit(int number, String value) {
        Text event = new Text();
        event.number = number;
        event.value = value;
        event.commit();
    }

    static void testSurvivesRecordingsAndRotations() throws Exception {
        for (int rotations = 0; rotations <= 2; rotations++) {
            for (int round = 0; round < 5; round++) {
                List<RecordedEvent> events = Recordings.record(Text.class, recording -> {
                    for (int i = 0; i < 3; i++)
                        commit(i, POOLED);
                });
                Check.equal(List.of(POOLED, POOLED, POOLED), Recordings.column(events, "value"));
                for (int i = 0; i < rotations; i++)
                    Recordings.recordToFile(recording -> {});
            }
        }
    }

    static void testAChunkHasOnlyTheStringsThatItUses() throws Exception {
        String secret = "a string of an earlier recording";
        Recordings.Work work = recording -> List.of(1, 2, 3).forEach(i -> commit(i, secret));
        Check.contains(new String(Files.readAllBytes(Recordings.recordToFile(work)), "ISO-8859-1"), secret);
        Path later = Recordings.recordToFile(recording -> commit(0, POOLED));
        Check.that(!new String(Files.readAllBytes(later), "ISO-8859-1").contains(secret), "it leaked");
    }

    /** More than are ever held at once, so old ones are freed, while one string stays in use throughout. */
    static void testMoreStringsThanTheLimit() throws Exception {
        int count = Check.ZERO || Check.EMULATED ? 45_000 : 200_000;
        Path file = Recordings.recordToFile(recording -> {
            for (int i = 0; i < count; i++) {
                commit(i, POOLED + i);
                commit(i, POOLED + i);
                commit(-1, POOLED + -1);
                if (i % (count / 4) == 0)
                    Thread.sleep(800); // some epochs, in which strings are freed
                if (i % (count / 8) == 0)
                    Recordings.rotateTwice(); // long before the pool is full
            }
        });
        Check.equal(3 * count + "\n", Child.defaultJava("StringPoolTest", file.toString()).finish(0));
    }

    public static void main(String[] args) throws Exception {
        int[] count = {0};
        for (Path chunk : Recordings.split(Path.of(args[0]))) {
            Recordings.forEach(chunk, event -> {
                Check.equal(POOLED + event.getInt("number"), event.getString("value"));
                count[0]++;
            });
        }
        System.out.println(count[0]);
    }
}
