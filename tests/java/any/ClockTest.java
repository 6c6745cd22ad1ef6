import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import jdk.jfr.Event;
import jdk.jfr.Recording;
import jdk.jfr.StackTrace;
import jdk.jfr.consumer.RecordedEvent;

/** A busy program comes to read the clock without JNI, in the middle of a hot loop. */
public class ClockTest {
    static final String SWITCH = "Java reads the clock directly";
    static final int BATCH = 20_000;

    @StackTrace(false)
    static class Tick extends Event {
        int number;
    }

    static int committed;

    static void commitBatch() {
        for (int i = 0; i < BATCH; i++) {
            Tick tick = new Tick();
            tick.number = committed++;
            tick.commit();
        }
    }

    /** Commits until its input ends, and then for long enough to be compiled again. */
    public static void main(String[] args) throws Exception {
        Thread input = new Thread(() -> new java.util.Scanner(System.in).hasNext());
        input.start();
        try (Recording recording = new Recording()) {
            recording.enable("jdk.ExecutionSample").withPeriod(Duration.ofMillis(1));
            recording.start();
            for (; input.isAlive(); Thread.sleep(10))
                commitBatch();
            for (int batch = 0; batch < 40; batch++)
                commitBatch();
            recording.dump(Path.of("a.jfr"));
        }
        System.out.println("committed " + committed + ".");
    }

    static void testTimesRunOnAcrossTheSwitch() throws Exception {
        Instant last = Instant.now().minusSeconds(1);
        Child app = Child.java(Child.agent("log=info,overflow=block"), "-Xcheck:jni", "-Xbatch", "ClockTest");
        String output = app.awaitOutput(SWITCH).finish(0);
        Check.that(!output.contains("WARNING") && !output.contains("[warning]"), output);

        List<RecordedEvent> ticks = Recordings.read(app.directory().resolve("a.jfr"), "ClockTest$Tick");
        Check.contains(output, "committed " + ticks.size() + ".");
        for (int i = 0; i < ticks.size(); i++) {
            Instant time = ticks.get(i).getStartTime();
            /* Each chunk pairs ticks with the wall clock anew. */
            Check.that(ticks.get(i).getInt("number") == i && time.isAfter(last.minusMillis(100)), i);
            last = time;
        }
        Check.that(last.isAfter(ticks.get(0).getStartTime()) && last.isBefore(Instant.now()), last);
    }

    static void testAQuietProgramIsSparedIt() throws Exception {
        String output = Child.java(Child.agent("start,log=info"), "App", "commit=100", "sleep=300").finish(0);
        Check.that(!output.contains("Java reads the clock"), output);
    }
}
